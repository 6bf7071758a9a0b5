import * as vscode from 'vscode';
import type { Attachment } from '../runtime/protocol/attachments.ts';
import { describeIssues, PlntError } from '../runtime/protocol/errors.ts';
import type { Session } from '../runtime/protocol/transcript.ts';
import { type Attachments, fitted } from './context/attachments.ts';
import { openFolder } from './folders.ts';
import { type Connection, noModel } from './models/connection.ts';
import { createQueue, type Queue } from './queue.ts';
import type { Runtime } from './runtime.ts';
import { approvesPlans } from './settings.ts';
import type { ShownSession } from './shown-session.ts';

export interface AskOptions {
  attachments?: Attachment[];
  /** The agent that takes the message, with no planning call. */
  bundle?: string;
  /** The session on show unless given. Null begins a new one, which is then shown. */
  session_id?: string | null;
  /** For a new session. The active one unless given. */
  folder?: string | null;
}

export interface Chat {
  /** Sends a message, or queues it if its session is running. Gives the session that has it. */
  ask: (text: string, options?: AskOptions) => Promise<{ session_id: string; queued: boolean }>;
  /** Why no message can be sent, if so. */
  obstacle: () => Promise<PlntError | undefined>;
  /** Starts the runtime while a message is being written, if one could be sent. */
  warmUp: () => Promise<void>;
  playDemo: () => Promise<void>;
  /** The session on show unless given. */
  stop: (session_id?: string) => Promise<void>;
  queue: Queue;
}

export interface ChatParts {
  runtime: Runtime;
  shown: ShownSession;
  connection: Connection;
  attachments: Attachments;
  memory: vscode.Memento;
}

type Message = { text: string } & Pick<AskOptions, 'attachments' | 'bundle'>;

export function createChat({ runtime, shown, connection, attachments: kept, memory }: ChatParts): Chat {
  const { call } = runtime;
  const send = (session_id: string, message: Message): Promise<unknown> =>
    call('send_message', { session_id, ...message, approve_plan: approvesPlans() });

  async function obstacle(): Promise<PlntError | undefined> {
    if (vscode.workspace.isTrusted) return (await connection.modelName()) ? undefined : noModel();
    return new PlntError(
      'forbidden',
      'Agents run commands, so they work only in a folder that you trust.',
      'Run "Workspaces: Manage Workspace Trust" and trust this folder.',
    );
  }

  /** False if the session is running. */
  async function sendIfIdle(session_id: string, message: Message): Promise<boolean> {
    try {
      await send(session_id, message);
      return true;
    } catch (error) {
      if (error instanceof PlntError && error.code === 'conflict') {
        // A conflict has other causes too. If the run has ended since, a second try tells them apart.
        if ((await call('get_session', { session_id })).running) return false;
        return send(session_id, message).then(() => true);
      }
      throw error;
    }
  }

  const queue = createQueue(runtime, memory, async (session_id, { text, chips, bundle }) => {
    const { folder } = await call('get_session', { session_id });
    const attachments = await Promise.all(chips.map((chip) => kept.resolve(chip, folder)));
    const sent = await sendIfIdle(session_id, { text, attachments, bundle });
    if (sent) await kept.drop(chips);
    return sent;
  });

  async function begin(workspace: string | null, message: Message): Promise<string> {
    const { session_id } = await call('create_session', { workspace });
    try {
      await send(session_id, message);
    } catch (error) {
      await call('delete_session', { session_id });
      throw error;
    }
    await shown.show(session_id, true);
    return session_id;
  }

  /** An idle session on show needs no call. If a run has just begun in it, sending tells. */
  async function sessionOf(session_id: string): Promise<Session & { running: boolean }> {
    const idle = shown.session?.session_id === session_id && !shown.running && shown.session;
    return idle ? { ...idle, running: false } : call('get_session', { session_id });
  }

  const ask: Chat['ask'] = async (text, options = {}) => {
    const refusal = await obstacle();
    if (refusal) throw refusal;
    await shown.load();
    const { session_id = shown.id, bundle } = options;
    const found = session_id === null ? null : await sessionOf(session_id);
    // The demo's scripted model has nothing more to say, so a message after it is the start of real work.
    const session = found?.scripted ? null : found;
    const { folder = openFolder() } = session ?? options;
    const attachments = (options.attachments ?? []).map((attachment) => fitted(attachment, folder));
    const message = { text, attachments, bundle };
    if (!session) return { session_id: await begin(folder, message), queued: false };

    const waiting = session.running || queue.of(session.session_id).some(({ held }) => !held);
    const queued = waiting || !(await sendIfIdle(session.session_id, message));
    if (queued) {
      // Refused now, while the text is still in the box.
      const { CONTROL_OPERATIONS } = await import('../runtime/protocol/operations/control.ts');
      const { error } = CONTROL_OPERATIONS.send_message.input.safeParse({ session_id, ...message });
      if (error) throw new PlntError('invalid', describeIssues(error.issues));
      const chips = await Promise.all(attachments.map((attachment) => kept.keep(attachment, folder)));
      queue.add(session.session_id, { text, chips, bundle });
    }
    return { session_id: session.session_id, queued };
  };

  return {
    ask,
    obstacle,
    queue,
    warmUp: async () => void ((await obstacle()) ?? runtime.warmUp()),
    playDemo: async () => shown.show((await call('play_demo', {})).session_id, true),
    stop: async (session_id = shown.id ?? undefined) =>
      void (session_id && (await call('kill', { session_id }))),
  };
}
