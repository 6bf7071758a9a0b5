import * as vscode from 'vscode';
import type { Changes } from '../runtime/protocol/changes.ts';
import { explain, PlntError } from '../runtime/protocol/errors.ts';
import type { AnyEvent } from '../runtime/protocol/events.ts';
import type { Session } from '../runtime/protocol/transcript.ts';
import { rootOf } from './folders.ts';
import type { Runtime } from './runtime.ts';

const REMEMBERED = 'session_id';
const SETTLE_MS = 150;
const NO_CHANGES: Changes = { files: [], undo: null };

/** The one session that this window shows, in the sidebar and in the review. */
export interface ShownSession extends vscode.Disposable {
  /** Known without the runtime, also before `load`. */
  readonly id: string | null;
  readonly session: Session | null;
  /** The folder that its changes are accepted into. */
  readonly root: vscode.Uri | null;
  readonly running: boolean;
  readonly changes: Changes;
  /** Fetches the session that was on show before the window was reloaded. Starts nothing if there was none. */
  load: () => Promise<void>;
  /** With `isNew`, the run that the session began with counts as watched even if it is already over. */
  show: (id: string | null, isNew?: boolean) => Promise<void>;
  /** Fetches the changes anew. `paths` are files whose text may have moved. */
  refresh: (paths?: string[]) => Promise<void>;
  /** Refreshes shortly, once for a burst of calls. */
  touch: (paths?: string[]) => void;
  /** Carries the paths whose text may have moved. */
  onDidChange: vscode.Event<ReadonlySet<string>>;
  /** A run that changed files has ended. Carries their paths. */
  onDidFinishRun: vscode.Event<ReadonlySet<string>>;
}

export function createShownSession(
  runtime: Runtime,
  memory: vscode.Memento,
  log: vscode.LogOutputChannel,
): ShownSession {
  const changed = new vscode.EventEmitter<ReadonlySet<string>>();
  const finished = new vscode.EventEmitter<ReadonlySet<string>>();
  const nothing = { session: null, root: null, running: false, changes: NO_CHANGES };
  const state: { -readonly [K in 'id' | keyof typeof nothing]: ShownSession[K] } = {
    ...nothing,
    id: memory.get<string>(REMEMBERED) ?? null,
  };
  let following = new AbortController();
  let loading: Promise<void> | undefined;
  let fetching: Promise<unknown> = Promise.resolve();
  let queued: Promise<void> | undefined;
  let timer: NodeJS.Timeout | undefined;
  let touched = new Set<string>();
  let changedByRun = new Set<string>();

  const logError = (error: unknown): void => log.error(explain(error));

  async function fetchChanges(): Promise<void> {
    const [session_id, paths] = [state.id, touched];
    queued = undefined;
    touched = new Set();
    if (!session_id || !state.root) return;
    const changes = await runtime.call('changes', { session_id });
    if (session_id !== state.id) return;
    state.changes = changes;
    changed.fire(paths);
  }

  /** One fetch at a time, and at most one waiting: it starts after every call that it answers. */
  function refresh(paths: string[] = []): Promise<void> {
    for (const path of paths) touched.add(path);
    queued ??= fetching.then(fetchChanges);
    fetching = queued.catch(() => {});
    return queued;
  }

  function touch(paths: string[] = []): void {
    for (const path of paths) touched.add(path);
    timer ??= setTimeout(() => {
      timer = undefined;
      refresh().catch(logError);
    }, SETTLE_MS);
  }

  function onEvent(event: AnyEvent, signal: AbortSignal): void {
    if (signal.aborted) return;
    if (
      event.kind === 'files_changed' ||
      event.kind === 'review_decision' ||
      event.kind === 'session_rewound'
    ) {
      const paths = event.payload.files.map(({ path }) => path);
      if (event.kind === 'files_changed') for (const path of paths) changedByRun.add(path);
      touch(paths);
    } else if (event.kind === 'user_message' || event.kind === 'run_finished') {
      const paths = changedByRun;
      changedByRun = new Set();
      state.running = event.kind === 'user_message';
      changed.fire(new Set());
      if (state.running) return;
      refresh().then(() => paths.size > 0 && !signal.aborted && finished.fire(paths), logError);
    }
  }

  async function follow(session_id: string, isNew: boolean, signal: AbortSignal): Promise<void> {
    const { running, seq, ...session } = await runtime.call('get_session', { session_id });
    if (signal.aborted) return;
    Object.assign(state, { session, running, root: session.folder === null ? null : rootOf(session.folder) });
    const onItem = (events: AnyEvent[]): void => events.forEach((event) => onEvent(event, signal));
    runtime.call('stream', { session_id, after: isNew ? 0 : seq }, { signal, onItem }).catch(logError);
    if (!isNew) await refresh(state.changes.files.map(({ path }) => path));
  }

  function show(id: string | null, isNew = false): Promise<void> {
    following.abort();
    const { signal } = (following = new AbortController());
    if (id !== state.id) {
      Object.assign(state, nothing, { id });
      changedByRun = new Set();
      void memory.update(REMEMBERED, id ?? undefined);
      changed.fire(new Set());
    }
    loading = (id ? follow(id, isNew, signal) : Promise.resolve()).catch((error: unknown) => {
      if (signal.aborted) return undefined;
      // Another window or the CLI deleted it.
      if (error instanceof PlntError && error.code === 'not_found') return show(null);
      loading = undefined;
      throw error;
    });
    return loading;
  }

  const restarts = runtime.onDidRestart(() => void show(state.id).catch(logError));
  return Object.assign(state, {
    load: () => loading ?? show(state.id),
    show,
    refresh,
    touch,
    onDidChange: changed.event,
    onDidFinishRun: finished.event,
    dispose: () => {
      following.abort();
      clearTimeout(timer);
      restarts.dispose();
    },
  });
}
