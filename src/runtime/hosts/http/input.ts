import type { IncomingMessage } from 'node:http';
import * as z from 'zod';
import { messageOf, PlntError } from '../../protocol/errors.ts';
import { isObject, isTooDeep, TOO_DEEP } from '../../protocol/json.ts';
import type { Route } from '../../protocol/routes.ts';

const MB = 1024 * 1024;

export interface Schema {
  type?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  [keyword: string]: unknown;
}

const schemas = new WeakMap<Route, Schema>();

/**
 * As an input, which rules out no field that a later version adds to a response. Not every language reads `\0`
 * in a pattern, so it is given as `\x00`.
 */
export function jsonSchemaOf(schema: z.ZodType): Schema {
  const converted = z.toJSONSchema(schema, {
    io: 'input',
    override: ({ jsonSchema }) => void (jsonSchema.pattern &&= jsonSchema.pattern.replaceAll('\\0', '\\x00')),
  });
  return { ...converted, $schema: undefined } as Schema;
}

/** The part of a route's input that is not in its path. A query holds only plain values. */
export function fieldsOf(route: Route): Schema {
  let schema = schemas.get(route);
  if (schema) return schema;
  const whole = jsonSchemaOf(route.input);
  const kept = Object.entries(whole.properties ?? {}).filter(
    ([name, { type }]) => !route.params.includes(name) && (route.hasBody || type !== 'object'),
  );
  const required = whole.required?.filter((name) => !route.params.includes(name));
  schema = { ...whole, properties: Object.fromEntries(kept), required };
  schemas.set(route, schema);
  return schema;
}

export function readQuery(route: Route, query: Record<string, string[]>): Record<string, unknown> {
  const entries = Object.entries(fieldsOf(route).properties ?? {}).flatMap(([name, { type }]) => {
    const [text, ...more] = query[name] ?? [];
    if (more.length) throw new PlntError('invalid', `${name}: it is given more than once.`);
    return text === undefined ? [] : [[name, valueOf(text, type)] as const];
  });
  return Object.fromEntries(entries);
}

/** An empty one means that the reader has had no event yet. */
export const LAST_EVENT_ID = /^[0-9]{0,15}$/;

export function readLastEventId({ headers }: IncomingMessage): number | undefined {
  const text = String(headers['last-event-id'] ?? '');
  if (!LAST_EVENT_ID.test(text)) throw new PlntError('invalid', "Last-Event-ID: give an event's seq.");
  return text ? Number(text) : undefined;
}

/** A text that is not of the type stays text, and the schema then names the field. */
function valueOf(text: string, type: string | undefined): unknown {
  if (type === 'boolean') return /^(1|true)$/i.test(text) ? true : /^(0|false)$/i.test(text) ? false : text;
  return (type === 'number' || type === 'integer') && /^-?\d+(\.\d+)?(e[+-]?\d+)?$/i.test(text)
    ? Number(text)
    : text;
}

/** The body as a JSON object, whatever its stated type: `curl -d` calls it a form. */
export async function readBody(route: Route, request: IncomingMessage): Promise<Record<string, unknown>> {
  // Only a message can carry images.
  const limit = route.name === 'send_message' ? 16 * MB : MB;
  const tooLarge = (): PlntError =>
    new PlntError('too_large', `The request's body is larger than ${limit / MB} MB.`);
  if (Number(request.headers['content-length']) > limit) throw tooLarge();
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((size += chunk.length) > limit) throw tooLarge();
    chunks.push(chunk);
  }
  let body: unknown;
  try {
    body = size ? JSON.parse(new TextDecoder('utf-8', { fatal: true }).decode(Buffer.concat(chunks))) : {};
  } catch (error) {
    throw new PlntError('invalid', `The request's body is not JSON: ${messageOf(error)}.`);
  }
  if (!isObject(body)) {
    throw new PlntError('invalid', "The request's body must be a JSON object.");
  }
  if (isTooDeep(body)) throw new PlntError('invalid', `The request's body is ${TOO_DEEP}.`);
  // A misspelt `paths` must not turn into "apply everything".
  const known = Object.keys(fieldsOf(route).properties ?? {});
  const unknown = Object.keys(body).find((name) => !known.includes(name));
  if (unknown !== undefined) {
    throw new PlntError(
      'invalid',
      `${unknown}: there is no such field.`,
      `The fields are: ${known.join(', ') || 'none'}.`,
    );
  }
  return body;
}
