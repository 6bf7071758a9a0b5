import { hintOf, messageOf } from '../protocol/errors.ts';
import { formatTokens } from '../protocol/format.ts';
import { isObject } from '../protocol/json.ts';
import type { ModelHealth, OfferedModel } from '../protocol/models.ts';
import type { ModelChoice } from './choose.ts';
import { ASSUMED_WINDOW, connectModels, unnamedModel, windowOf } from './connect.ts';
import { Failure, failure, serverOf, TOOL_SET_UP } from './failures.ts';
import { parseJson } from './json.ts';
import type { Model, ModelReply, ModelRequest } from './model.ts';
import { type Attempt, loadProvider, type Provider, type Surroundings } from './provider.ts';
import { textOf } from './reply.ts';
import { attemptOnce } from './retry.ts';

type Check = ModelHealth['checks'][number];
type Options = Surroundings & { signal: AbortSignal };

const LOOK_UP_MS = 15_000;
/** Below this, the tools and one file don't fit. */
const MIN_WINDOW = 8000;

export async function listModels(choice: ModelChoice, options: Options): Promise<OfferedModel[]> {
  return lookUp(choice, options, (provider, attempt) => provider.list(attempt));
}

/** Checks in order, and stops where the rest could only fail too. `quick` leaves out what spends tokens. */
export async function checkModel(
  choice: ModelChoice,
  options: Options & { quick?: boolean },
): Promise<ModelHealth> {
  const checks: Check[] = [];
  const pass = (name: string, detail: string): void => void checks.push({ name, ok: true, detail });
  const fail = (name: string, error: unknown): void => {
    options.signal.throwIfAborted();
    checks.push({ name, ok: false, detail: messageOf(error), hint: hintOf(error) });
  };
  const check = async (name: string, run: () => string | Promise<string>): Promise<boolean> => {
    try {
      pass(name, await run());
      return true;
    } catch (error) {
      fail(name, error);
      return false;
    }
  };
  const health = (): ModelHealth => ({
    ok: checks.every(({ ok }) => ok),
    provider: choice.provider,
    model: choice.names.agent,
    checks,
  });

  let offered: OfferedModel[] | undefined;
  let trouble: unknown;
  try {
    offered = await listModels(choice, options);
  } catch (error) {
    trouble = error;
  }
  const kind = trouble instanceof Failure ? trouble.kind : undefined;
  // A gateway may pass on calls and yet have no list of models.
  if (!offered && kind !== 'auth' && kind !== 'not_found') fail('reachable', trouble);
  else pass('reachable', `${serverOf(choice)} answers.`);
  if (kind === 'auth') fail('key', trouble);
  else if (offered && choice.key)
    pass(
      'key',
      (await listsToAnyone(choice, options))
        ? 'Not checked: the server lists its models to anyone.'
        : 'The server accepts it.',
    );
  if (!health().ok || !(await check('model', () => findModels(choice, offered)))) return health();

  await check('context size', () => checkWindows(choice, options));
  if (options.quick) return health();
  const { agent, parent } = connectModels(choice, options);
  await check('tool calls', () => checkToolCalls(agent, options.signal));
  await check('structured output', () => checkStructuredOutput(parent, options.signal));
  return health();
}

async function lookUp<T>(
  choice: ModelChoice,
  options: Options,
  ask: (provider: Provider, attempt: Attempt) => Promise<T>,
): Promise<T> {
  const provider = await loadProvider(choice, options);
  return attemptOnce(
    choice,
    options.signal,
    (attempt) => ask(provider, attempt),
    Math.min(LOOK_UP_MS, choice.idleMs),
  );
}

function listsToAnyone(choice: ModelChoice, options: Options): Promise<boolean> {
  return listModels({ ...choice, key: undefined }, options).then(Boolean, () => false);
}

const namesOf = ({ names }: ModelChoice): string[] => [...new Set(Object.values(names))];

