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

/** `file` is only for error messages. */
export function parseManifest(text: string, file: string): Manifest {
  let toml: unknown;
  try {
    toml = parse(text);
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    throw fileError(`${file}:${error.line}`, error.message.split('\n', 1).join());
  }
  const result = Manifest.safeParse(toml);
  if (!result.success) throw fileError(file, describeIssues(result.error.issues));
  return result.data;
}

export function compareVersions(a: string, b: string): number {
  const [left, right] = [a.split('.'), b.split('.')];
  for (let index = 0; index < Math.max(left.length, right.length); index++) {
    const difference = Number(left[index] ?? 0) - Number(right[index] ?? 0);
    if (difference) return difference;
  }
  return 0;
}
