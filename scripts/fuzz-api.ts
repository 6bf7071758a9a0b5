// Runs schemathesis (from PyPI, on PATH) on the OpenAPI document of a scratch server. Further arguments go to it.
// Its input holds URLs and host names, so give it a network with nothing but loopback:
//   unshare -rn sh -c 'ip link set lo up && node scripts/fuzz-api.ts --max-examples 50'
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import os from 'node:os';
import { stringify } from 'smol-toml';
import { type Route, ROUTES } from '../src/runtime/protocol/routes.ts';
import { call } from '../test/support/model-server.ts';
import { chat, cleanEnv, closeAll } from '../test/support/runtime.ts';
import { scratch } from '../test/support/scratch.ts';
import { ADMIN_TOKEN, startServer } from '../test/support/server.ts';

if (Object.values(os.networkInterfaces()).some((addresses) => addresses?.some(({ internal }) => !internal))) {
  console.error('This network has more than loopback. Start it as the top of this script says.');
  process.exit(2);
}

const write = call('write_file', { path: 'new.txt', content: 'new\n' });
const server = await startServer(
  ({ purpose, results }) => (purpose === 'decide' ? chat('Hello.') : results.length ? 'Done.' : write),
  // With no sandbox to be found, the server refuses to run a generated command.
  { args: ['serve', '--playground'], env: { PATH: scratch(), PLNT_WORKSPACE_GIT: '1' }, expectFaults: true },
);
// Beside a second tenant, a key reaches only its own scratch folder.
await server.tenant('other');

/** Whether it found nothing on these routes. `parameters` are fixed, so that requests get past "not found". */
async function fuzz(title: string, routes: Route[], token: string, parameters: object): Promise<boolean> {
  console.log(`\n${title}`);
  const config = {
    parameters: { ...parameters, until_idle: true },
    checks: {
      // A folder, an agent or a turn that does not exist fits the schema, and is rightly refused.
      positive_data_acceptance: { enabled: false },
      ensure_resource_availability: { enabled: false },
      negative_data_rejection: { 'expected-statuses': ['4xx'] },
    },
  };
  const args = [
    ...['run', `${server.url}/openapi.json`, '--header', `Authorization: Bearer ${token}`],
    ...routes.flatMap(({ name }) => ['--include-operation-id', name]),
    ...process.argv.slice(2),
  ];
  const cwd = scratch({ 'schemathesis.toml': stringify(config) });
  const [code] = await once(spawn('schemathesis', args, { cwd, env: cleanEnv(), stdio: 'inherit' }), 'close');
  return code === 0;
}

async function tenantWithRun(t: string): Promise<[string, object]> {
  const tenant = await server.tenant(t, { installs: ['coder', 'code-reviewer'] });
  const { session_id } = await tenant.ask('go', { bundle: 'coder' });
  return [tenant.key, { t, session_id, slug: 'code-reviewer' }];
}

const of = (...access: string[]): Route[] => ROUTES.filter((route) => access.includes(route.access));
const keeping = (routes: Route[]): Route[] => routes.filter(({ method }) => method !== 'DELETE');
const visit = await server.as()('playground_create_session', {});
const passed = [
  await fuzz('A tenant, on what exists', keeping(of('tenant')), ...(await tenantWithRun('first'))),
  await fuzz('A tenant, on anything', of('tenant'), (await tenantWithRun('second'))[0], { t: 'second' }),
  await fuzz('A visitor', of('public', 'visitor'), visit.token, { session_id: visit.session_id }),
  await fuzz(
    'The admin, on what exists',
    keeping(of('admin')),
    ADMIN_TOKEN,
    (await tenantWithRun('third'))[1],
  ),
  await fuzz('The admin, on anything', of('admin'), ADMIN_TOKEN, {}),
];
console.log(`\nThe server's log:\n${server.cli.seen.stderr}`);
await closeAll();
process.exit(passed.every(Boolean) ? 0 : 1);