function findModels(choice: ModelChoice, offered: OfferedModel[] | undefined): string {
  if (!choice.names.agent) throw unnamedModel(choice);
  if (!offered) return 'Not checked: the server has no list of models.';
  const names = namesOf(choice);
  const ids = offered.map(({ id }) => id);
  // A name may leave out Ollama's default tag or a snapshot's date.
  const known = new Set(ids.flatMap((id) => [id, id.replace(/:latest$|-\d{8}$/, '')]));
  if (choice.provider === 'vscode' && ids.length) known.add('default');
  const missing = names.find((name) => !known.has(name));
  if (!missing) return `The server offers ${new Intl.ListFormat('en-GB').format(names)}.`;
  const pull = choice.provider === 'ollama' ? `Fetch it with "ollama pull ${missing}". ` : '';
  const some = ids.length
    ? `It offers ${ids.slice(0, 8).join(', ')}${ids.length > 8 ? ' and more' : ''}. `
    : '';
  throw failure(
    'not_found',
    `${serverOf(choice)} does not offer ${missing}.`,
    `${pull}${some}Check ${choice.labels.model}. ${choice.labels.select}`,
  );
}

async function checkWindows(choice: ModelChoice, options: Options): Promise<string> {
  const names = namesOf(choice);
  const { num_ctx } = choice.labels;
  const details: string[] = [];
  for (const name of names) {
    const window = windowOf(
      choice,
      await lookUp(choice, options, (provider, attempt) => provider.traits(name, attempt)),
    );
    const which = names.length > 1 ? ` (${name})` : '';
    if (window && window < MIN_WINDOW) {
      const hint = `Give the model 16384 tokens or more: the server's context size ("-c" for llama.cpp), and ${num_ctx} if it is set.`;
      throw failure(
        'context_overflow',
        `A window of ${window} tokens${which} is too small for an agent's work.`,
        hint,
      );
    }
    details.push(
      window
        ? `${formatTokens(window)} tokens${which}.`
        : `The server does not tell${which}. ${formatTokens(ASSUMED_WINDOW)} tokens are assumed: set ${num_ctx} if it is less.`,
    );
  }
  return details.join(' ');
}

const WORD = {
  type: 'object',
  properties: { word: { type: 'string' } },
  required: ['word'],
  additionalProperties: false,
};

async function checkToolCalls(model: Model, signal: AbortSignal): Promise<string> {
  const tools = [{ name: 'look_up', description: 'Looks up a word in the dictionary.', parameters: WORD }];
  const { content } = await probe(model, 'Call the look_up tool for the word "fern".', { tools }, signal);
  const call = content.find((part) => part.type === 'tool_call');
  if (call?.name === 'look_up' && hasWord(call.args)) return 'The model called a tool.';
  throw failure(
    'bad_reply',
    `The model ${call ? 'called a tool wrongly' : 'did not call the tool that it was asked to'}.`,
    TOOL_SET_UP,
  );
}

async function checkStructuredOutput(model: Model, signal: AbortSignal): Promise<string> {
  const reply = await probe(model, 'Give the word "fern" as JSON.', { output_schema: WORD }, signal);
  if (hasWord(parseJson(textOf(reply)))) return 'The reply fits its schema.';
  const hint =
    'Plans may fail. Set PLNT_PLANNER_MODEL to a stronger model, or use a server that enforces JSON schemas.';
  throw failure('bad_reply', 'The reply did not fit the schema that was asked for.', hint);
}

function hasWord(value: unknown): boolean {
  return isObject(value) && typeof value.word === 'string';
}

function probe(
  model: Model,
  text: string,
  extra: Partial<ModelRequest>,
  signal: AbortSignal,
): Promise<ModelReply> {
  const ignore = (): void => {};
  return model.generate(
    {
      system: 'This is a connection test.',
      messages: [{ role: 'user', content: [{ type: 'text', text }] }],
      tools: [],
      effort: 'low',
      ...extra,
    },
    { signal, onText: ignore, onThinking: ignore, onRetry: ignore, onUsage: ignore },
  );
}
