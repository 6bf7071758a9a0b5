import type { Command } from 'commander';
import { PlntError } from '../../protocol/errors.ts';
import type { AnyEvent } from '../../protocol/events.ts';
import { workspaceKind } from '../../service/service.ts';
import { attachmentFor } from './attach.ts';
import { type Cli, repeated } from './cli.ts';
import { type ConfigOptions, configOf, pairs, withConfigOptions } from './config-options.ts';
import { describeConflicts, describePending } from './describe-review.ts';
import { createLiveOutput } from './live-output.ts';
import { readPiped } from './read-secret.ts';
import { inform, paint } from './terminal.ts';

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

interface RunOptions {
  workspace?: string;
  session?: string;
  json?: boolean;
  apply?: boolean;
  attach?: string[];
}

interface BundleOptions extends ConfigOptions {
  secret?: Record<string, string>;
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
    .showHelpAfterError(
      'Put the message in quotes, and after -- if it starts with a dash. --help shows the usage.',
    )
    .hook('preAction', (self) => {
      const { workspace, session } = self.opts<RunOptions>();
      if (workspace === '' || session === '') self.error('error: --workspace and --session cannot be empty');
      if (workspace && session) self.error('error: a session keeps its workspace, so leave out --workspace');
    });
}

export function addRunCommands(program: Command, cli: Cli): void {
  withRunOptions(
    program.command('ask').description('have the parent plan a request and run its agents'),
  ).action((message: string, options: RunOptions) => converse(cli, message, options));

  withConfigOptions(
    withRunOptions(
      program
        .command('run')
        .description('give a request to one agent')
        .argument('<bundle>', 'a slug, a folder or a Markdown agent file'),
    ),
  )
    .option(
      '--secret <NAME=value>',
      'store a secret (repeatable)',
      (pair: string, earlier?: Record<string, string>) =>
        // Commander's own complaint would quote the secret.
        pair.indexOf('=') > 0
          ? pairs(String)(pair, earlier)
          : program.error('error: write --secret as NAME=value'),
    )
    .action(async (bundle: string, message: string, options: RunOptions & BundleOptions) => {
      const { session: session_id } = options;
      const workspace = session_id
        ? (await cli.call('get_session', { session_id })).folder
        : options.workspace;
      const install = await cli.call('prepare_bundle', {
        bundle,
        config: configOf(options),
        workspace: workspace ?? undefined,
      });
      for (const [name, value] of Object.entries(options.secret ?? {}))
        await cli.call('set_secret', { name, value });
      await converse(cli, message, options, `${install.name}@${install.version}`);
    });
}

/** Each signal is heard once, so that a second Ctrl-C ends the process as usual. Returns what stops listening. */
function onInterrupt(listener: () => void): () => void {
  for (const signal of SIGNALS) process.once(signal, listener);
  return () => SIGNALS.forEach((signal) => process.off(signal, listener));
}

/** A clone runs apart from the terminal, so Ctrl-C must be passed on to it. */
async function createSession({ call }: Cli, workspace: string, bundle?: string): Promise<string> {
  const stop = new AbortController();
  const stopListening = onInterrupt(() => stop.abort(new Error('Stopped.')));
  const { session_id } = await call('create_session', { bundle, workspace }, { signal: stop.signal }).finally(
    stopListening,
  );
  if (stop.signal.aborted) await call('delete_session', { session_id });
  stop.signal.throwIfAborted();
  return session_id;
}

/** Refused before the model is paid for. */
async function checkApply({ call }: Cli, { session: session_id, workspace }: RunOptions): Promise<void> {
  const spec = session_id ? (await call('get_session', { session_id })).workspace : workspace;
  if (workspaceKind(spec ?? '') !== 'git') return;
  const hint = 'Leave out --apply, and take the changes with "plnt diff".';
  throw new PlntError('invalid', 'A git URL has no folder to apply changes to.', hint);
}

async function converse(cli: Cli, message: string, options: RunOptions, bundle?: string): Promise<void> {
  const { call } = cli;
  if (options.apply) await checkApply(cli, options);
  const text = message === '-' ? (await readPiped()).replaceAll('\r\n', '\n') : message;
  const session_id = options.session ?? (await createSession(cli, options.workspace ?? cli.cwd, bundle));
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
  const stopListening = onInterrupt(() => void call('kill', { session_id }));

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
    stopListening();
    await output.end();
  }
}
