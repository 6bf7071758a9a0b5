import type { Command } from 'commander';
import { PlntError } from '../../protocol/errors.ts';
import { formatArgv } from '../../protocol/format.ts';
import { JSON_FLAG, type Listing, overviewOf, WORKSPACE } from './agent-listing.ts';
import type { Cli } from './cli.ts';
import { describeServers } from './describe-agents.ts';
import { oneLine, plain, print, printJson, printTable } from './terminal.ts';

export function addServerCommands(mcp: Command, cli: Cli): void {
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
