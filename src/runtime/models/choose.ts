import type { LookupAddress } from 'node:dns';
import type { Environment } from '../protocol/editor.ts';
import { PlntError } from '../protocol/errors.ts';
import { modelVariables } from '../protocol/model-variables.ts';
import { ModelSettings } from '../protocol/models.ts';
import type { Models } from './model.ts';

const PROVIDERS = ['anthropic', 'openai', 'ollama', 'vscode'] as const;
export type ProviderName = (typeof PROVIDERS)[number];

const SELECT_MODEL = 'In the editor, run "plnt: select model".';

const DEFAULT_URLS = {
  anthropic: 'https://api.anthropic.com',
  openai: 'https://api.openai.com/v1',
  ollama: 'http://127.0.0.1:11434',
  vscode: '',
};

/** Where model calls go. It holds the key, so it is never stored or shown. */
export interface ModelChoice {
  provider: ProviderName;
  /** Which of OpenAI's two protocols is spoken. */
  api: 'chat' | 'responses';
  /** With no closing slash. */
  url: string;
  key?: string;
  /** Empty where no model is named and the provider has no default. Models can be listed all the same. */
  names: Record<keyof Models, string>;
  num_ctx?: number;
  max_tokens?: number;
  /** USD for a million tokens, in place of any list price. */
  price?: { input: number; output: number };
  idleMs: number;
  proxy?: string;
  /** Vets the host before each request, and throws to refuse it. A direct connection goes only where it says. */
  resolve?: (hostname: string) => Promise<LookupAddress[]>;
  /** What the user changes to fix each setting, for hints. `select` is a sentence that ends one, or empty. */
  labels: Record<'key' | 'url' | 'model' | 'num_ctx' | 'select', string>;
}

type Source = Omit<ModelSettings, 'provider'> &
  Pick<ModelChoice, 'provider' | 'key' | 'labels'> & { planner_model?: string };

export interface ChoiceInputs {
  env: Environment;
  /** The tenant's own model, which comes before the environment's. */
  own: ModelSettings | null;
  secret: (name: string) => string | undefined;
}

