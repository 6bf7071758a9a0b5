import { type Command, InvalidArgumentError } from 'commander';
import { formatCost, formatTokens } from '../../protocol/format.ts';
import type { RuntimeApi } from '../../protocol/operations.ts';
import type { TenantInfo } from '../../protocol/tenants.ts';
import { type Cli, repeated } from './cli.ts';
import { inform, oneLine, plain, print, printJson, printTable } from './terminal.ts';

const UNIT_SECONDS = { m: 60, h: 3600, d: 86_400 };

interface Fields {
  name?: string;
  root?: string[];
}

/** Unix seconds for "7d", "12h", "30m" or an ISO date. */
function readTime(text: string): number {
  const [, count, unit] = /^(\d+)([mhd])$/.exec(text) ?? [];
  const time = unit
    ? Date.now() / 1000 - Number(count) * UNIT_SECONDS[unit as 'm']
    : /^\d{4}-\d\d-\d\d/.test(text)
      ? Date.parse(text) / 1000
      : NaN;
  if (Number.isNaN(time))
    throw new InvalidArgumentError('Give an age such as 7d or 12h, or a date such as 2027-01-31.');
  return time;
}

function printKey({ tenant, api_key }: RuntimeApi['create_tenant']['output']): void {
  inform(`The key of "${tenant.id}" is shown only this once:`);
  print(api_key);
}

const describeRoots = ({ workspace_roots }: TenantInfo): string =>
  oneLine(workspace_roots.join(', '), 300) || 'none';

export function addTenantCommands(program: Command, { call, callAs }: Cli): void {
  const tenants = program.command('tenants').description("manage a server's tenants");
  const withFields = (name: string, description: string, roots: string): Command =>
    tenants
      .command(name)
      .description(description)
      .argument('<id>')
      .option('--name <name>', 'the name to show')
      .option('--root <dir>', `${roots} (repeatable)`, repeated);

  withFields('create', 'add a tenant, and print its key', 'a folder that it may work on').action(
    async (id: string, { name, root }: Fields) =>
      printKey(await call('create_tenant', { id, name, workspace_roots: root })),
  );

  withFields('update', 'change a tenant', 'add a folder that it may work on')
    .option('--clear-roots', 'first take away the folders that it has')
    .option('--new-key', 'replace its key, and print the new one')
    .action(
      async (
        id: string,
        { name, root = [], clearRoots, newKey }: Fields & { clearRoots?: boolean; newKey?: boolean },
      ) => {
        const tenant = callAs(id);
        const kept = clearRoots ? [] : (await tenant('get_tenant', {})).workspace_roots;
        const workspace_roots = clearRoots || root.length ? [...kept, ...root] : undefined;
        inform(
          `Folders of "${id}": ${describeRoots(await tenant('update_tenant', { name, workspace_roots }))}`,
        );
        if (newKey) printKey(await tenant('replace_key', {}));
      },
    );

  tenants
    .command('list')
    .description('list the tenants')
    .option('--json', 'print them as JSON')
    .action(async ({ json }: { json?: boolean }) => {
      const list = await call('list_tenants', {});
      if (json) printJson(list);
      else
        printTable([
          ['ID', 'NAME', 'FOLDERS'],
          ...list.tenants.map((one) => [
            one.id,
            one.error ? '(out of use)' : oneLine(one.name),
            describeRoots(one),
          ]),
        ]);
      for (const { error } of list.tenants) if (error) inform(plain(error));
    });

  tenants
    .command('delete')
    .description('delete a tenant and all of its data')
    .argument('<id>')
    .action(async (id: string) => {
      await callAs(id)('delete_tenant', {});
      print(`Deleted ${id}.`);
    });

  program
    .command('usage')
    .description('show tokens and cost, by agent and model')
    .option('--since <time>', 'an age such as 7d, or a date', readTime)
    .option('--json', 'print it as JSON')
    .action(async ({ since, json }: { since?: number; json?: boolean }) => {
      const usage = await call('usage', { since });
      if (json) return printJson(usage);
      const rows = [...usage.by_bundle_model, { ...usage, bundle: 'total', model: '' }].map((row) => [
        oneLine(row.bundle),
        oneLine(row.model),
        String(row.model_calls),
        ...[row.prompt_tokens, row.cached_tokens, row.completion_tokens].map(formatTokens),
        formatCost(row.cost_usd),
      ]);
      printTable([['AGENT', 'MODEL', 'CALLS', 'INPUT', 'OF IT CACHED', 'OUTPUT', 'COST'], ...rows]);
    });
}
