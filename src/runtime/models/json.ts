import { isObject } from '../protocol/json.ts';
import type { JsonSchema, ModelRequest } from './model.ts';

/** Undefined for text that is not JSON. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A schema and every schema inside it. */
export function subschemas(schema: unknown): JsonSchema[] {
  if (!isObject(schema)) return [];
  const { properties, $defs, items, anyOf, oneOf, allOf } = schema;
  const named = [properties, $defs].filter(isObject).flatMap((group) => Object.values(group));
  return [schema, ...[named, items, anyOf, oneOf, allOf].flat().flatMap(subschemas)];
}

export function describesObject({ type }: JsonSchema): boolean {
  return [type].flat().includes('object');
}

/** The system prompt with the reply's schema spelled out, for a server that doesn't show it to the model. */
export function systemWithSchema({ system, output_schema }: ModelRequest): string {
  if (!output_schema) return system;
  return `${system}\n\nYour final answer must be JSON alone, with no code fence, and valid against this schema:\n${JSON.stringify(output_schema)}`;
}
