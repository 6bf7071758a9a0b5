import type { ModelReply } from '../models/model.ts';
import { messageOf } from '../protocol/errors.ts';
import type { Payload } from '../protocol/events.ts';
import { parseJsonReply, textOf } from './messages.ts';
import { CUT_OFF, EMPTY_ANSWER, fixAnswer, useToolFirst } from './notes.ts';
import { Stop } from './stop.ts';

/** Throws the reason why a value does not fit a bundle's response schema. */
export type CheckOutput = (value: unknown) => void;

export interface Answer {
  text: string;
  /** The parsed answer of a bundle with a response schema, else null. */
  output: unknown;
}

/** Why a reply is no answer, what the model is told, and how the agent ends if that does not help. */
export interface Objection {
  rule: Payload<'guardrail'>['rule'];
  tool: string | null;
  reminder: string;
  reminders: number;
  stop: Stop;
}

/** Judges a reply that has no tool calls. `missingTool` is the required tool, until it has succeeded. */
export function judgeAnswer(
  reply: ModelReply,
  missingTool: string | null,
  checkOutput: CheckOutput | undefined,
): Answer | Objection {
  const text = textOf(reply.content);
  const tryAnother = 'Try again, or use a more capable model.';
  if (reply.stop === 'length') {
    const cause = "The model's replies keep being cut off at its output limit.";
    const stop = new Stop('error', cause, "Ask for less at once, or raise the model's max_tokens.");
    return { rule: 'output_limit', tool: null, reminder: CUT_OFF, reminders: 2, stop };
  }
  if (!text) {
    const stop = new Stop('error', 'The model keeps sending empty replies.', tryAnother);
    return { rule: 'empty_answer', tool: null, reminder: EMPTY_ANSWER, reminders: 1, stop };
  }
  if (missingTool) {
    const cause = `The agent answered twice without using ${missingTool}, so its answer was withheld.`;
    const stop = new Stop('error', cause, tryAnother);
    return {
      rule: 'require_tool',
      tool: missingTool,
      reminder: useToolFirst(missingTool),
      reminders: 1,
      stop,
    };
  }
  if (!checkOutput) return { text, output: null };
  try {
    const output = parseJsonReply(text);
    checkOutput(output);
    return { text, output };
  } catch (error) {
    const problem = messageOf(error);
    const stop = new Stop('error', `The answer does not fit the response schema: ${problem}.`, tryAnother);
    return { rule: 'response_schema', tool: null, reminder: fixAnswer(problem), reminders: 2, stop };
  }
}
