import { text as readAll } from 'node:stream/consumers';
import { type Command, InvalidArgumentError } from 'commander';
import type { AnyEvent } from '../../protocol/events.ts';
import { attachmentFor } from './attach.ts';
import { type Cli, repeated } from './cli.ts';
import { describeConflicts, describePending } from './describe-review.ts';
import { createLiveOutput } from './live-output.ts';
import { inform, paint } from './terminal.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

interface RunOptions {
  workspace?: string;
  session?: string;
  json?: boolean;
  apply?: boolean;
  attach?: string[];
}

interface BundleOptions {
  config?: Record<string, string>;
  configJson?: Record<string, unknown>;
  secret?: Record<string, string>;
}

function pairs<T>(
  read: (value: string) => T,
): (pair: string, earlier?: Record<string, T>) => Record<string, T> {
  return (pair, earlier) => {
    const at = pair.indexOf('=');
    if (at < 1) throw new InvalidArgumentError('Write it as name=value.');
    return { ...earlier, [pair.slice(0, at)]: read(pair.slice(at + 1)) };
  };
}

function readJsonValue(value: string): unknown {
  try {
    return JSON.parse(value);
  } catch {
    throw new InvalidArgumentError('The value is not JSON. For plain text, use --config.');
  }
}

function withRunOptions(command: Command): Command {
  return command
    .argument('<message>', 'what to do, or - to read it from standard input')
    .option('--workspace <spec>', 'a folder, demo:<name> or a git URL (default: the current folder)')
    .option('--session <id>', 'follow up in this session')
    .option(
      '--attach <path>',
      'give the agents a file or folder of the workspace, or an image (repeatable)',
      repeated,
    )
    .option('--json', 'print the stored events, one a line')
    .option('--apply', 'apply the changes if the run answers')
    .hook('preAction', (self) => {
      const { workspace, session } = self.opts<RunOptions>();
      if (workspace && session) self.error('error: a session keeps its workspace, so leave out --workspace');
    });
}

export function addRunCommands(program: Command, cli: Cli): void {
  withRunOptions(
    program.command('ask').description('have the parent plan a request and run its agents'),
  ).action((message: string, options: RunOptions) => converse(cli, message, options));

  withRunOptions(
    program
      .command('run')
      .description('give a request to one agent')
      .argument('<bundle>', 'a slug or a folder'),
  )
    .option('--config <name=text>', "set a text in the agent's config (repeatable)", pairs(String))
    .option(
      '--config-json <name=json>',
      'set a number, list or other value (repeatable)',
      pairs(readJsonValue),
    )
    .option('--secret <NAME=value>', 'store a secret (repeatable)', pairs(String))
    .action(async (bundle: string, message: string, options: RunOptions & BundleOptions) => {
      const install = await cli.call('prepare_bundle', {
        bundle,
        config: { ...options.config, ...options.configJson },
      });
      for (const [name, value] of Object.entries(options.secret ?? {}))
        await cli.call('set_secret', { name, value });
      await converse(cli, message, options, `${install.name}@${install.version}`);
    });
}

async function converse(cli: Cli, message: string, options: RunOptions, bundle?: string): Promise<void> {
  const { call } = cli;
  const text = message === '-' ? await readAll(process.stdin) : message;
  const session_id =
    options.session ??
    (await call('create_session', { bundle, workspace: options.workspace ?? cli.cwd })).session_id;
  let sent: { seq: number };
  try {
    const folder = options.attach && (await call('get_session', { session_id })).folder;
    const attachments = options.attach?.map((name) => attachmentFor(name, cli.cwd, folder ?? cli.cwd));
    sent = await call('send_message', { session_id, text, bundle, attachments });
  } catch (error) {
    if (!options.session) await call('delete_session', { session_id });
    throw error;
  }

  const output = createLiveOutput({
    json: Boolean(options.json),
    answer: (approval_id, answer) => call('answer_approval', { session_id, approval_id, answer }),
  });
  let after = sent.seq - 1;
  let answered = false;
  const onItem = (events: AnyEvent[]): void => {
    after = events.findLast((event) => event.seq)?.seq ?? after;
    answered ||= events.some((event) => event.kind === 'assistant_message');
    output.show(events);
  };
  const follow = (): Promise<unknown> => call('stream', { session_id, after, until_idle: true }, { onItem });
  // Each is heard once, so that a second Ctrl-C ends the process as usual.
  const kill = (): void => void call('kill', { session_id });
  for (const signal of SIGNALS) process.once(signal, kill);

  if (!options.json) inform(paint('dim', `session ${session_id}`));
  try {
    await follow();
    if (!answered) cli.fail();
    const { pending } = await call('get_session', { session_id });
    if (pending && answered && options.apply) {
      const result = await call('apply', { session_id });
      await follow();
      await output.end();
      if (result.conflicts.length) {
        inform(describeConflicts(result, session_id));
        cli.fail();
      }
    } else if (pending && !options.json) {
      await output.end();
      inform(describePending((await call('changes', { session_id })).files, session_id));
    }
  } finally {
    await output.end();
  }
}
