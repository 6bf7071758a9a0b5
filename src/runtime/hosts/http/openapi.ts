import * as z from 'zod';
import { API_PREFIX, type Route, STATUS_OF } from '../../protocol/routes.ts';
import { fieldsOf, jsonSchemaOf, LAST_EVENT_ID } from './input.ts';

const WHO = {
  public: 'Needs no token.',
  tenant: "Needs the tenant's key or the admin token.",
  admin: 'Needs the admin token.',
  visitor: "Needs the playground session's token.",
  local: '',
};

const ErrorBody = z.object({
  detail: z.string().describe('The cause, and then the fix where there is one.'),
  code: z.enum(Object.keys(STATUS_OF)),
  hint: z.string().optional().describe('The fix alone.'),
});

const json = (schema: unknown): object => ({ 'application/json': { schema } });

function contentOf({ status, item, bytes, output }: Route): object | undefined {
  if (status === 204) return undefined;
  if (item) return { 'text/event-stream': {} };
  return bytes ? { [bytes]: { schema: { type: 'string' } } } : json(jsonSchemaOf(output));
}

function describeRoute(route: Route): object {
  const { name, access, params, hasBody, status, item } = route;
  const fields = fieldsOf(route);
  const inQuery = hasBody ? [] : Object.entries(fields.properties ?? {});
  const error = { $ref: '#/components/responses/Error' };
  return {
    operationId: name,
    summary: name.replaceAll('_', ' '),
    description: WHO[access],
    security: access === 'public' ? [] : [{ bearer: [] }],
    parameters: [
      ...params.map((param) => ({
        name: param,
        in: 'path',
        required: true,
        schema: { type: 'string', minLength: 1, ...jsonSchemaOf(route.input).properties?.[param] },
      })),
      ...inQuery.map(([param, schema]) => ({
        name: param,
        in: 'query',
        required: fields.required?.includes(param) ?? false,
        schema,
      })),
      ...(item
        ? [{ name: 'Last-Event-ID', in: 'header', schema: { type: 'string', pattern: LAST_EVENT_ID.source } }]
        : []),
    ],
    requestBody: hasBody
      ? {
          required: Boolean(fields.required?.length),
          content: json({ ...fields, additionalProperties: false }),
        }
      : undefined,
    responses: {
      [status]: {
        description: item
          ? 'Server-sent events: `id` is the seq, `event` the kind and `data` the event.'
          : 'Done.',
        content: contentOf(route),
      },
      '4XX': error,
      503: error,
    },
  };
}

export function openApiDocument(routes: readonly Route[], version: string): object {
  const paths: Record<string, Record<string, object>> = {};
  for (const route of routes)
    (paths[API_PREFIX + route.path] ??= {})[route.method.toLowerCase()] = describeRoute(route);
  return {
    openapi: '3.1.0',
    info: { title: 'plnt', version },
    paths,
    components: {
      securitySchemes: { bearer: { type: 'http', scheme: 'bearer' } },
      responses: { Error: { description: 'It failed.', content: json(jsonSchemaOf(ErrorBody)) } },
    },
  };
}
