/** Runs the project's tests on what the user would have after accepting. Loaded only when that is asked for. */
import type { ApprovalRequest } from '../protocol/approvals.ts';
import { NO_CHECK_COMMAND } from '../protocol/check-text.ts';
import type { Check, CheckProgress } from '../protocol/checks.ts';
import { PlntError } from '../protocol/errors.ts';
import type { Emit, Payload } from '../protocol/events.ts';
import type { RuntimeApi } from '../protocol/operations.ts';
import { collect } from '../sandbox/run.ts';
import { openChangeStore } from '../store/change-store.ts';
import { headAndTail, readable, throttle } from '../tools/command-output.ts';
import { namesFolder } from '../tools/execute.ts';
import type { Outcome } from '../workspace/changes/outcome.ts';
import { openReview } from '../workspace/changes/review.ts';
import { realPathOf } from '../workspace/copy/disk.ts';
import type { RunCopy } from '../workspace/copy/open-copy.ts';
import { createFingerprinter, type Fingerprinter } from '../workspace/fingerprint.ts';
import type { Folder } from '../workspace/folder.ts';
import type { CommandPlace } from '../workspace/private-copy.ts';
import { isAllowed } from './approvals.ts';
import { detectTestCommand } from './checks-command.ts';
import type { CallContext } from './host.ts';
import { copyOf, folderOf } from './run-workspace.ts';
import type { Settings } from './settings.ts';
import type { Tenant } from './tenant.ts';

const MEMORY = 'check';
const DEFAULT_TIMEOUT_SECONDS = 900;
const MAX_OUTPUT = 30_000;
const MAX_NAMED = 3;
const SESSION_POLL_MS = 500;
const SHELL = process.platform === 'win32' ? ['powershell', '-NoProfile', '-Command'] : ['sh', '-c'];

type Input = RuntimeApi['check']['input'];
type Result = Omit<Check, 'stale'>;

interface Stored {
  result: Result;
  /** Of the files that it ran on. Null if they changed while they were copied. */
  fingerprint: string | null;
  /** The changed paths, which go on counting once they are accepted, even if they are ignored. */
  paths: string[];
}

/** The user's folder and what accepting would do to it, at one moment. */
type Subject = Outcome & { folder: Folder };

interface Job {
  tenant: Tenant;
  settings: Settings;
  input: Input;
  signal: AbortSignal;
  tell: (progress: CheckProgress) => void;
}

const states = new WeakMap<Tenant, { running: Set<string>; fingerprinter: Fingerprinter }>();

function stateOf(tenant: Tenant): NonNullable<ReturnType<typeof states.get>> {
  if (!states.has(tenant)) states.set(tenant, { running: new Set(), fingerprinter: createFingerprinter() });
  return states.get(tenant)!;
}

async function subjectOf({ host, store }: Tenant, session_id: string): Promise<Subject> {
  const root = store.sessions.get(session_id).folder;
  if (root === null)
    throw new PlntError('conflict', 'This session has no workspace, and so nothing to check.');
  const folder = await folderOf(host, root);
  return { folder, ...openReview(openChangeStore(store.db, session_id), folder, host.owner).outcome() };
}

function fingerprintOf(
  tenant: Tenant,
  { env, workspaceInclude: include }: Settings,
  { folder, contents }: Subject,
  paths: string[],
  signal?: AbortSignal,
): Promise<string> {
  const options = { root: folder.root, plntHome: realPathOf(tenant.host.home), env, include };
  return stateOf(tenant).fingerprinter(options, folder, contents, paths, signal);
}

export async function lastCheck(tenant: Tenant, session_id: string): Promise<Check | null> {
  tenant.store.sessions.get(session_id);
  const stored = tenant.store.memory(session_id, MEMORY).load()?.messages[0] as Stored | undefined;
  if (!stored) return null;
  const [settings, subject] = [await tenant.host.settings(), await subjectOf(tenant, session_id)];
  const stale =
    subject.conflicts.length > 0 ||
    stored.fingerprint !== (await fingerprintOf(tenant, settings, subject, stored.paths));
  return { ...stored.result, stale };
}

