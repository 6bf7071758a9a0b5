import { type AnyEvent, type StoredEvent, TRANSIENT, type TransientEvent } from '../protocol/events.ts';
import { applyEvents, emptyTranscript } from '../protocol/fold.ts';
import type { Transcript } from '../protocol/transcript.ts';
import { now } from '../store/ids.ts';
import type { TenantStore } from '../store/tenant-store.ts';

const PAGE = 2000;
const CACHED_TRANSCRIPTS = 8;
/** How much streamed text is kept, for each agent, for those who start to follow in mid-stream. */
const MAX_LIVE_TEXT = 100_000;

export type NewEvent = Pick<AnyEvent, 'session_id' | 'run_id' | 'agent_id' | 'kind' | 'payload'>;

/** A tenant's events: stored first, then published in order. */
export interface EventHub {
  /** `alongside` writes whatever must be stored together with the event, or not at all. */
  publish: (event: NewEvent, alongside?: (stored: StoredEvent) => void) => void;
  /** Runs `work` as one transaction. Its events are published once that has been committed. */
  together: <T>(work: () => T) => T;
  /** Sends the log after `after`, then each new event, until the returned function is called. */
  follow: (session_id: string, after: number, send: (events: AnyEvent[]) => void) => Following;
  /** Passes on what other processes have stored. */
  catchUp: () => void;
  followed: () => string[];
  /** Tells a session's followers why its run cannot be closed for now. */
  fail: (session_id: string, error: unknown) => void;
  transcript: (session_id: string) => Transcript;
}

export interface Following {
  /** Sends what is still queued or stored, and ends. */
  stop: () => void;
  /** Aborts, with the reason, when the run's end cannot be stored or the log cannot be read. Events go on once it can. */
  failed: AbortSignal;
}

interface Follower {
  take: (event: AnyEvent) => void;
  catchUp: () => void;
  failing: AbortController;
}

export function createEventHub(store: TenantStore): EventHub {
  const followers = new Map<string, Set<Follower>>();
  /** By session, then agent: the transient events since that agent's last stored one. */
  const live = new Map<string, Map<string, TransientEvent[]>>();
  const transcripts = new Map<string, Transcript>();
  let uncommitted: AnyEvent[] | undefined;

  function deliver(event: AnyEvent): void {
    if (uncommitted) return void uncommitted.push(event);
    remember(event);
    for (const follower of followers.get(event.session_id) ?? []) {
      try {
        follower.take(event);
      } catch (error) {
        // The event is stored, so its writer must not take this for a failure and write it again.
        follower.failing.abort(error);
      }
    }
  }

  function remember(event: AnyEvent): void {
    const { session_id, agent_id } = event;
    if (event.kind === 'run_finished') return void live.delete(session_id);
    if (event.seq !== undefined) return void (event.run_id && live.get(session_id)?.delete(agent_id));
    const agents = live.get(session_id) ?? new Map<string, TransientEvent[]>();
    const events = agents.get(agent_id) ?? [];
    const last = events.at(-1)?.kind === event.kind ? events.pop() : undefined;
    if (last && 'text' in last.payload && 'text' in event.payload) {
      const text = (last.payload.text + event.payload.text).slice(-MAX_LIVE_TEXT);
      events.push({ ...event, payload: { ...event.payload, text } } as TransientEvent);
    } else events.push(event);
    live.set(session_id, agents.set(agent_id, events));
  }

  function together<T>(work: () => T): T {
    if (uncommitted) return work();
    const events: AnyEvent[] = (uncommitted = []);
    let result: T;
    try {
      result = store.exclusive(work);
    } finally {
      uncommitted = undefined;
    }
    events.forEach(deliver);
    return result;
  }

  function publish(event: NewEvent, alongside?: (stored: StoredEvent) => void): void {
    const stamped = { ts: now(), ...event };
    if (event.kind in TRANSIENT) return deliver(stamped as TransientEvent);
    const append = (): void => {
      const stored = store.events.append(stamped as StoredEvent);
      alongside?.(stored);
      deliver(stored);
    };
    if (alongside) together(append);
    else append();
  }

  function follow(session_id: string, after: number, send: (events: AnyEvent[]) => void): Following {
    let seq = after;
    let queue: AnyEvent[] = [];
    let flushing: NodeJS.Immediate | undefined;

    function flush(): void {
      clearImmediate(flushing);
      flushing = undefined;
      const events = queue;
      queue = [];
      if (events.length) send(events);
    }

    function catchUp(): void {
      for (let more = true; more;) {
        const page = store.events.after(session_id, seq, PAGE);
        seq = page.at(-1)?.seq ?? seq;
        queue.push(...page);
        flush();
        more = page.length === PAGE;
      }
    }

    function take(event: AnyEvent): void {
      if (event.seq !== undefined && event.seq !== seq + 1) return catchUp();
      seq = event.seq ?? seq;
      queue.push(event);
      // Sent once the run is waiting again, which keeps followers off the path from one model call to the next.
      flushing ??= setImmediate(flush);
    }

    catchUp();
    for (const events of live.get(session_id)?.values() ?? []) events.forEach(take);
    const follower = { take, catchUp, failing: new AbortController() };
    const all = (followers.get(session_id) ?? new Set()).add(follower);
    followers.set(session_id, all);
    return {
      failed: follower.failing.signal,
      stop() {
        if (!all.delete(follower)) return;
        if (!all.size) followers.delete(session_id);
        catchUp();
      },
    };
  }

  function transcript(session_id: string): Transcript {
    const session = store.sessions.get(session_id);
    const cached = transcripts.get(session_id) ?? emptyTranscript(session);
    const folded = applyEvents(cached, store.events.after(session_id, cached.seq));
    // What a transaction has read may yet be rolled back.
    if (!uncommitted) {
      transcripts.delete(session_id);
      transcripts.set(session_id, folded);
    }
    if (transcripts.size > CACHED_TRANSCRIPTS) transcripts.delete(transcripts.keys().next().value ?? '');
    return { ...folded, ...session };
  }

  return {
    publish,
    together,
    follow,
    catchUp: () => followers.forEach((all) => all.forEach((follower) => follower.catchUp())),
    followed: () => [...followers.keys()],
    fail: (session_id, error) => followers.get(session_id)?.forEach(({ failing }) => failing.abort(error)),
    transcript,
  };
}
