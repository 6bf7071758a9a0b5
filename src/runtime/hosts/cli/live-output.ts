import type { ApprovalAnswer } from '../../protocol/approvals.ts';
import type { AnyEvent, StoredEvent } from '../../protocol/events.ts';
import { askApproval } from './ask-approval.ts';
import { describeEvent } from './describe-event.ts';
import { inform, oneLine, paint, plain, print } from './terminal.ts';

const CLEAR_LINE = '\r\x1b[2K';
const STATUS_TAIL = 400;

export interface LiveOutput {
  show: (events: readonly AnyEvent[]) => void;
  /** Withdraws any open question, and resolves once everything is printed. */
  end: () => Promise<void>;
}

export interface LiveOptions {
  json: boolean;
  answer: (approval_id: string, answer: ApprovalAnswer) => Promise<unknown>;
}

/**
 * Prints a run as it happens: the reply on standard output, all else on standard error. A terminal also
 * gets a last line that follows what is being streamed. Nothing is printed while a question is open.
 */
export function createLiveOutput({ json, answer }: LiveOptions): LiveOutput {
  const ended = new AbortController();
  const tails = new Map<string, string>();
  let printed = Promise.resolve();
  let hasStatus = false;

  function setStatus(text: string): void {
    if (!process.stderr.isTTY || json || (!text && !hasStatus)) return;
    hasStatus = text !== '';
    // Wrapping is off while it is written, so that it stays one line however wide its characters are.
    process.stderr.write(`${CLEAR_LINE}\x1b[?7l${paint('dim', text)}\x1b[?7h`);
  }

  function statusOf(event: AnyEvent): string {
    const name = `[${event.agent_id || 'plnt'}]`;
    if (event.kind === 'copy_progress')
      return `${name} copying files: ${event.payload.done} of ${event.payload.total}`;
    if (event.seq !== undefined) {
      tails.delete(event.agent_id);
      return event.kind === 'model_call' ? `${name} waiting for the model` : '';
    }
    const tail = ((tails.get(event.agent_id) ?? '') + event.payload.text).slice(-STATUS_TAIL);
    tails.set(event.agent_id, tail);
    return `${name} ${oneLine(tail, STATUS_TAIL).slice(-Math.max(10, process.stderr.columns - name.length - 2))}`;
  }

  async function ask({ agent_id, payload }: StoredEvent<'approval_requested'>): Promise<void> {
    const given = await askApproval(agent_id, payload, ended.signal);
    if (ended.signal.aborted) return;
    // The agent may have been stopped meanwhile, and then there is nothing to answer.
    await answer(payload.approval_id, given).catch(() => {});
  }

  async function showNow(events: readonly AnyEvent[]): Promise<void> {
    setStatus('');
    let status = '';
    for (const event of events) {
      if (process.stderr.isTTY) status = statusOf(event);
      if (event.seq === undefined) continue;
      if (json) print(JSON.stringify(event));
      else if (event.kind === 'assistant_message') printReply(event.payload.text);
      else describeEvent(event).forEach(inform);
      if (event.kind === 'approval_requested' && !ended.signal.aborted) await ask(event);
    }
    setStatus(status);
  }

  return {
    show: (events) => void (printed = printed.then(() => showNow(events))),
    async end() {
      ended.abort();
      await printed;
      setStatus('');
    },
  };
}

function printReply(text: string): void {
  inform('');
  print(plain(text));
  inform('');
}
