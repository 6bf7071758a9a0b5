import { createHash } from 'node:crypto';
import type { ImagePart, Message, ModelReply, ModelRequest, ToolDefinition, Usage } from '../models/model.ts';
import type { Memory } from '../protocol/memory.ts';
import { type Caller, callModel } from './call-model.ts';
import { callsOf, CHARS_PER_TOKEN, estimateTokens, piecesOf, resultFor, userMessage } from './messages.ts';
import { afterCompaction, INTERRUPTED } from './notes.ts';
import { Stop } from './stop.ts';
import { fit, isOverflow, summarize, WINDOW_HINT } from './summarize.ts';

/** The share of the input limit at which a conversation is compacted. */
const FULL = 0.9;
const MAX_OVERFLOWS = 2;

export interface Opening {
  system: string;
  tools: readonly ToolDefinition[];
  /** The first message of a fresh conversation. */
  task: string;
  /** Where the conversation is kept, what was there, and the message that goes on from that. */
  resume?: { memory: Memory; earlier: ReturnType<Memory['load']>; followUp: string };
}

export interface Conversation {
  add: (message: Message) => void;
  /** Adds a text unless the conversation already has it. A `lasting` one is carried through compaction. */
  tell: (text: string, lasting: boolean) => boolean;
  /** The model's next reply. It is not added, since the caller may discard it. */
  ask: (step: number, stream: boolean) => Promise<ModelReply>;
  /** How many characters of tool output one step may add. */
  outputRoom: () => number;
}

/**
 * An agent's messages. They are only ever added to, which keeps the prompt cache warm and thinking blocks
 * valid, until the window is full. Then a fresh conversation starts from the task and a summary.
 */
export async function openConversation(
  { system, tools, task, resume, images }: Opening & { images: readonly ImagePart[] },
  caller: Caller,
  hooks: { changedFiles: () => string[]; onCompacted: () => void },
): Promise<Conversation> {
  const { model, emit, signal } = caller;
  const preamble = system + JSON.stringify(tools);
  const fingerprint = createHash('sha256')
    .update(`${model.provider}/${model.name}\n${preamble}`)
    .digest('hex');
  let limit = await model.inputLimit(signal);
  let messages: Message[] = [];
  let tokens = 0;
  let told = new Set<string>();
  const carried = new Set<string>();

  function restart(from: Message[]): void {
    messages = from;
    told = new Set(
      from.flatMap(({ content }) => content.flatMap((part) => (part.type === 'text' ? part.text : []))),
    );
    tokens = estimateTokens([preamble, ...from.flatMap(piecesOf)]);
    resume?.memory.replace(fingerprint, from);
  }

  function add(message: Message): void {
    messages.push(message);
    tokens += estimateTokens(piecesOf(message));
    resume?.memory.append(message);
  }

  function tell(text: string, lasting: boolean): boolean {
    if (lasting) carried.add(text);
    if (told.has(text)) return false;
    told.add(text);
    add(userMessage(text));
    return true;
  }

  const hasWorked = (): boolean => messages.some(({ role }) => role === 'assistant');

  async function compact(step: number): Promise<void> {
    const before = tokens;
    if (!hasWorked()) {
      const size = `about ${tokens} tokens, which is more than ${model.name} has room for`;
      throw new Stop('error', `The task and the agent's instructions take ${size}.`, WINDOW_HINT);
    }
    const summary = await summarize(caller, messages.flatMap(piecesOf), limit, step);
    const lastStep = messages.slice(
      Math.max(
        1,
        messages.findLastIndex((message) => message.role === 'assistant'),
      ),
    );
    const latest = fit(lastStep.flatMap(piecesOf), outputRoom());
    restart([userMessage(`${task}\n\n${afterCompaction(summary, hooks.changedFiles(), latest)}`, images)]);
    for (const text of carried) tell(text, true);
    hooks.onCompacted();
    emit('compaction', { step, tokens_before: before, tokens_after: tokens });
  }

  async function ask(step: number, stream: boolean): Promise<ModelReply> {
    const onUsage = (usage: Usage): void => {
      caller.onUsage?.(usage);
      if (usage.prompt_tokens) tokens = usage.prompt_tokens;
    };
    // An opening is worth a try: the estimate is cautious, and nothing could be summarised.
    if (tokens > limit * FULL && hasWorked()) await compact(step);
    for (let overflows = 0; ; overflows++) {
      const request: ModelRequest = { system, tools, messages };
      try {
        const reply = await callModel({ ...caller, onUsage }, request, { step, purpose: 'act', stream });
        if (reply.stop !== 'context') return reply;
      } catch (error) {
        if (!isOverflow(error)) throw error;
      }
      if (overflows === MAX_OVERFLOWS) {
        throw new Stop(
          'error',
          `The conversation does not fit ${model.name}, even when summarised.`,
          WINDOW_HINT,
        );
      }
      // The window is smaller than it was said to be.
      limit = Math.min(limit, await model.inputLimit(signal), Math.floor(tokens * FULL));
      await compact(step);
    }
  }

  function outputRoom(): number {
    return Math.floor((limit * CHARS_PER_TOKEN) / 4);
  }

  const earlier = resume?.earlier;
  if (resume && earlier) {
    restart([
      ...mend(earlier.messages as Message[], earlier.fingerprint === fingerprint),
      userMessage(resume.followUp, images),
    ]);
  } else {
    restart([userMessage(task, images)]);
  }
  return { add, tell, ask, outputRoom };
}

/** Makes stored messages fit to send again. A crash leaves calls unanswered, and thinking is bound to its set-up. */
function mend(stored: Message[], keepThinking: boolean): Message[] {
  const messages = stored.map((message) =>
    keepThinking || message.role === 'user'
      ? message
      : { ...message, content: message.content.filter((part) => part.type !== 'thinking') },
  );
  const unanswered = callsOf(messages.at(-1)?.content ?? []).map((call) =>
    resultFor(call, false, INTERRUPTED),
  );
  return unanswered.length ? [...messages, { role: 'user', content: unanswered }] : messages;
}