export function chooseModel({ env, own, secret }: ChoiceInputs): ModelChoice {
  const source = own ? fromTenant(own, secret, env) : fromEnvironment(env);
  if (!source)
    throw new PlntError(
      'conflict',
      'No model is connected.',
      `${SELECT_MODEL} In a terminal, set ANTHROPIC_API_KEY, or PLNT_MODEL_PROVIDER (openai or ollama) with PLNT_MODEL.`,
    );
  const { provider, key, labels, num_ctx, max_tokens } = source;
  const given =
    provider === 'vscode' ? undefined : parseUrl(source.base_url ?? DEFAULT_URLS[provider], labels.url);
  const url = given ? baseOf(given, provider) : '';
  if (!key && provider !== 'ollama' && url && url === DEFAULT_URLS[provider])
    throw new PlntError(
      'conflict',
      `There is no API key for ${given?.host}.`,
      `Set ${labels.key}, or ${labels.url} for a server of your own. ${labels.select}`.trim(),
    );
  if (key && !/^[!-~]+$/.test(key))
    throw invalid(`${labels.key} holds a space or a character that no key has.`, 'Copy the key again.');
  if (num_ctx && max_tokens && max_tokens >= num_ctx)
    throw invalid(
      `A reply of ${max_tokens} tokens leaves no room in a window of ${num_ctx}.`,
      `Raise ${labels.num_ctx}.`,
    );

  const agent =
    source.model ?? { anthropic: 'claude-sonnet-5-6', vscode: 'default', openai: '', ollama: '' }[provider];
  const deep = source.deep_model || (provider === 'anthropic' && !source.model ? 'claude-opus-5-6' : agent);
  const responses = /^api\.openai\.com\/|\.openai\.azure\.com\/|\/responses\/*$/.test(
    `${given?.host}${given?.pathname}`,
  );
  // Anthropic pings while it works. A local server may be silent for minutes while it reads a prompt.
  const idleSeconds =
    numberIn(env, 'PLNT_MODEL_IDLE_SECONDS', 'seconds') ?? (provider === 'anthropic' ? 120 : 600);
  return {
    provider,
    api: source.api ?? (responses ? 'responses' : 'chat'),
    url,
    key,
    names: { parent: source.planner_model ?? agent, agent, deep },
    num_ctx,
    max_tokens,
    price: priceOf(source),
    idleMs: idleSeconds * 1000,
    proxy: given && proxyFor(given, env),
    labels,
  };
}

export function isLoopback(url: string): boolean {
  return /^(localhost|127\.[\d.]+|\[::1\]|0\.0\.0\.0)$/.test(new URL(url).hostname);
}

function fromEnvironment(env: Environment): Source | undefined {
  const named = oneOf(env, 'PLNT_MODEL_PROVIDER', PROVIDERS);
  const stray = ['PLNT_MODEL_URL', 'PLNT_MODEL_API_KEY'].find((name) => textIn(env, name));
  if (!named && stray)
    throw invalid(
      `${stray} is set, but PLNT_MODEL_PROVIDER is not.`,
      'Set it to anthropic, openai or ollama.',
    );
  const variables = modelVariables(env);
  if (!variables) return undefined;
  const { key, url } = variables;
  return {
    provider: named ?? 'anthropic',
    api: oneOf(env, 'PLNT_MODEL_API', ModelSettings.shape.api.unwrap().options),
    base_url: textIn(env, url),
    key: textIn(env, key),
    model: textIn(env, 'PLNT_MODEL'),
    planner_model: textIn(env, 'PLNT_PLANNER_MODEL'),
    deep_model: textIn(env, 'PLNT_DEEP_MODEL'),
    num_ctx: numberIn(env, 'PLNT_MODEL_NUM_CTX', 'tokens'),
    max_tokens: numberIn(env, 'PLNT_MODEL_MAX_TOKENS', 'tokens'),
    cost_in_per_m: numberIn(env, 'PLNT_MODEL_COST_IN_PER_M', 'dollars'),
    cost_out_per_m: numberIn(env, 'PLNT_MODEL_COST_OUT_PER_M', 'dollars'),
    labels: { key, url, model: 'PLNT_MODEL', num_ctx: 'PLNT_MODEL_NUM_CTX', select: SELECT_MODEL },
  };
}

function fromTenant(own: ModelSettings, secret: ChoiceInputs['secret'], env: Environment): Source {
  const field = (name: string): string => `${name} in the tenant's model settings`;
  const labels = {
    key: field('api_key_secret'),
    url: field('base_url'),
    model: field('model'),
    num_ctx: field('num_ctx'),
    select: '',
  };
  const { api_key_secret: name, base_url } = own;
  if (!name && !base_url) {
    // The server's key goes only to the server's address, and at the server's prices, so that its cap holds.
    const server = fromEnvironment(env);
    if (server?.provider === own.provider) {
      const {
        model = server.model,
        deep_model,
        num_ctx = server.num_ctx,
        max_tokens = server.max_tokens,
      } = own;
      const rest = {
        deep_model,
        planner_model: undefined,
        labels: { ...server.labels, model: labels.model, select: labels.select },
      };
      return { ...server, model, num_ctx, max_tokens, ...rest };
    }
  }
  const key = name ? secret(name)?.trim() : undefined;
  if (name && !key)
    throw new PlntError(
      'conflict',
      `The secret ${name}, which holds the model's key, is not set.`,
      `Set it in the console, or with "plnt secrets set ${name} --tenant ID".`,
    );
  const gateway = own.provider === 'anthropic' ? textIn(env, 'ANTHROPIC_BASE_URL') : undefined;
  return {
    ...own,
    base_url: base_url || gateway,
    key,
    labels: name ? { ...labels, key: `the secret ${name}` } : labels,
  };
}

function priceOf({ cost_in_per_m: input, cost_out_per_m: output }: Source): ModelChoice['price'] {
  if (input !== undefined && output !== undefined) return { input, output };
  if (input === undefined && output === undefined) return undefined;
  throw invalid(
    'Only one of the two prices is set.',
    'Set both PLNT_MODEL_COST_IN_PER_M and PLNT_MODEL_COST_OUT_PER_M (for a tenant, cost_in_per_m and cost_out_per_m).',
  );
}

/** The value is not quoted in errors, as it may hold a password. */
function parseUrl(text: string, label: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw invalid(
      `${label} is not an http or https address.`,
      'Write it in full, as in http://127.0.0.1:8080/v1.',
    );
  if (url.username || url.password || url.search)
    throw invalid(
      `${label} holds a user name, a password or a query.`,
      'Give the address alone, and the key by itself.',
    );
  return url;
}

/** People paste a server's root, its `/v1` or a whole endpoint. */
function baseOf({ origin, pathname }: URL, provider: ProviderName): string {
  const path = pathname.replace(/\/+$/, '').replace(/\/(chat\/completions|responses|messages)$/, '');
  return (
    origin +
    (provider === 'openai'
      ? path || '/v1'
      : path.replace(provider === 'ollama' ? /\/(v1|api|api\/chat)$/ : /\/v1$/, ''))
  );
}

function proxyFor(url: URL, env: Environment): string | undefined {
  const proxy = textIn(env, 'https_proxy') ?? textIn(env, 'HTTPS_PROXY');
  if (!proxy || url.protocol !== 'https:') return undefined;
  const exempt = (textIn(env, 'no_proxy') ?? textIn(env, 'NO_PROXY') ?? '').toLowerCase().split(/[\s,]+/);
  const names = [`.${url.hostname}`, `.${url.hostname}:${url.port || 443}`];
  const matches = (entry: string): boolean =>
    entry === '*' || names.some((name) => name.endsWith(`.${entry.replace(/^\*?\./, '')}`));
  if (isLoopback(url.href) || exempt.some(matches)) return undefined;
  const full = proxy.includes('://') ? proxy : `http://${proxy}`;
  if (URL.canParse(full) && /^https?:/i.test(full)) return full;
  throw invalid(
    'HTTPS_PROXY is not an http or https address.',
    'Write it as in http://proxy.example.com:3128.',
  );
}

function textIn(env: Environment, name: string): string | undefined {
  return env[name]?.trim() || undefined;
}

function oneOf<T extends string>(env: Environment, name: string, allowed: readonly T[]): T | undefined {
  const text = textIn(env, name);
  const found = allowed.find((value) => value === text?.toLowerCase());
  if (text && !found)
    throw invalid(`${name} cannot be "${text}".`, `Set it to one of: ${allowed.join(', ')}.`);
  return found;
}

const UNITS = {
  tokens: { fits: (n: number) => Number.isInteger(n) && n > 0, wanted: 'a whole number above 0' },
  seconds: { fits: (n: number) => n > 0 && n <= 86_400, wanted: 'a number above 0, up to 86400' },
  dollars: { fits: (n: number) => n >= 0 && Number.isFinite(n), wanted: 'a number, 0 or more' },
};

function numberIn(env: Environment, name: string, unit: keyof typeof UNITS): number | undefined {
  const text = textIn(env, name);
  if (text === undefined) return undefined;
  if (UNITS[unit].fits(Number(text))) return Number(text);
  throw invalid(`${name} cannot be "${text}".`, `Set it to ${UNITS[unit].wanted}.`);
}

function invalid(message: string, hint: string): PlntError {
  return new PlntError('invalid', message, hint);
}
