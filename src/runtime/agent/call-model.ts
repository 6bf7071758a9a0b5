import { type Model, ModelError, type ModelReply, type ModelRequest, type Usage } from '../models/model.ts';
import { hintOf, messageOf } from '../protocol/errors.ts';
import type { Emit, Payload } from '../protocol/events.ts';
import { addCost } from '../protocol/fold.ts';
import { formatCost } from '../protocol/format.ts';
import { textOf } from './messages.ts';
import { Stop } from './stop.ts';

/** What all who take part in one run share. */
export interface RunMeter {
  max_usd: number;
  spent_usd: number;
  /** Goes up whenever an agent changes a file. */
  edits: number;
}

/** Who makes a call: an agent, or the parent. */
export interface Caller {
  model: Model;
  emit: Emit;
  signal: AbortSignal;
  meter: RunMeter;
  onUsage?: (usage: Usage) => void;
}

export interface CallPlan {
  step: number;
  purpose: Payload<'model_call'>['purpose'];
  /** Whether the user may see the text as it comes. */
  stream: boolean;
}

export function capReached({ max_usd, spent_usd }: RunMeter): boolean {
  return spent_usd >= max_usd;
}

export function checkRunCap(meter: RunMeter): void {
  if (!capReached(meter)) return;
  throw new Stop(
    'killed',
    `The run reached its cost cap of ${formatCost(meter.max_usd)}.`,
    'Send a follow-up to go on, or raise PLNT_RUN_MAX_USD.',
  );
}

/** One model call with its events. Whatever the provider bills is booked, even if the call fails. */
export async function callModel(caller: Caller, request: ModelRequest, plan: CallPlan): Promise<ModelReply> {
  const { model, emit, signal, meter } = caller;
  const { step, purpose } = plan;
  signal.throwIfAborted();
  checkRunCap(meter);
  const names = { provider: model.provider, model: model.name };
  const started = performance.now();
  let billed: Usage | undefined;
  let reply: ModelReply | undefined;
  emit('model_call', { step, ...names, purpose });
  try {
    reply = await model.generate(request, {
      signal,
      onText: (text) => plan.stream && emit('text_delta', { text }),
      onThinking: (text) => purpose === 'act' && emit('thinking_delta', { text }),
      onRetry: (retry) => emit('model_retry', { step, ...retry }),
      onUsage: (usage) => {
        billed = billed ? addUsage(billed, usage) : usage;
        meter.spent_usd += usage.cost_usd ?? 0;
        caller.onUsage?.(usage);
      },
    });
    return reply;
  } catch (error) {
    if (!signal.aborted) {
      const kind = error instanceof ModelError ? error.kind : 'error';
      const hint = hintOf(error) ?? 'Run "plnt models doctor" to check the model.';
      emit('model_error', { step, error: kind, message: messageOf(error), hint });
    }
    throw error;
  } finally {
    if (reply ?? billed) {
      const usage = billed ?? UNKNOWN_USAGE;
      const acted = reply?.stop === 'tool_calls';
      const parts = purpose === 'act' ? (reply?.content ?? []) : [];
      emit('model_result', {
        step,
        decision_kind: acted ? 'tool_call' : 'final',
        tokens: usage.prompt_tokens + usage.completion_tokens,
        ...usage,
        latency_ms: Math.round(performance.now() - started),
        ...names,
        text: (acted && textOf(parts)) || undefined,
        thinking: textOf(parts, 'thinking') || undefined,
      });
    }
  }
}

const UNKNOWN_USAGE: Usage = {
  prompt_tokens: 0,
  completion_tokens: 0,
  cached_tokens: 0,
  cache_write_tokens: 0,
  cost_usd: null,
};

function addUsage(a: Usage, b: Usage): Usage {
  return {
    prompt_tokens: a.prompt_tokens + b.prompt_tokens,
    completion_tokens: a.completion_tokens + b.completion_tokens,
    cached_tokens: a.cached_tokens + b.cached_tokens,
    cache_write_tokens: a.cache_write_tokens + b.cache_write_tokens,
    cost_usd: addCost(a.cost_usd, b.cost_usd),
  };
}