function undefinedError({ conflicts }: Outcome): PlntError {
  const named = conflicts.slice(0, MAX_NAMED).map(({ path, reason }) => `${path}: ${reason}`);
  const more = conflicts.length > MAX_NAMED ? [`And ${conflicts.length - MAX_NAMED} more.`] : [];
  return new PlntError(
    'conflict',
    ['A conflict leaves open what you would have after accepting.', ...named, ...more].join(' '),
    'Resolve it or reject the change, then run the checks again.',
  );
}

async function commandOf({ tenant: { installs }, settings, input }: Job, copy: RunCopy): Promise<string> {
  const coders = (): unknown => installs.has('coder') && installs.find('coder').given.test_command;
  const given = input.command?.trim() || settings.env.PLNT_CHECK_COMMAND?.trim() || coders();
  const command = (typeof given === 'string' && given.trim()) || (await detectTestCommand(copy));
  if (command) return command;
  throw new PlntError(
    'invalid',
    NO_CHECK_COMMAND,
    "Name one with --command, in PLNT_CHECK_COMMAND, or as test_command in the coder's config.",
  );
}

/** Plain words need no shell, and so share their approval with an agent's same command. */
const argvOf = (command: string): string[] =>
  /^(?!(cd|exit|export|source|\.)( |$))[\w./-]+( [\w@+=:,./-]+)*$/.test(command)
    ? command.split(' ')
    : [...SHELL, command];

/** The rules of `execute`. True when a sandbox works. */
async function getApproval({ tenant, settings, input, signal, tell }: Job, argv: string[]): Promise<boolean> {
  const { host, store, approvals } = tenant;
  const problem = await host.sandbox.problem();
  if (problem === null && !input.network) return true;
  const request: ApprovalRequest = { reason: problem === null ? 'network' : 'unsandboxed', argv };
  const session = store.sessions.get(input.session_id);
  if (!host.canAsk && !isAllowed(store, settings, session.workspace ?? '', request)) {
    const cause = problem === null ? 'Commands have no network' : 'There is no working sandbox here';
    throw new PlntError(
      'forbidden',
      `${cause}, and nobody can be asked for approval, so the checks were not run.`,
      problem === null ? 'Set PLNT_ALLOW_NETWORK=1.' : `${problem} Or set PLNT_ALLOW_UNSANDBOXED=1.`,
    );
  }
  const emit: Emit = (kind, payload) => {
    if (kind !== 'approval_requested') return;
    tell({ kind: 'approval', request, approval_id: (payload as Payload<'approval_requested'>).approval_id });
  };
  await approvals
    .approver(session, settings, emit)(request, MEMORY, signal)
    .catch((error: unknown) => {
      // Its hint is meant for an agent.
      throw error instanceof PlntError ? new PlntError(error.code, 'The command was not allowed.') : error;
    });
  return problem === null;
}

function notesOf({ secretsLeftOut }: CommandPlace, hasNetwork: boolean): string[] {
  const secrets = secretsLeftOut.length > 0 ? `, and without ${secretsLeftOut.join(', ')}` : '';
  return [
    `It ran without your ignored files, dependencies apart${secrets}. To include one, name it in plnt.workspace.include or PLNT_WORKSPACE_INCLUDE.`,
    ...(hasNetwork ? [] : ['It had no network.']),
  ];
}

async function runIn(
  job: Job,
  place: CommandPlace,
  copy: RunCopy,
  command: string,
  confined: boolean,
): Promise<Result> {
  const { tenant, input, signal, tell } = job;
  if (!confined && namesFolder(command, place)) {
    throw new PlntError(
      'forbidden',
      'The command names your own folder, and no sandbox protects it here, so nothing ran.',
      'Use paths relative to the folder.',
    );
  }
  const tidy = (text: string): string => copy.relativize(readable(text));
  const live = throttle((text) => tell({ kind: 'output', text: tidy(text) }));
  const started = performance.now();
  const child = await tenant.host.sandbox.spawn({ ...place, argv: argvOf(command), network: input.network });
  const timeoutMs = (input.timeout ?? DEFAULT_TIMEOUT_SECONDS) * 1000;
  const ended = await collect(child, { signal, timeoutMs, keep: MAX_OUTPUT, onOutput: live.push });
  live.flush();
  const { code, timedOut } = ended;
  return {
    command,
    outcome: timedOut ? 'timed_out' : code === null ? 'stopped' : code === 0 ? 'passed' : 'failed',
    exit_code: code,
    wall_seconds: Math.round(performance.now() - started) / 1000,
    output: headAndTail(ended, tidy, MAX_OUTPUT).toWellFormed(),
    notes: code || timedOut ? notesOf(place, !confined || input.network === true) : [],
  };
}

