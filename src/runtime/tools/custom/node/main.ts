/** Built as dist/tool-host.cjs. Runs a bundle's TypeScript and JavaScript tools. messages.ts describes the messages. */
import { register } from 'node:module';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { describeIssues } from '../../../protocol/errors.ts';
import { createLineSplitter } from '../../../protocol/split-lines.ts';
import { type Call, type Described, MARK, type Reply, type Start } from '../messages.ts';
import type { HookData } from './hooks.ts';

interface Definition {
  name?: string;
  description?: string;
  input?: z.ZodType | z.ZodRawShape;
  timeout?: number;
  run: (args: unknown, ctx: object) => unknown;
}

const defined = new WeakSet<object>();
const tools = new Map<string, { definition: Definition; input: z.ZodType }>();
const write = process.stdout.write.bind(process.stdout);

function tool(definition: Definition): Definition {
  if (typeof definition?.run !== 'function')
    throw new TypeError('write it as tool({ description, input, run })');
  defined.add(definition);
  return definition;
}

/** The source of a module that hands out the values in `globalThis[Symbol.for(name)]`. */
function provide(name: string, values: object): string {
  Object.assign(globalThis, { [Symbol.for(name)]: values });
  const lines = Object.keys(values).map(
    (key, i) => `const v${i} = all["${key}"]; export { v${i} as ${key} };`,
  );
  return [`const all = globalThis[Symbol.for("${name}")];`, ...lines].join('\n');
}

async function describe({ root, files }: Start): Promise<Reply> {
  const zod = provide('plnt.zod', { ...z, z, default: z });
  const data: HookData = {
    root: pathToFileURL(root + path.sep).href,
    provided: { plnt: provide('plnt', { tool, z }), zod, 'zod/v4': zod },
  };
  register(pathToFileURL(path.join(__dirname, 'tool-hooks.cjs')), { data });
  const described: Described[] = [];
  for (const file of files) {
    try {
      const exported = (await import(pathToFileURL(path.join(root, file)).href)) as Record<
        string,
        Definition
      >;
      for (const [key, definition] of Object.entries(exported)) {
        if (!defined.has(definition)) continue;
        const { description = '', timeout, input: given = {} } = definition;
        const name = definition.name ?? (key === 'default' ? path.parse(file).name : key);
        if (tools.get(name)?.definition === definition) continue;
        if (tools.has(name)) throw new Error(`the tool ${name} is defined twice`);
        const input = given instanceof z.ZodType ? given : z.object(given);
        const parameters = z.toJSONSchema(input, { io: 'input', unrepresentable: 'any' });
        if (parameters.type !== 'object') throw new TypeError(`the input of ${name} must be a z.object()`);
        tools.set(name, { definition, input });
        described.push({ name, description, parameters, timeout });
      }
    } catch (error) {
      return { error: describeError(error, root, `${file}: `) };
    }
  }
  return { tools: described };
}

async function call({ name, args }: Call, { context: { secrets, ...context } }: Start): Promise<Reply> {
  const { definition, input } = tools.get(name)!;
  let parsed = await input.safeParseAsync(args);
  if (!parsed.success) {
    // Models send null for what they mean to leave out.
    parsed = await input.safeParseAsync(
      Object.fromEntries(Object.entries(args).filter(([, value]) => value !== null)),
    );
  }
  if (!parsed.success) return { error: `Bad arguments: ${describeIssues(parsed.error.issues)}.` };
  function secret(key: string): string | undefined {
    if (Object.hasOwn(secrets, key)) return secrets[key];
    throw new Error(`${key} is not in secrets.required in skill.toml`);
  }
  const result = await definition.run(parsed.data, { ...context, secret });
  return { output: JSON.stringify(result, asJson) ?? 'null' };
}

function asJson(_key: string, value: unknown): unknown {
  if (value instanceof Map) return Object.fromEntries(value);
  return value instanceof Set ? [...value] : typeof value === 'bigint' ? String(value) : value;
}

/** Starts with the innermost line of the bundle's own code. */
function describeError(error: unknown, root: string, otherwise = ''): string {
  const base = pathToFileURL(root + path.sep).href;
  const frames = error instanceof Error ? (error.stack?.split(base).slice(1) ?? []) : [];
  const place = frames.map((frame) => /^(?!.*node_modules\/)[^\s:]+:\d+/.exec(frame)?.[0]).find(Boolean);
  const text = String(error)
    .replaceAll(base, '')
    .replaceAll(root + path.sep, '');
  return (place ? `${decodeURI(place)}: ` : otherwise) + text;
}

async function* requests(): AsyncGenerator<string> {
  const lines = createLineSplitter();
  for await (const chunk of process.stdin.setEncoding('utf8')) yield* lines.push(chunk as string);
}

async function main(): Promise<void> {
  delete process.env.ELECTRON_RUN_AS_NODE;
  let start: Start | undefined;
  for await (const line of requests()) {
    const first = !start;
    const { root } = (start ??= JSON.parse(line) as Start);
    const reply = await new Promise<Reply>((resolve) => {
      const fail = (error: unknown): void => resolve({ error: describeError(error, root) });
      // What a tool throws in a callback fails the call under way, and not the process.
      process.removeAllListeners('uncaughtException').on('uncaughtException', fail);
      (first ? describe(start!) : call(JSON.parse(line) as Call, start!)).then(resolve, fail);
    });
    write(`\n${MARK}${JSON.stringify(reply)}\n`);
  }
  process.exit();
}

void main();
