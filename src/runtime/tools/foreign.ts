/** Tools that others wrote. They bring a JSON Schema of their own, and check their own arguments. */
import { PlntError } from '../protocol/errors.ts';
import { isObject, isTooDeep, TOO_DEEP } from '../protocol/json.ts';
import { guarded, type Report } from './define.ts';
import type { Redact } from './redact.ts';
import type { CallContext, Tool } from './tool.ts';

type Schema = Record<string, unknown>;

export interface ForeignDefinition extends Omit<Tool, 'run'> {
  redact: Redact;
  run: (args: Schema, context: CallContext) => Promise<Report>;
}

export function foreignTool({
  name,
  description,
  parameters,
  read_only,
  redact,
  run,
}: ForeignDefinition): Tool {
  if (isTooDeep(parameters)) throw new PlntError('invalid', `The schema of the tool ${name} is ${TOO_DEEP}.`);
  async function attempt(args: unknown, context: CallContext): Promise<Report> {
    if (!isObject(args)) throw new PlntError('invalid', 'The arguments must be a JSON object.');
    return run(args, context);
  }
  return {
    name,
    description: redact(description),
    parameters: portable(parameters, redact),
    read_only,
    run: guarded(attempt, redact),
  };
}

const COMBINERS = ['allOf', 'anyOf', 'oneOf'];
const NOT_AT_TOP = [...COMBINERS, 'not', 'enum', 'if', 'then', 'else', '$schema', '$id'];
const MAPS = ['properties', 'patternProperties', '$defs', 'definitions'];
const DATA = ['default', 'const', 'enum', 'examples'];

/**
 * A schema that every provider takes: one that it refuses would fail all of the agent's requests. The top is a
 * plain object, and what older drafts spell differently is respelt. It may allow more than the tool does.
 */
export function portable(schema: Schema, redact: Redact = (text) => text): Schema {
  function mend(node: unknown, isData = false): unknown {
    if (typeof node === 'string') return redact(node);
    if (Array.isArray(node)) return node.map((item) => mend(item, isData));
    if (!isObject(node)) return node;
    const mapped = (map: Schema, each: (value: unknown, key: string) => unknown): Schema =>
      Object.fromEntries(Object.entries(map).map(([key, value]) => [key, each(value, key)]));
    if (isData) return mapped(node, (value) => mend(value, true));
    const mended = mapped(node, (value, key) =>
      MAPS.includes(key) && isObject(value)
        ? mapped(value, (item) => mend(item))
        : mend(value, DATA.includes(key)),
    );
    if (Array.isArray(mended.items)) mended.items = mended.items.length ? { anyOf: mended.items } : {};
    if ([mended.type].flat().includes('array')) mended.items ??= {};
    for (const key of ['required', 'exclusiveMinimum', 'exclusiveMaximum']) {
      if (typeof mended[key] === 'boolean') delete mended[key];
    }
    return mended;
  }
  const top = mend(schema) as Schema;
  const parts = [...COMBINERS.flatMap((key) => top[key] ?? []), top].filter(isObject);
  const properties = Object.fromEntries(parts.flatMap((part) => Object.entries(part.properties ?? {})));
  const kept = Object.entries(top).filter(([key]) => !NOT_AT_TOP.includes(key));
  return { ...Object.fromEntries(kept), type: 'object', properties };
}
