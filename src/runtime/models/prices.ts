import type { ModelChoice } from './choose.ts';
import type { Usage } from './model.ts';

type Price = [input: number, output: number, cacheWrite: number, cacheRead: number];

/** Anthropic's list prices in USD for a million tokens, with the five-minute cache. */
const LIST_PRICES = new Map<string, Price>([
  ['claude-fable-5-2', [8, 40, 10, 0.2]],
  ['claude-opus-5-6', [4, 20, 5, 0.2]],
  ['claude-sonnet-5-6', [2, 10, 2.5, 0.1]],
  ['claude-haiku-5-5', [0.1, 0.5, 0.125, 0.01]],
  ['claude-fable-5-1', [10, 50, 12.5, 0.25]],
  ['claude-opus-5-5', [4, 20, 5, 0.2]],
  ['claude-opus-5', [5, 25, 6.25, 0.5]],
  ['claude-opus-4-8', [5, 25, 6.25, 0.5]],
  ['claude-opus-4-7', [5, 25, 6.25, 0.5]],
  ['claude-opus-4-6', [5, 25, 6.25, 0.5]],
  ['claude-sonnet-5-5', [2, 10, 2.5, 0.2]],
  ['claude-sonnet-5', [2, 10, 2.5, 0.2]],
  ['claude-sonnet-4-6', [3, 15, 3.75, 0.3]],
  ['claude-haiku-4-5', [1, 5, 1.25, 0.1]],
]);

/** Null when the price is not known. */
export function costOf(choice: ModelChoice, name: string, tokens: Omit<Usage, 'cost_usd'>): number | null {
  const id = name.replace(/-\d{8}$/, '');
  const listed = choice.provider === 'anthropic' ? LIST_PRICES.get(id) : undefined;
  const price = choice.price ? ownPrice(choice.price, listed) : listed;
  if (!price) return null;
  const [input, output, cacheWrite, cacheRead] = price;
  const { prompt_tokens, completion_tokens, cached_tokens, cache_write_tokens } = tokens;
  const fresh = prompt_tokens - cached_tokens - cache_write_tokens;
  const surcharge = !choice.price && id === 'claude-haiku-5-5' && prompt_tokens > 100_000 ? 5 : 1;
  const micros =
    fresh * input + completion_tokens * output + cache_write_tokens * cacheWrite + cached_tokens * cacheRead;
  return (micros * surcharge) / 1e6;
}

/** The cache's rates follow the input price as they do on the list. With no list, they equal it. */
function ownPrice({ input, output }: NonNullable<ModelChoice['price']>, listed: Price = [1, 1, 1, 1]): Price {
  return [input, output, (input * listed[2]) / listed[0], (input * listed[3]) / listed[0]];
}
