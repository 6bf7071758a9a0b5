import type { Usage } from '../models/model.ts';
import type { Budget } from '../protocol/events.ts';
import { plural } from '../protocol/format.ts';
import type { Waiting } from '../tools/tool.ts';
import type { RunMeter } from './call-model.ts';
import { Stop } from './stop.ts';

/** The share of a limit at which the agent is told to wrap up. */
const NEAR = 0.85;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** One agent's use of its budget. */
export interface Limits {
  /** Aborts when the run is killed or the time is up. */
  signal: AbortSignal;
  waiting: Waiting;
  book: (usage: Usage) => void;
  /** Earlier runs paid for this many tokens of the next call's input. They count as read from the cache, warm or not. */
  inherit: (tokens: number) => void;
  /** Throws if the agent may not take this step. Else it names the limit that is near, if any. */
  check: (step: number) => string | undefined;
  /** How long a tool may take from now, and still leave time to wrap up. */
  spareSeconds: () => number;
  /** All tokens so far, cache reads included. */
  tokens: () => number;
  close: () => void;
}

export function startLimits(budget: Budget, meter: RunMeter, killed: AbortSignal): Limits {
  const hint = (key: string, variable: string): string =>
    `Send a follow-up to go on, or raise ${key} in the bundle's skill.toml (${variable} for an invented role).`;
  const timeUp = new AbortController();
  const signal = AbortSignal.any([killed, timeUp.signal]);
  const allowedMs = budget.wall_seconds * 1000;
  let usedMs = 0;
  let resumedAt = 0;
  let waits = 0;
  let timer: NodeJS.Timeout | undefined;
  let total = 0;
  let counted = 0;
  let lastCall = 0;
  let inherited = 0;

  function resume(): void {
    resumedAt = performance.now();
    const stop = (): void => {
      const message = `The agent used up its ${plural(budget.wall_seconds, 'second')}.`;
      timeUp.abort(new Stop('wall_budget', message, hint('budget.wall_seconds', 'PLNT_AGENT_WALL_SECONDS')));
    };
    timer = setTimeout(stop, Math.min(allowedMs - usedMs, MAX_TIMER_MS));
  }

  function pause(): void {
    clearTimeout(timer);
    usedMs += performance.now() - resumedAt;
  }

  const waiting: Waiting = async (promise) => {
    if (waits++ === 0) pause();
    try {
      return await promise;
    } finally {
      if (--waits === 0) resume();
    }
  };

  function book(usage: Usage): void {
    total += usage.prompt_tokens + usage.completion_tokens;
    const fresh = Math.max(0, usage.prompt_tokens - Math.max(usage.cached_tokens, inherited));
    inherited = 0;
    counted += fresh + usage.completion_tokens;
    // What this call wrote to the cache, the next one reads.
    lastCall = Math.max(0, fresh - usage.cache_write_tokens) + usage.completion_tokens;
  }

  const spareSeconds = (): number => (allowedMs * NEAR - usedMs - (performance.now() - resumedAt)) / 1000;

  function check(step: number): string | undefined {
    signal.throwIfAborted();
    if (step > budget.max_steps) {
      const message = `The agent took its ${budget.max_steps} steps without answering.`;
      throw new Stop('max_steps', message, hint('runtime.max_steps', 'PLNT_AGENT_MAX_STEPS'));
    }
    if (counted >= budget.tokens) {
      const message = `The agent used up its budget of ${budget.tokens} tokens.`;
      throw new Stop('killed', message, hint('budget.tokens', 'PLNT_AGENT_TOKENS'));
    }
    if (step === 1) return undefined;
    if (step >= budget.max_steps - (budget.max_steps >= 10 ? 1 : 0)) return 'steps';
    // Without a prompt cache each call costs as much as the last, so one more may be all that is left.
    if (counted >= budget.tokens * NEAR || counted + lastCall >= budget.tokens) return 'tokens';
    if (spareSeconds() <= 0) return 'time';
    return meter.spent_usd >= meter.max_usd * NEAR ? 'money for this run' : undefined;
  }

  resume();
  const inherit = (tokens: number): void => void (inherited = tokens);
  return {
    signal,
    waiting,
    book,
    inherit,
    check,
    spareSeconds,
    tokens: () => total,
    close: () => clearTimeout(timer),
  };
}
