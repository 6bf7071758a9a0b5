import { type Failure, failureOf, Stop } from '../agent/stop.ts';
import { type Controls, createControls } from '../parent/controls.ts';
import type { Reply } from '../parent/run.ts';
import { PlntError } from '../protocol/errors.ts';
import { type Emit, type Payload, type RunOutcome, type StoredEvent, TRANSIENT } from '../protocol/events.ts';
import { titleOf } from '../protocol/fold.ts';
import type { Memory } from '../protocol/memory.ts';
import type { Owner } from '../protocol/owner.ts';
import { PARENT_ID } from '../protocol/plan.ts';
import { newId, now } from '../store/ids.ts';
import type { ActiveRun } from '../store/sessions.ts';
import type { TenantStore } from '../store/tenant-store.ts';
import { type Backlog, canWait, createBacklog, memoryBehind } from './backlog.ts';
import type { EventHub } from './event-hub.ts';

export const CRASH = {
  stopped: 'crash',
  error: 'The process that was running this ended unexpectedly.',
  hint: 'The changes made so far can still be reviewed. Send a follow-up to go on.',
} satisfies Failure;

export interface RunContext {
  run_id: string;
  signal: AbortSignal;
  controls: Controls;
  emitAs: (agent: string) => Emit;
  memoryOf: (name: string) => Memory;
}

/** The life of a tenant's runs: one at a time in a session, and exactly one `run_finished` for each. */
export interface Runs {
  /** Stores the run's opening and says where it is. `work` goes on in the background. */
  start: (
    session_id: string,
    message: Payload<'user_message'>,
    opening: Payload<'run_started'>,
    work: (context: RunContext) => Promise<Reply>,
  ) => { run_id: string; seq: number };
  /** Whether the session has a run. One whose owner has died is closed as a crash first. */
  isRunning: (session_id: string) => boolean;
  /** Ends the session's run, in whichever process it is. False if there is none. */
  kill: (session_id: string) => boolean;
  /** Throws unless the session has a run in this process. */
  controlsOf: (session_id: string) => Controls;
  /** Acts on kills that other processes have asked for. */
  heedKills: () => void;
  /** How many runs this process has. */
  count: () => number;
  /** Kills this process's runs, waits until they have ended, and starts no more. */
  stopAll: (reason: Stop) => Promise<void>;
}

type Ending = { reply: Reply; failure?: undefined } | { failure: Failure };
type RunName = Pick<ActiveRun, 'session_id' | 'run_id'>;

