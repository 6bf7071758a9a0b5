import { setTimeout as sleep } from 'node:timers/promises';
import type { CallHooks, Model, ModelReply, ModelRequest, Models } from '../../models/model.ts';
import { type Move, nextMove } from './script.ts';

export { DEMO_MESSAGE } from './script.ts';

export const DEMO_WORKSPACE = 'demo:notes-api';

/** A reply begins after a pause as long as this many words. */
const LEAD_IN_WORDS = 20;

const NO_USAGE = {
  prompt_tokens: 0,
  completion_tokens: 0,
  cached_tokens: 0,
  cache_write_tokens: 0,
  cost_usd: 0,
};

/** Stand-ins that play the demo's script and refuse all else. `paceMs` is the pause between two words. */
export function scriptedModels({ paceMs = 28 }: { paceMs?: number } = {}): Models {
  const model: Model = {
    provider: 'scripted',
    name: 'scripted demo',
    inputLimit: () => Promise.resolve(Number.MAX_SAFE_INTEGER),
    generate: async (request, hooks) => play(nextMove(request), request, hooks, paceMs),
  };
  return { parent: model, agent: model, deep: model };
}

async function play(
  { text, calls = [] }: Move,
  request: ModelRequest,
  { signal, onText, onUsage }: CallHooks,
  paceMs: number,
): Promise<ModelReply> {
  const pause = async (words: number): Promise<void> => {
    if (paceMs) await sleep(words * paceMs, undefined, { signal }).catch(() => undefined);
    signal.throwIfAborted();
  };
  await pause(LEAD_IN_WORDS);
  // Nobody watches a plan being written.
  for (const word of request.output_schema ? [text] : text.split(/(?<=\s)(?=\S)/)) {
    onText(word);
    await pause(1);
  }
  onUsage(NO_USAGE);
  const parts = calls.map((call) => ({ type: 'tool_call' as const, id: crypto.randomUUID(), ...call }));
  return { content: [{ type: 'text', text }, ...parts], stop: calls.length ? 'tool_calls' : 'end' };
}
