import { randomUUID } from 'node:crypto';
import * as vscode from 'vscode';
import type { QueuedMessage } from '../runtime/protocol/drafts.ts';
import { explain } from '../runtime/protocol/errors.ts';
import type { Turn } from '../runtime/protocol/transcript.ts';
import { notify } from './notices.ts';
import type { Runtime } from './runtime.ts';

const REMEMBERED = 'queued';

type Kept = QueuedMessage & { session_id: string };

/** Messages that wait for their session's run to end. They outlive the window. */
export interface Queue {
  of: (session_id: string | null) => QueuedMessage[];
  add: (session_id: string, message: Omit<QueuedMessage, 'id' | 'held'>) => void;
  /** Takes a message out. Undefined if it has gone meanwhile. */
  take: (id: string) => QueuedMessage | undefined;
  /** Sends a held message, or has it wait again if its session is running. */
  release: (id: string) => Promise<void>;
  onDidChange: vscode.Event<void>;
}

/** A message that was written for a run that would answer should not follow a failure, a stop or a question. */
const invites = (turn: Turn | undefined): boolean =>
  !turn || (turn.outcome === 'ok' && turn.reply?.source !== 'clarify');

/** `deliver` gives false if the session turned out to be running. */
export function createQueue(
  { call }: Runtime,
  memory: vscode.Memento,
  deliver: (session_id: string, message: QueuedMessage) => Promise<boolean>,
): Queue {
  const changed = new vscode.EventEmitter<void>();
  const draining = new Set<string>();
  const sending = new Set<string>();
  // Their runs ended with the last window.
  let messages = memory.get<Kept[]>(REMEMBERED, []).map((message) => ({ ...message, held: true }));

  function save(next: Kept[]): void {
    messages = next;
    void memory.update(REMEMBERED, next.length ? next : undefined);
    changed.fire();
  }
  const of = (session_id: string | null): Kept[] => messages.filter((kept) => kept.session_id === session_id);
  const nextOf = (session_id: string): Kept | undefined => of(session_id).find(({ held }) => !held);
  const mark = (held: boolean, which: (kept: Kept) => boolean): void =>
    save(messages.map((kept) => (which(kept) ? { ...kept, held } : kept)));

  async function send(message: Kept): Promise<boolean> {
    sending.add(message.id);
    try {
      const sent = await deliver(message.session_id, message);
      if (sent) save(messages.filter(({ id }) => id !== message.id));
      return sent;
    } finally {
      sending.delete(message.id);
    }
  }

  async function drain(session_id: string): Promise<void> {
    if (draining.has(session_id)) return;
    draining.add(session_id);
    const hold = (): void => mark(true, (kept) => kept.session_id === session_id);
    try {
      while (nextOf(session_id)) {
        const { seq } = await call('get_session', { session_id });
        await call('stream', { session_id, after: seq, until_idle: true });
        const last = (await call('transcript', { session_id })).turns.at(-1);
        const next = nextOf(session_id);
        if (!next || last?.outcome === null) continue;
        if (invites(last)) await send(next);
        else hold();
      }
    } catch (error) {
      if (nextOf(session_id))
        notify('error', `A queued message was not sent, and is kept. ${explain(error)}`);
      hold();
    } finally {
      draining.delete(session_id);
    }
  }

  const find = (id: string): Kept | undefined => messages.find((kept) => kept.id === id && !sending.has(id));
  return {
    of,
    add(session_id, message) {
      save([...messages, { ...message, session_id, id: randomUUID(), held: false }]);
      void drain(session_id);
    },
    take(id) {
      const message = find(id);
      save(messages.filter((kept) => kept !== message));
      return message;
    },
    async release(id) {
      const message = find(id);
      if (!message?.held || (await send(message))) return;
      mark(false, (kept) => kept.id === id);
      void drain(message.session_id);
    },
    onDidChange: changed.event,
  };
}