export function createRuns(
  store: TenantStore,
  hub: EventHub,
  owner: Owner,
  log: (error: unknown) => void,
): Runs {
  const own = new Map<string, { controller: AbortController; controls: Controls; ended: Promise<void> }>();
  /** Endings that could not be stored, say on a full disk. The next read of the session tries again. */
  const unstored = new Map<string, Ending>();

  let stopped: Stop | undefined;

  function emitter({ session_id, run_id }: RunName, backlog?: Backlog): (agent: string) => Emit {
    const accounts = new Map([[PARENT_ID, PARENT_ID]]);
    const book = (event: StoredEvent): void => {
      if (event.kind === 'model_result')
        store.usage.book(event, accounts.get(event.agent_id) ?? event.agent_id);
    };
    return (agent_id) => (kind, payload) => {
      if (kind === 'agent_spawned') {
        const { bundle, role } = payload as Payload<'agent_spawned'>;
        accounts.set(agent_id, bundle ?? `role:${role}`);
      }
      const event = { session_id, run_id, agent_id, kind, payload };
      const publish = (): void => hub.publish(event, kind === 'model_result' ? book : undefined);
      if (!backlog) publish();
      else if (kind in TRANSIENT) backlog.inTurn(publish);
      else if (canWait(event)) backlog.later(publish);
      else backlog.now(publish);
    };
  }

  function finish(run: RunName, ending: Ending): void {
    const { session_id, run_id } = run;
    const outcome: RunOutcome = ending.failure?.stopped ?? 'ok';
    const emitAs = emitter(run);
    const totals = hub.together(() => {
      const turn =
        store.sessions.activeRun(session_id)?.run_id === run_id && hub.transcript(session_id).turns.at(-1);
      if (!turn) return undefined;
      // A crashed run took until its last sign of life, not until somebody noticed.
      const end = outcome === 'crash' ? store.events.lastTime(session_id, run_id) : now();
      const since = (start: number | null): number =>
        Math.round(Math.max(0, end - (start ?? end)) * 1000) / 1000;
      for (const { id, status, tokens, started_at } of turn.agents) {
        if (status !== 'waiting' && status !== 'running') continue;
        const cut = status === 'running' ? { outcome, error: ending.failure?.error ?? null } : SKIPPED;
        emitAs(id)('agent_finished', { ...cut, answer: null, tokens, wall_seconds: since(started_at) });
      }
      if (ending.failure) emitAs('')('run_error', ending.failure);
      else emitAs('')('assistant_message', ending.reply);
      const finished = {
        outcome,
        tokens: turn.tokens,
        cost_usd: turn.cost_usd,
        wall_seconds: since(turn.ts),
      } as const;
      emitAs('')('run_finished', finished);
      store.sessions.endRun(session_id);
      return { ...finished, agents: turn.agents.map((card) => card.bundle ?? `role:${card.role}`) };
    });
    unstored.delete(run_id);
    if (totals) store.audit.add('run', { session_id, run_id, ...totals });
  }

  function isRunning(session_id: string): boolean {
    if (own.has(session_id)) return true;
    const run = store.sessions.activeRun(session_id);
    if (!run) return false;
    if (run.owner !== owner.id() && owner.isAlive(run.owner)) return true;
    finish(run, unstored.get(run.run_id) ?? { failure: CRASH });
    return false;
  }

  const start: Runs['start'] = (session_id, payload, opening, work) => {
    if (stopped) throw stopped;
    isRunning(session_id);
    const run = { session_id, run_id: newId(), owner: owner.id() };
    const controller = new AbortController();
    const backlog = createBacklog(hub.together, (error) => controller.abort(error));
    const emitAs = emitter(run, backlog);
    const memoryOf = (name: string): Memory => memoryBehind(backlog, store.memory(session_id, name));
    const { run_id } = run;
    let seq = 0;
    hub.together(() => {
      store.sessions.beginRun(run, titleOf(payload.text));
      const message = { session_id, run_id, agent_id: '', kind: 'user_message', payload } as const;
      hub.publish(message, (stored) => (seq = stored.seq));
      emitAs('')('run_started', opening);
    });
    const { signal } = controller;
    const controls = createControls(signal);
    const ended = Promise.resolve({ run_id, signal, controls, emitAs, memoryOf })
      .then(work)
      .finally(backlog.close)
      .then(
        (reply): Ending => ({ reply }),
        (error: unknown): Ending => ({ failure: failureOf(signal.aborted ? signal.reason : error) }),
      )
      .then((ending) => {
        own.delete(session_id);
        controller.abort(new Stop('killed', 'The run has ended.'));
        unstored.set(run_id, ending);
        finish(run, ending);
      })
      .catch(log);
    own.set(session_id, { controller, controls, ended });
    return { run_id, seq };
  };

  function kill(session_id: string): boolean {
    const run = own.get(session_id);
    run?.controller.abort(new Stop('killed', 'The run was stopped.'));
    return run !== undefined || (isRunning(session_id) && store.sessions.requestKill(session_id));
  }

  function controlsOf(session_id: string): Controls {
    store.sessions.get(session_id);
    const run = own.get(session_id);
    if (run) return run.controls;
    if (!isRunning(session_id)) throw new PlntError('conflict', 'This session is not running.');
    throw new PlntError(
      'conflict',
      'This run was started in another window or terminal.',
      'Guide it from there.',
    );
  }

  function heedKills(): void {
    for (const run of store.sessions.activeRuns())
      if (run.kill_requested && own.has(run.session_id)) kill(run.session_id);
  }

  async function stopAll(reason: Stop): Promise<void> {
    stopped = reason;
    for (const { controller } of own.values()) controller.abort(reason);
    await Promise.all([...own.values()].map((run) => run.ended));
  }

  return { start, isRunning, kill, controlsOf, heedKills, count: () => own.size, stopAll };
}

const SKIPPED = { outcome: 'skipped', error: null } as const;
