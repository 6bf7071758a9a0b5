/** The one wrapper round every tool: it validates the arguments, bounds the output and reports any failure. */
import * as z from 'zod';
import { describeIssues, explain, PlntError } from '../protocol/errors.ts';
import { clip } from '../protocol/format.ts';
import { isObject } from '../protocol/json.ts';
import type { Redact } from './redact.ts';
import type { CallContext, Tool, ToolResult } from './tool.ts';

/** What a tool's own code returns. It throws a `PlntError` for a failure that changed nothing. */
export type Report = Partial<ToolResult> & { output: string };

export interface Definition<Input extends z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  read_only: boolean;
  run: (args: z.output<Input>, context: CallContext) => Promise<Report>;
}

interface Parameters extends Record<string, unknown> {
  properties: Record<string, { type?: string }>;
  required?: string[];
}

/** Each message binds the built-in tools anew, for every agent on offer. */
const converted = new WeakMap<z.ZodObject, Parameters>();

export function defineTool<Input extends z.ZodObject>(definition: Definition<Input>): Tool {
  const { name, description, input, read_only } = definition;
  const parameters = converted.get(input) ?? parametersOf(input);
  converted.set(input, parameters);
  async function attempt(args: unknown, context: CallContext): Promise<Report> {
    const parsed = input.safeParse(mendSlips(args, parameters));
    if (parsed.success) return definition.run(parsed.data, context);
    const names = Object.keys(parameters.properties).map((key) =>
      parameters.required?.includes(key) ? key : `${key}?`,
    );
    throw new PlntError(
      'invalid',
      `Bad arguments: ${describeIssues(parsed.error.issues)}.`,
      `Call ${name}(${names.join(', ')}).`,
    );
  }
  return { name, description, parameters, read_only, run: guarded(attempt) };
}

/** Makes a tool's `run` of code that may throw, and whose output may be of any length. */
export function guarded(
  attempt: (args: unknown, context: CallContext) => Promise<Report>,
  redact: Redact = (text) => text,
): Tool['run'] {
  return async (args, context) => {
    const report = context.signal.aborted
      ? { ok: false, output: 'Stopped before it ran.' }
      : await attempt(args ?? {}, context).catch((error) => ({ ok: false, output: explain(error) }));
    // Redacted first: a cut could leave half a secret.
    const output = fit(redact(report.output), context.outputLimit).toWellFormed();
    return { ok: true, read: [], changed: [], ...report, output };
  };
}

/** Like `clip`, but the line about the gap counts against the limit too. */
export function fit(text: string, limit: number): string {
  return text.length <= limit ? text : clip(text, Math.max(0, limit - 50)).slice(0, limit);
}

/** As many of the first lines as fit in `limit` bytes when joined. Bytes follow tokens more closely than characters do. */
export function linesWithin(lines: Iterable<string>, limit: number): string[] {
  const kept: string[] = [];
  for (const line of lines) {
    if ((limit -= Buffer.byteLength(line) + 1) < 0) break;
    kept.push(line);
  }
  return kept;
}

/** Definitions are sent with every request, so what only the validator needs is left out. */
function parametersOf(input: z.ZodObject): Parameters {
  const schema = z.toJSONSchema(input, {
    io: 'input',
    override({ jsonSchema }) {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (jsonSchema.additionalProperties === false) delete jsonSchema.additionalProperties;
    },
  });
  delete schema.$schema;
  return { ...schema } as Parameters;
}

/** Models send null for what they mean to leave out, and numbers, booleans and lists as strings. */
function mendSlips(args: unknown, { properties, required }: Parameters): unknown {
  if (!isObject(args)) return args;
  return Object.fromEntries(
    Object.entries(args).flatMap(([key, value]) => {
      const type = properties[key]?.type;
      const quoted = typeof value === 'string' && type !== undefined && type !== 'string';
      const absent = (value === null || value === '') && !required?.includes(key);
      return absent ? [] : [[key, quoted ? unquote(value) : value]];
    }),
  );
}

function unquote(text: string): unknown {
  try {
    return JSON.parse(/^(true|false)$/i.test(text) ? text.toLowerCase() : text);
  } catch {
    return text;
  }
}
