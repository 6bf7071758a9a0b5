import path from 'node:path';
import { type Command, Option } from 'commander';
import { describeApproval } from '../../protocol/approvals.ts';
import type { AgentsOverview, InstallSummary } from '../../protocol/bundles.ts';
import { PlntError } from '../../protocol/errors.ts';
import { formatArgv } from '../../protocol/format.ts';
import type { Cli } from './cli.ts';
import { describeAgents, describeServers } from './describe-agents.ts';
import { readAnswer, readSecret } from './read-secret.ts';
import { type ConfigOptions, configOf, withConfigOptions } from './config-options.ts';
import { canAsk, inform, oneLine, plain, print, printJson, printTable } from './terminal.ts';

const WORKSPACE = ['--workspace <folder>', 'the project (default: the current folder)'] as const;
const JSON_FLAG = ['--json', 'print it as JSON'] as const;

interface Listing {
  workspace?: string;
  json?: boolean;
}

const overviewOf = ({ call, cwd }: Cli, { workspace = cwd }: Listing): Promise<AgentsOverview> =>
  call('agents_overview', { workspace });

export function addBundleCommands(program: Command, cli: Cli): void {
  addInstallCommands(program, cli);
  addApproveCommand(program, cli);
  addSecretCommands(program.command('secrets').description("store the secrets of agents' tools"), cli);
  addServerCommands(program.command('mcp').description('list MCP servers, and give them to agents'), cli);
}

function addInstallCommands(program: Command, cli: Cli): void {
  const { call, cwd } = cli;

  async function report(verb: string, { name, version }: InstallSummary): Promise<void> {
    print(`${verb} ${name} ${version}.`);
    const current = (await overviewOf(cli, {})).installs.find((install) => install.name === name);
    if (current && current.version !== version)
      inform(`${current.version} is installed too, and the highest version runs.`);
    if (current?.enabled === false) inform(`It is disabled. Enable it with: plnt enable ${name}`);
    if (current?.unavailable) inform(plain(current.unavailable));
  }

  program
    .command('init')
    .description('write a new bundle')
    .argument('<slug>', 'its name: lower-case letters, digits and -')
    .addOption(
      new Option('--tools <language>', 'give it a tool of its own').choices(['python', 'typescript']),
    )
    .option('--project', 'put it in .plnt/bundles, where everyone on this project gets it')
    .action(
      async (slug: string, { tools, project }: { tools?: 'python' | 'typescript'; project?: boolean }) => {
        const parent = project ? path.join(cwd, '.plnt', 'bundles') : cwd;
        const { dir, files } = await call('init_bundle', { slug, parent, tools });
        for (const file of files) print(plain(path.relative(cwd, path.join(dir, file))));
        inform(`Run it with: plnt run ${project ? slug : `./${slug}`} "your request"`);
      },
    );

  program
    .command('bundles')
    .description("list the installs, the catalog, and the project's agents and skills")
    .option(...WORKSPACE)
    .option(...JSON_FLAG)
    .action(async (options: Listing) =>
      (options.json ? printJson : describeAgents)(await overviewOf(cli, options)),
    );

  withConfigOptions(program.command('install'))
    .description('install a bundle, or set its config')
    .argument('<bundle>', 'a slug of the catalog, a folder or a Markdown agent file')
    .action(async (bundle: string, options: ConfigOptions) => {
      const config = configOf(options);
      const isSlug = /^[a-z0-9][a-z0-9-]*$/.test(bundle);
      const known = isSlug ? await overviewOf(cli, {}) : undefined;
      const named = <T extends { name: string }>(items: T[] = []): T | undefined =>
        items.find(({ name }) => name === bundle);
      const installed = named(known?.installs);
      const found = installed ? undefined : (named(known?.agent_files) ?? named(known?.project_bundles));
      if (!installed?.source && named(known?.catalog))
        return report('Installed', await call('install', { bundle, config }));
      if (isSlug && !found) return report('Installed', await call('prepare_bundle', { bundle, config }));
      const install = await call('install_path', { path: found?.path ?? bundle, config });
      await report('Installed', install);
      for (const note of install.notes) inform(plain(note));
    });

  withConfigOptions(program.command('upgrade'))
    .description("install what an agent's source or the catalog holds now")
    .argument('<slug>')
    .action(async (slug: string, options: ConfigOptions) =>
      report('Upgraded to', await call('upgrade', { slug, config: configOf(options) })),
    );

  program
    .command('uninstall')
    .description('remove an agent, and keep its data')
    .argument('<slug>')
    .action(async (slug: string) => {
      await call('uninstall', { slug });
      print(`Uninstalled ${slug}.`);
    });

  for (const enabled of [true, false]) {
    program
      .command(enabled ? 'enable' : 'disable')
      .description(enabled ? 'let an agent run again' : 'keep an agent, but let it not run')
      .argument('<slug>')
      .action(async (slug: string) => {
        await call('update_install', { slug, enabled });
        print(`${enabled ? 'Enabled' : 'Disabled'} ${slug}.`);
      });
  }
}

