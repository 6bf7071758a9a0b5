import { parse, TomlError } from 'smol-toml';
import * as z from 'zod';
import { SecretName, Slug } from '../protocol/bundles.ts';
import { describeIssues } from '../protocol/errors.ts';
import { fileError } from '../tools/authored.ts';

export const MANIFEST_FILE = 'skill.toml';

const positive = z.int().positive();
const names = z.array(z.string()).default([]);
const ignored = z.unknown().optional();

// Tables are strict, so that a misspelt key is an error and not a silent default.
const Manifest = z.strictObject({
  meta: z.looseObject({
    name: Slug,
    version: z.string().regex(/^\d{1,9}(\.\d{1,9}){0,5}$/, 'use dotted integers in quotes, such as "1.0.0"'),
    description: z.string().trim().min(1, 'say what the agent does: the parent chooses agents by this text'),
    tags: names,
  }),
  runtime: z
    .strictObject({
      model_hint: z.enum(['small', 'deep', 'auto']).default('auto'),
      tools: names,
      require_tool: z.string().optional(),
      max_steps: positive.default(40),
    })
    .prefault({}),
  budget: z
    .strictObject({ tokens: positive.default(300_000), wall_seconds: z.number().positive().default(900) })
    .prefault({}),
  secrets: z.strictObject({ required: z.array(SecretName).default([]) }).prefault({}),
  mcp: z.strictObject({ servers: names }).prefault({}),
  response_schema: z.record(z.string(), z.unknown()).optional(),
  install: z.strictObject({ config_schema: z.string().optional() }).prefault({}),
  requires: ignored,
  output: ignored,
  graph: ignored,
  triggers: ignored,
});
export type Manifest = z.infer<typeof Manifest>;

/** How each key is written, for an error's hint. */
const EXAMPLES: Record<string, Record<string, string>> = {
  meta: { name: '"my-agent"', version: '"1.0.0"', description: '"What it does."', tags: '["docs"]' },
  runtime: { model_hint: '"auto"', tools: '["read_file"]', require_tool: '"read_file"', max_steps: '40' },
  budget: { tokens: '300000', wall_seconds: '900' },
  secrets: { required: '["API_TOKEN"]' },
  mcp: { servers: '["github"]' },
  response_schema: { type: '"object"' },
  install: { config_schema: '"config_schema.json"' },
};

function hintFor([table = '', key = '']: string[]): string {
  const examples = Object.hasOwn(EXAMPLES, table) ? EXAMPLES[table] : undefined;
  if (!examples) return `Its tables are [${Object.keys(EXAMPLES).join('], [')}].`;
  if (Object.hasOwn(examples, key)) return `Under [${table}], write it like: ${key} = ${examples[key]}`;
  return `The table [${table}] takes ${Object.keys(examples).join(', ')}.`;
}

/** The line that sets `steps`, or else that of the nearest key or table round it. */
export function manifestLineOf(text: string, steps: readonly string[]): number | undefined {
  const partsOf = (name: string): string[] => name.split('.').map((part) => part.replace(/["'\s]/g, ''));
  let table: string[] = [];
  let best: { line?: number; depth: number } = { depth: 0 };
  text.split('\n').forEach((line, index) => {
    const [, header, key] = /^(?:\[+([\w."' -]+)\]|([\w."' -]+)=)/.exec(line.trimStart()) ?? [];
    if (header) table = partsOf(header);
    const parts = key ? [...table, ...partsOf(key)] : table;
    const depth = Math.min(parts.length, steps.length);
    if (depth > best.depth && parts.slice(0, depth).every((part, at) => part === steps[at]))
      best = { line: index + 1, depth };
  });
  return best.line;
}

/** `file` is only for error messages. */
export function parseManifest(text: string, file: string): Manifest {
  let toml: unknown;
  try {
    toml = parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const hint = text.split('\n')[error.line - 1]?.includes('\u00a0')
      ? 'That line has a no-break space, as text from a web page does. Type a space in its place.'
      : 'Write each line as key = value, with text in straight quotes.';
    throw fileError({ file, line: error.line }, error.message.split('\n', 1).join(), hint);
  }
  const result = Manifest.safeParse(toml, {
    error: (issue) => (issue.input === undefined ? 'it is missing' : undefined),
  });
  if (result.success) return result.data;
  const { issues } = result.error;
  // A misspelt key is the cause of the missing one.
  const stray = issues.find((issue) => issue.code === 'unrecognized_keys');
  const steps = (stray ? [...stray.path, stray.keys[0]] : (issues[0]?.path ?? [])).map(String);
  throw fileError({ file, line: manifestLineOf(text, steps) }, describeIssues(issues), hintFor(steps));
}

export function compareVersions(a: string, b: string): number {
  const [left, right] = [a.split('.'), b.split('.')];
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const difference = Number(left[index] ?? 0) - Number(right[index] ?? 0);
    if (difference) return difference;
  }
  return 0;
}