async function carryOut(job: Job, context: CallContext<CheckProgress>): Promise<Check> {
  const { tenant, settings, input, signal, tell } = job;
  const { session_id } = input;
  const subject = await subjectOf(tenant, session_id);
  if (subject.conflicts.length > 0) throw undefinedError(subject);
  const { folder, contents } = subject;
  const paths = [...contents.keys()];
  const copy = copyOf(tenant, settings, context.caller, {
    sessionId: session_id,
    folder,
    forChecks: true,
    changes: { overlay: () => contents, altered: () => new Map(), record: () => {}, batch: (work) => work() },
    emit: (kind, payload) => {
      if (kind === 'copy_progress') tell({ kind: 'copying', ...(payload as Payload<'copy_progress'>) });
    },
  });
  let command = '';
  let stored: Stored | undefined;
  try {
    command = await commandOf(job, copy);
    tell({ kind: 'command', command });
    const confined = await getApproval(job, argvOf(command));
    const before = await fingerprintOf(tenant, settings, subject, paths, signal);
    await copy.command({ agent: MEMORY, signal, waiting: (promise) => promise }, async (place) => {
      const after = await fingerprintOf(tenant, settings, subject, paths, signal);
      const result = await runIn(job, place, copy, command, confined);
      stored = { result, paths, fingerprint: before === after ? before : null };
    });
  } catch (error) {
    // What the command wrote is of no interest, so neither is a failure to take stock of it.
    if (!stored && !signal.aborted) throw error;
  } finally {
    await copy.close().catch(tenant.host.log);
  }
  const stopped = { outcome: 'stopped', exit_code: null, wall_seconds: 0, output: '' } as const;
  const result = stored?.result ?? { command, ...stopped, notes: [] };
  if (result.outcome === 'stopped') return { ...result, stale: false };
  tenant.store.memory(session_id, MEMORY).replace('', [stored]);
  tenant.store.audit.add('check', { session_id, outcome: result.outcome });
  return (await lastCheck(tenant, session_id))!;
}

export async function runCheck(
  tenant: Tenant,
  input: Input,
  context: CallContext<CheckProgress>,
): Promise<Check> {
  const settings = await tenant.host.settings();
  const { session_id } = input;
  const { running } = stateOf(tenant);
  if (settings.readOnly)
    throw new PlntError('forbidden', 'No command runs in read-only mode.', 'Turn off PLNT_READ_ONLY.');
  if (running.has(session_id))
    throw new PlntError('conflict', "This session's checks are running.", 'Wait for them, or stop them.');
  if (running.size >= settings.maxRuns.tenant) {
    const hint = 'Try again when one ends, or raise PLNT_MAX_TENANT_RUNS.';
    throw new PlntError('limit', `${running.size} checks are running, which is the most.`, hint);
  }
  // Any process may delete the session, and then waits for its copies.
  const deleted = new AbortController();
  const poll = setInterval(() => {
    try {
      tenant.store.sessions.get(session_id);
    } catch (error) {
      deleted.abort(error);
    }
  }, SESSION_POLL_MS);
  const signal = AbortSignal.any([
    tenant.closed,
    deleted.signal,
    ...(context.signal ? [context.signal] : []),
  ]);
  running.add(session_id);
  try {
    return await carryOut({ tenant, settings, input, signal, tell: context.onItem ?? (() => {}) }, context);
  } finally {
    clearInterval(poll);
    running.delete(session_id);
  }
}
