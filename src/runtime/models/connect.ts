import { PlntError } from '../protocol/errors.ts';
import type { ModelChoice } from './choose.ts';
import { Failure, failure, withoutImages } from './failures.ts';
import type { CallHooks, Model, ModelReply, ModelRequest, Models, Usage } from './model.ts';
import { costOf } from './prices.ts';
import {
  type Call,
  loadProvider,
  type Progress,
  type Provider,
  type Surroundings,
  type Traits,
} from './provider.ts';
import { imagesOf, settleReply } from './reply.ts';
import { attemptOnce, withRetries } from './retry.ts';
import { gateText } from './text-calls.ts';
import { withToolsAsText } from './text-tools.ts';

/** Assumed until a server tells its window, or names it in an overflow. */
export const ASSUMED_WINDOW = 128_000;
const MAX_REPLY_TOKENS = 32_000;
const CHARS_PER_TOKEN = 4;

/** Loads and sends nothing until a model is used. */
export function connectModels(choice: ModelChoice, surroundings: Surroundings = {}): Models {
  if (!choice.names.agent) throw unnamedModel(choice);
  let loading: Promise<Provider> | undefined;
  const provider = (): Promise<Provider> => (loading ??= loadProvider(choice, surroundings));
  const { names } = choice;
  const agent = connect(choice, names.agent, provider);
  const slot = (name: string): Model => (name === names.agent ? agent : connect(choice, name, provider));
  return { parent: slot(names.parent), agent, deep: slot(names.deep) };
}

export function unnamedModel({ provider, labels }: ModelChoice): PlntError {
  const hint = `Set ${labels.model} to one that "plnt models list" shows. ${labels.select}`;
  return new PlntError('conflict', `No model is named for the provider "${provider}".`, hint.trim());
}

/** The user's `num_ctx` stands in for a window that the server doesn't tell, and may narrow one that it does. */
export function windowOf({ num_ctx }: ModelChoice, { window }: Traits): number | undefined {
  return num_ctx && window ? Math.min(num_ctx, window) : (num_ctx ?? window);
}

function connect(choice: ModelChoice, name: string, loaded: () => Promise<Provider>): Model {
  let traits: Traits | undefined;

  async function measure(signal: AbortSignal): Promise<{ traits: Traits; window: number; room: number }> {
    const provider = await loaded();
    // The call that follows says why a server can't be asked. One that is down or starting is asked again.
    traits ??= await attemptOnce(choice, signal, (attempt) => provider.traits(name, attempt), 10_000).catch(
      (error) =>
        error instanceof Failure && !['unreachable', 'overloaded'].includes(error.kind) ? {} : undefined,
    );
    signal.throwIfAborted();
    const window = windowOf(choice, traits ?? {}) ?? ASSUMED_WINDOW;
    const room = Math.min(choice.max_tokens ?? Math.min(MAX_REPLY_TOKENS, window / 4), window * 0.75);
    return { traits: traits ?? {}, window, room: Math.ceil(room) };
  }

  async function generate(request: ModelRequest, hooks: CallHooks): Promise<ModelReply> {
    const once = async (): Promise<ModelReply> =>
      streamOnce(choice, await loaded(), { name, request, ...(await measure(hooks.signal)) }, hooks);
    try {
      return await withRetries(once, hooks);
    } catch (error) {
      if (error instanceof Failure && error.window) traits = { ...traits, window: error.window };
      throw error;
    }
  }

  async function inputLimit(signal: AbortSignal): Promise<number> {
    const { window, room } = await measure(signal);
    return window - room;
  }
  return { provider: choice.provider, name, inputLimit, generate };
}

async function streamOnce(
  choice: ModelChoice,
  provider: Provider,
  call: Call,
  hooks: CallHooks,
): Promise<ModelReply> {
  // Some servers would drop the image without a word.
  if (call.traits.textOnly && call.request.messages.flatMap(imagesOf).length)
    throw failure('bad_request', `${call.name} cannot see images.`, withoutImages(choice));
  const gate = gateText(call.request.tools.length > 0, hooks.onText, hooks.onThinking);
  let told: Partial<Usage> | undefined;
  let written = 0;
  let complete = false;
  try {
    const raw = await attemptOnce(choice, hooks.signal, (attempt) => {
      const counted = (show?: (piece: string) => void) => (piece: string) => {
        written += piece.length;
        if (piece && !attempt.signal.aborted) show?.(piece);
      };
      const progress: Progress = {
        ...attempt,
        text: counted(gate.push),
        thinking: counted(hooks.onThinking),
        args: counted(),
        usage: (totals) => (told = totals),
      };
      const request = call.traits.toolsAsText ? withToolsAsText(call.request) : call.request;
      return provider.stream({ ...call, request }, progress);
    });
    complete = true;
    const reply = settleReply(raw, call.request);
    gate.finish(reply.content.map((part) => (part.type === 'text' ? part.text : '')).join(''));
    return reply;
  } finally {
    if (complete || told || written) hooks.onUsage(usageOf(choice, call, told ?? {}, written, complete));
  }
}

/** A count that is missing or zero is estimated, so that budgets hold with any server and after a broken stream. */
function usageOf(
  choice: ModelChoice,
  call: Call,
  told: Partial<Usage>,
  written: number,
  complete: boolean,
): Usage {
  const estimate = (length: number): number => Math.ceil(length / CHARS_PER_TOKEN);
  const { completion_tokens: output = 0 } = told;
  const tokens = {
    prompt_tokens: told.prompt_tokens || estimate(JSON.stringify(call.request, withoutBlobs).length),
    completion_tokens: complete && output ? output : Math.max(output, estimate(written)),
    cached_tokens: told.cached_tokens ?? 0,
    cache_write_tokens: told.cache_write_tokens ?? 0,
  };
  return {
    ...tokens,
    cost_usd: costOf(choice, call.name, tokens) ?? told.cost_usd ?? (call.traits.local ? 0 : null),
  };
}

function withoutBlobs(key: string, value: unknown): unknown {
  return key === 'base64' || key === 'raw' ? undefined : value;
}