function addApproveCommand(program: Command, cli: Cli): void {
  program
    .command('approve')
    .description('allow an agent or MCP server that comes with the project, until it changes')
    .argument('<name>')
    .option('--yes', "don't ask")
    .option('--withdraw', 'take the approval back')
    .option(...WORKSPACE)
    .action(async (name: string, options: Listing & { yes?: boolean; withdraw?: boolean }) => {
      const { workspace = cli.cwd, yes, withdraw } = options;
      const { project_bundles, servers, errors } = await overviewOf(cli, options);
      const all = [...project_bundles, ...servers].flatMap(({ approval }) => approval?.request ?? []);
      const requests = all.filter((request) => request.name === name);
      if (!requests.length) {
        const hint = [
          `It has: ${all.map((request) => request.name).join(', ') || 'none'}.`,
          ...errors.map(({ error }) => error),
        ];
        throw new PlntError(
          'not_found',
          `The project has no agent or MCP server "${name}".`,
          hint.join('\n'),
        );
      }
      for (const request of requests) {
        const { subject, risk } = describeApproval(request);
        if (!withdraw) inform(`${plain(subject)}\n${risk}`);
        if (!withdraw && !yes) {
          if (!canAsk())
            throw new PlntError('forbidden', 'Nobody can be asked here.', 'Add --yes to approve it.');
          if (!/^\s*y(es)?\s*$/i.test(await readAnswer('Approve it? [y/N] '))) return cli.fail();
        }
        await cli.call('set_approval', { workspace, request, approved: !withdraw });
        print(plain(withdraw ? `${name} is no longer approved.` : `Approved ${name}.`));
      }
    });
}

function addSecretCommands(secrets: Command, { call }: Cli): void {
  secrets
    .command('set')
    .description('store a secret')
    .argument('<name>')
    .argument(
      '[value]',
      "left out, it is asked for or read from standard input, and stays out of the shell's history",
    )
    .action(async (given: string, inline: string | undefined) => {
      const [, name = given, joined] = (inline === undefined && /^([^=]+)=([^]*)$/.exec(given)) || [];
      const value =
        joined ?? (inline === undefined || inline === '-' ? await readSecret(`${plain(name)}: `) : inline);
      if (!value) throw new PlntError('invalid', 'The value is empty, so nothing was stored.');
      await call('set_secret', { name, value });
      print(`Stored ${name}.`);
    });

  secrets
    .command('list')
    .description('list their names')
    .option(...JSON_FLAG)
    .action(async ({ json }: Listing) => {
      const listed = await call('list_secrets', {});
      if (json) return printJson(listed);
      for (const name of listed.secrets) print(plain(name));
    });

  secrets
    .command('delete')
    .description('delete a secret')
    .argument('<name>')
    .action(async (name: string) => {
      await call('delete_secret', { name });
      print(`Deleted ${name}.`);
    });
}

function addServerCommands(mcp: Command, cli: Cli): void {
  const { call, cwd } = cli;
  mcp
    .command('list')
    .description("list your servers and the project's")
    .option(...WORKSPACE)
    .option(...JSON_FLAG)
    .action(async (options: Listing) => {
      const overview = await overviewOf(cli, options);
      const errors = overview.errors.filter((error) => error.path.endsWith('mcp.json'));
      if (options.json) printJson({ servers: overview.servers, errors });
      else describeServers({ ...overview, errors });
      if (errors.length) cli.fail();
    });

  mcp
    .command('check')
    .description('start a server and list its tools')
    .argument('<server>')
    .option(...WORKSPACE)
    .action(async (name: string, { workspace = cwd }: Listing) => {
      const { tools } = await call('check_server', { name, workspace });
      const rows = tools.map((tool) => [
        oneLine(tool.name),
        tool.read_only ? 'yes' : 'no',
        oneLine(tool.description, 80),
      ]);
      printTable([['TOOL', 'READ-ONLY', 'DESCRIPTION'], ...rows]);
    });

  for (const give of [true, false]) {
    mcp
      .command(give ? 'give' : 'take')
      .description(give ? "give a server's tools to an agent" : 'take them away again')
      .argument('<server>')
      .argument('[agent]', 'an install', 'coder')
      .option(...WORKSPACE)
      .action(async (name: string, slug: string, options: Listing) => {
        const { installs, servers, errors } = await overviewOf(cli, options);
        const had = installs.find((install) => install.name === slug)?.servers ?? [];
        const known = give ? servers.map((server) => server.name) : had;
        if (!known.includes(name)) {
          const hint = [`There are: ${formatArgv(known) || 'none'}.`, ...errors.map(({ error }) => error)];
          throw new PlntError(
            'not_found',
            `${give ? 'There is' : `${slug} was given`} no MCP server "${name}".`,
            hint.join('\n'),
          );
        }
        await call('update_install', {
          slug,
          servers: give ? [...had, name] : had.filter((other) => other !== name),
        });
        print(plain(`${slug} ${give ? 'now has' : 'no longer has'} the tools of ${name}.`));
      });
  }
}
