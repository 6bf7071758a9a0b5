import type { Command } from 'commander';
import { describeApproval } from '../../protocol/approval-text.ts';
import { PlntError } from '../../protocol/errors.ts';
import { type Listing, overviewOf, WORKSPACE } from './agent-listing.ts';
import type { Cli } from './cli.ts';
import { readAnswer } from './read-secret.ts';
import { canAsk, inform, plain, print } from './terminal.ts';

export function addApproveCommand(program: Command, cli: Cli): void {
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
