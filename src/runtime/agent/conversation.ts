import { createHash } from 'node:crypto';
import {
  type ImagePart,
  type Message,
  ModelError,
  type ModelReply,
  type ModelRequest,
  type ToolDefinition,
  type Usage,
} from '../models/model.ts';
import { callsOf } from '../models/reply.ts';
import type { Memory } from '../protocol/memory.ts';
import { type Caller, callModel } from './call-model.ts';
import { CHARS_PER_TOKEN, estimateTokens, piecesOf, resultFor, userMessage } from './messages.ts';
import { afterCompaction, IMAGE_REFUSED, INTERRUPTED } from './notes.ts';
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
  /** Adds a text unless the conversation already has it. */
  tell: (text: string) => boolean;
  /** Has a text told again after each compaction. */
  carry: (text: string) => void;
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
  hooks: { changedFiles: () => string[]; onCompacted: () => void; onResumed: (tokens: number) => void },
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
  let holdsEarlierRuns = Boolean(resume?.earlier);

  function adopt(from: Message[]): void {
    messages = from;
    told = new Set(
      from.flatMap(({ content }) => content.flatMap((part) => (part.type === 'text' ? part.text : []))),
    );
    tokens = estimateTokens([preamble, ...from.flatMap(piecesOf)]);
  }

  function restart(from: Message[]): void {
    adopt(from);
    resume?.memory.replace(fingerprint, from);
  }

  function add(message: Message): void {
    messages.push(message);
    tokens += estimateTokens(piecesOf(message));
    resume?.memory.append(message);
  }

  function tell(text: string): boolean {
    if (told.has(text)) return false;
    told.add(text);
    add(userMessage(text));
    return true;
  }

  const lastReply = (): number => messages.findLastIndex(({ role }) => role === 'assistant');
  const canShrink = (): boolean => holdsEarlierRuns || lastReply() >= 0;

  /** An image that the model has never taken would else fail each follow-up in the same way. */
  function dropNewImages(): void {
    const from = lastReply();
    const withoutImages = (message: Message, index: number): Message =>
      index > from && message.role === 'user'
        ? {
            ...message,
            content: message.content.map((part) =>
              part.type === 'image' ? { type: 'text', text: IMAGE_REFUSED } : part,
            ),
          }
        : message;
    restart(messages.map(withoutImages));
  }

  async function compact(step: number): Promise<void> {
    const before = tokens;
    if (!canShrink()) {
      const size = `about ${tokens} tokens, which is more than ${model.name} has room for`;
      throw new Stop('error', `The task and the agent's instructions take ${size}.`, WINDOW_HINT);
    }
    const summary = await summarize(caller, messages.flatMap(piecesOf), limit, step);
    const lastStep = messages.slice(Math.max(1, lastReply()));
    const latest = fit(lastStep.flatMap(piecesOf), outputRoom());
    restart([userMessage(`${task}\n\n${afterCompaction(summary, hooks.changedFiles(), latest)}`, images)]);
    holdsEarlierRuns = false;
    carried.forEach(tell);
    hooks.onCompacted();
    emit('compaction', { step, tokens_before: before, tokens_after: tokens });
  }

  async function ask(step: number, stream: boolean): Promise<ModelReply> {
    const onUsage = (usage: Usage): void => {
      caller.onUsage?.(usage);
      if (usage.prompt_tokens) tokens = usage.prompt_tokens;
    };
    // An opening is worth a try: the estimate is cautious, and nothing could be summarised.
    if (tokens > limit * FULL && canShrink()) await compact(step);
    for (let overflows = 0; ; overflows++) {
      const request: ModelRequest = { system, tools, messages };
      try {
        const reply = await callModel({ ...caller, onUsage }, request, { step, purpose: 'act', stream });
        if (reply.stop !== 'context') return reply;
      } catch (error) {
        if (error instanceof ModelError && error.kind === 'bad_request') dropNewImages();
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
    const stored = earlier.messages as Message[];
    if (earlier.fingerprint === fingerprint) adopt(stored);
    else restart(stored.map(withoutThinking));
    hooks.onResumed(tokens);
    // A crash leaves calls unanswered.
    const unanswered = callsOf(stored.at(-1) ?? { content: [] }).map((call) =>
      resultFor(call, false, INTERRUPTED),
    );
    if (unanswered.length) add({ role: 'user', content: unanswered });
    add(userMessage(resume.followUp, images));
  } else {
    restart([userMessage(task, images)]);
  }
  return { add, tell, carry: (text) => void carried.add(text), ask, outputRoom };
}

/** Thinking is bound to the model, instructions and tools that it was done with. */
function withoutThinking(message: Message): Message {
  return message.role === 'user'
    ? message
    : { ...message, content: message.content.filter((part) => part.type !== 'thinking') };
}
