import type { OfferedModel } from '../protocol/models.ts';
import { isLoopback, type ModelChoice } from './choose.ts';
import { Failure } from './failures.ts';
import { fetchJson } from './http.ts';
import { describesObject, subschemas } from './json.ts';
import type { JsonSchema } from './model.ts';
import type { Attempt, Provider, Traits } from './provider.ts';
import { mending } from './retry.ts';

interface Listed {
  id: string;
  name?: string;
  owned_by?: string;
  /** The window as vLLM, OpenRouter, Groq, LM Studio and llama.cpp call it. */
  max_model_len?: number;
  context_length?: number;
  context_window?: number;
  loaded_context_length?: number;
  meta?: { n_ctx?: number };
}

interface LlamaProps {
  default_generation_settings?: { n_ctx?: number };
  chat_template_caps?: { supports_tools?: boolean };
  modalities?: { vision?: boolean };
}

/** The owner that LM Studio gives its models. */
const LM_STUDIO = 'organization_owner';

/** The list of models, which OpenAI's two protocols share. */
export function openaiCatalog(choice: ModelChoice): Pick<Provider, 'list' | 'traits'> {
  const root = { ...choice, url: choice.url.replace(/\/v1$/, '') };
  const listed = async (attempt: Attempt): Promise<Listed[]> =>
    (await fetchJson<{ data?: Listed[] }>(choice, '/models', undefined, attempt)).data ?? [];

  async function list(attempt: Attempt): Promise<OfferedModel[]> {
    return (await listed(attempt)).map((model) => ({
      id: model.id,
      name: model.name ?? model.id,
      context_tokens: windowIn(model) ?? null,
    }));
  }

  async function traits(name: string, attempt: Attempt): Promise<Traits> {
    if (isOpenAi(choice)) return {};
    const models = (await listed(attempt).catch(absent)) ?? [];
    // llama.cpp answers to any name with its one model.
    const model = models.find(({ id }) => id === name) ?? (models.length === 1 ? models[0] : undefined);
    const owner = model?.owned_by ?? '';
    const ask = <T>(path: string): Promise<T | undefined> =>
      fetchJson<T>(root, path, undefined, attempt).catch(absent);
    const llama =
      owner === 'llamacpp' ? await ask<LlamaProps>(`/props?model=${encodeURIComponent(name)}`) : undefined;
    const studio =
      owner === LM_STUDIO ? await ask<Listed>(`/api/v0/models/${encodeURIComponent(name)}`) : undefined;
    return {
      window:
        llama?.default_generation_settings?.n_ctx ||
        (studio?.loaded_context_length ?? (model && windowIn(model))),
      // A loopback address alone proves nothing: it may be a gateway to a paid service.
      local: isLoopback(choice.url) && ['llamacpp', 'vllm', LM_STUDIO].includes(owner),
      grammars: owner === 'llamacpp',
      toolsAsText: llama?.chat_template_caps?.supports_tools === false,
      textOnly: llama?.modalities?.vision === false,
    };
  }
  return { list, traits };
}

function windowIn(model: Listed): number | undefined {
  return model.max_model_len ?? model.context_length ?? model.context_window ?? model.meta?.n_ctx;
}

/** A server that answers but lacks a path has nothing to tell. */
function absent(error: unknown): undefined {
  if (error instanceof Failure && (error.kind === 'bad_reply' || (error.status ?? 500) < 500))
    return undefined;
  throw error;
}

export function isOpenAi({ url }: ModelChoice): boolean {
  return /^api\.openai\.com$|\.openai\.azure\.com$/.test(new URL(url).hostname);
}

/** Strict mode takes only closed objects whose properties are all required. */
export function namedSchema(schema: JsonSchema): { name: string; schema: JsonSchema; strict: boolean } {
  const closed = ({ additionalProperties, properties = {}, required = [] }: JsonSchema): boolean =>
    additionalProperties === false &&
    Object.keys(properties as object).length === (required as string[]).length;
  return { name: 'answer', schema, strict: subschemas(schema).filter(describesObject).every(closed) };
}

/** Fields that a server may refuse, each with what such a refusal says. */
export type OptionalFields = Record<string, RegExp>;

/** Returns a sender that leaves out, from then on, each optional field that a model's server refuses. */
export function sparing(optional: OptionalFields) {
  const refused = new Set<string>();
  return <T>(
    body: Record<string, unknown> & { model: string },
    send: (body: Record<string, unknown>) => Promise<T>,
  ): Promise<T> => {
    let sent: Record<string, unknown>;
    const once = (): Promise<T> =>
      send(
        (sent = Object.fromEntries(
          Object.entries(body).filter(([field]) => !refused.has(`${body.model} ${field}`)),
        )),
      );
    return mending(once, (said) => {
      const field = Object.keys(optional).find(
        (name) => sent[name] !== undefined && optional[name]?.test(said),
      );
      if (field) refused.add(`${body.model} ${field}`);
      return field !== undefined;
    });
  };
}
