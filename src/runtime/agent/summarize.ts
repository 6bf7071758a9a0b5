import { ModelError } from '../models/model.ts';
import { clip } from '../protocol/format.ts';
import { type Caller, callModel } from './call-model.ts';
import { CHARS_PER_TOKEN, textOf, userMessage } from './messages.ts';
import { SUMMARY_INSTRUCTIONS, summaryRequest } from './notes.ts';
import { Stop } from './stop.ts';

const ATTEMPTS = 2;
const MAX_WORDS = 1500;

export const WINDOW_HINT =
  'Use a model with a larger context window, or start a new session with a smaller task.';

export function isOverflow(error: unknown): boolean {
  return error instanceof ModelError && error.kind === 'context_overflow';
}

/** Joins the pieces in about `limit` characters. Only the longest are clipped, so that short ones survive. */
export function fit(pieces: readonly string[], limit: number): string {
  const lengths = pieces.map((piece) => piece.length).sort((a, b) => a - b);
  let room = limit;
  let share = Infinity;
  for (const [index, length] of lengths.entries()) {
    const even = room / (lengths.length - index);
    if (length > even) {
      share = Math.max(200, Math.floor(even) - 50);
      break;
    }
    room -= length;
  }
  return clip(pieces.map((piece) => clip(piece, share)).join('\n\n'), limit + 2 * pieces.length);
}

/**
 * Has the model condense a record into notes that take a small part of `inputLimit` tokens.
 * The request is a fresh one in plain text, so it fits the window whatever the record's size.
 */
export async function summarize(
  caller: Caller,
  pieces: readonly string[],
  inputLimit: number,
  step: number,
): Promise<string> {
  const words = Math.min(MAX_WORDS, Math.round(inputLimit / 16));
  let room = Math.floor(inputLimit * CHARS_PER_TOKEN * 0.8);
  for (let attempt = 1; attempt <= ATTEMPTS; attempt++) {
    const messages = [userMessage(summaryRequest(fit(pieces, room), words))];
    try {
      const request = { system: SUMMARY_INSTRUCTIONS, messages, tools: [], effort: 'low' as const };
      const reply = await callModel(caller, request, { step, purpose: 'compact', stream: false });
      const summary = textOf(reply.content);
      if (summary) return clip(summary, Math.floor(inputLimit * CHARS_PER_TOKEN * 0.2));
    } catch (error) {
      if (!isOverflow(error)) throw error;
      room = Math.floor(room / 2);
    }
  }
  const cause = `The conversation outgrew the context window of ${caller.model.name}`;
  throw new Stop('error', `${cause}, and ${ATTEMPTS} attempts to summarise it gave nothing.`, WINDOW_HINT);
}
