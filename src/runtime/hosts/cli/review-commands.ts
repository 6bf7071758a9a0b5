import { type Command, InvalidArgumentError } from 'commander';
import type { ReviewResult } from '../../protocol/changes.ts';
import { plural } from '../../protocol/format.ts';
import { REVIEW_OPERATIONS } from '../../protocol/operations/review.ts';
import type { CheckOptions } from './check-command.ts';
import { type Cli, repeated } from './cli.ts';
import { describeConflicts, describeResult } from './describe-review.ts';
import { inform, paint, plain, print, printJson } from './terminal.ts';

const COLOURS = [
  [/^(diff --git|\+\+\+ |--- )/, 'bold'],
  [/^@@/, 'cyan'],
  [/^\+/, 'green'],
  [/^-/, 'red'],
] as const;

function colour(line: string): string {
  const style = COLOURS.find(([start]) => start.test(line))?.[1];
  return style ? paint(style, line) : line;
}

function readTimeout(text: string): number {
  const schema = REVIEW_OPERATIONS.check.input.shape.timeout.unwrap();
  if (schema.safeParse(Number(text)).success) return Number(text);
  throw new InvalidArgumentError(`Give a number of seconds above 0, and at most ${schema.maxValue}.`);
}

export function addReviewCommands(program: Command, { call, fail }: Cli): void {
  function report(result: ReviewResult, session_id: string): void {
    if (result.files.length || !result.conflicts.length) print(describeResult(result));
    if (result.built_on_by.length) {
      const others = result.built_on_by.join(' and ');
      inform(
        `The work of ${others} built on this, and may not stand alone. To go back: plnt undo ${session_id} --rejects`,
      );
    }
    if (!result.conflicts.length) return;
    inform(describeConflicts(result, session_id));
    fail();
  }

  program
    .command('diff')
    .description('print the pending changes as a patch that git apply takes')
    .argument('<id>')
    .option('--json', 'list the files and hunks, with their ids and agents')
    .action(async (session_id: string, { json }: { json?: boolean }) => {
      if (json) return printJson({ files: (await call('changes', { session_id })).files });
      const patch = Buffer.from((await call('patch', { session_id })).base64, 'base64');
      if (!patch.length) inform('No changes are pending.');
      process.stdout.write(
        process.stdout.isTTY ? plain(patch.toString()).split('\n').map(colour).join('\n') : patch,
      );
    });

  const verbs = {
    apply: 'merge pending changes into your files',
    reject: 'discard pending changes',
  } as const;
  for (const verb of ['apply', 'reject'] as const) {
    program
      .command(verb)
      .description(verbs[verb])
      .argument('<id>')
      .argument('[path...]', 'only these files or folders, relative to the workspace')
      .option('--hunk <id>', 'only this hunk, as diff --json names it (repeatable)', repeated)
      .option('--agent <id>', "only this agent's work")
      .action(
        async (session_id: string, paths: string[], { hunk, agent }: { hunk?: string[]; agent?: string }) => {
          report(
            await call(verb, { session_id, paths: paths.length ? paths : undefined, hunks: hunk, agent }),
            session_id,
          );
        },
      );
  }

  program
    .command('undo')
    .description('take back the last apply, so that its changes are pending again')
    .argument('<id>')
    .option('--rejects', 'take back the last decision, even if it was a reject')
    .action(async (session_id: string, { rejects }: { rejects?: boolean }) => {
      report(await call('undo', { session_id, include_rejects: rejects }), session_id);
    });

  program
    .command('check')
    .description("run the project's tests on what you would have after applying")
    .argument('<id>')
    .option('--command <line>', 'the test command (default: found from the project)')
    .option('--timeout <seconds>', 'stop it after this long (default: 900)', readTimeout)
    .option('--network', 'give it the network, which needs approval')
    .option('--last', 'run nothing, and tell whether the last check passed and still holds')
    .option('--json', 'print the result as JSON')
    .action(async (session_id: string, options: CheckOptions) => {
      const { checkSession } = await import('./check-command.ts');
      if (!(await checkSession(call, session_id, options))) fail();
    });

  program
    .command('forget-approvals')
    .description("ask again about the commands, MCP tools and project's code that you allowed for good")
    .action(async () => {
      print(`Forgot ${plural((await call('forget_approvals', {})).forgotten, 'approval')}.`);
    });
}
