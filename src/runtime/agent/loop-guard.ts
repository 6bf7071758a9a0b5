import type { ToolCallPart, ToolResultPart } from '../models/model.ts';
import type { RunMeter } from './call-model.ts';

export const MAX_REPEATS = 3;

export interface LoopGuard {
  /** Takes one reply's calls and results, and says for each call how often it has now had that result. */
  see: (calls: readonly ToolCallPart[], results: readonly ToolResultPart[]) => number[];
  /** The agent no longer has its earlier results, so asking again is no loop. */
  forget: () => void;
}

export function createLoopGuard(meter: RunMeter): LoopGuard {
  const seen = new Map<string, { output: string; times: number }>();
  let edits = meter.edits;
  return {
    see(calls, results) {
      if (edits !== meter.edits) seen.clear();
      edits = meter.edits;
      const inReply = new Set<string>();
      return calls.map((call, index) => {
        const key = call.name + JSON.stringify(call.args, sortKeys);
        if (inReply.has(key)) return 0;
        inReply.add(key);
        const output = results[index]?.output ?? '';
        const last = seen.get(key);
        const times = last?.output === output ? last.times + 1 : 1;
        seen.set(key, { output, times });
        return times;
      });
    },
    forget: () => seen.clear(),
  };
}

function sortKeys(_key: string, value: unknown): unknown {
  if (typeof value !== 'object' || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
