import * as z from 'zod';
import { Transcript } from '../transcript.ts';
import { CONTROL_OPERATIONS } from './control.ts';
import { type ApiOf, InSession, Nothing, type Operation } from './operation.ts';
import { RECORD_OPERATIONS } from './records.ts';

export const PLAYGROUND_LIMITS = {
  message_length: 500,
  /** For one address, in each `window_seconds`. */
  sessions: 10,
  messages: 30,
  window_seconds: 600,
  /** For all visitors together. */
  tokens_per_day: 2_000_000,
  session_seconds: 86_400,
};

const PLAYGROUND_SESSION = '/playground/sessions/{session_id}';
const { send_message } = CONTROL_OPERATIONS;

/** What only an HTTP server answers. */
export const SERVER_OPERATIONS = {
  health: {
    access: 'public',
    route: 'GET /health',
    input: Nothing,
    output: z.object({ ok: z.boolean(), version: z.string(), dev: z.boolean() }),
  },
  whoami: {
    access: 'tenant',
    route: 'GET /whoami',
    input: Nothing,
    output: z.object({ role: z.enum(['admin', 'tenant']), tenant_id: z.string().optional() }),
  },
} satisfies Record<string, Operation>;

/** Served with `--playground`. A `visitor` is whoever holds the session's token. */
export const PLAYGROUND_OPERATIONS = {
  playground: {
    access: 'public',
    route: 'GET /playground',
    input: Nothing,
    output: z.object({
      workspaces: z.array(z.string()),
      agents: z.array(z.object({ name: z.string(), description: z.string() })),
      limits: z.record(z.string(), z.number()),
    }),
  },
  playground_create_session: {
    access: 'public',
    route: 'POST /playground/sessions',
    status: 201,
    input: z.object({ workspace: z.string().max(100).optional() }),
    output: InSession.extend({ token: z.string() }),
  },
  playground_send_message: {
    ...send_message,
    access: 'visitor',
    route: `POST ${PLAYGROUND_SESSION}/messages`,
    input: InSession.extend({
      text: z
        .string()
        .max(
          PLAYGROUND_LIMITS.message_length,
          `the playground takes at most ${PLAYGROUND_LIMITS.message_length} characters`,
        )
        .regex(/\S/, 'the message is empty'),
    }),
  },
  playground_stream: {
    ...RECORD_OPERATIONS.stream,
    access: 'visitor',
    route: `GET ${PLAYGROUND_SESSION}/stream`,
  },
  playground_events: {
    ...RECORD_OPERATIONS.events,
    access: 'visitor',
    route: `GET ${PLAYGROUND_SESSION}/events`,
  },
  playground_transcript: {
    access: 'visitor',
    route: `GET ${PLAYGROUND_SESSION}/transcript`,
    input: InSession,
    output: Transcript,
  },
  playground_kill: {
    ...CONTROL_OPERATIONS.kill,
    access: 'visitor',
    route: `POST ${PLAYGROUND_SESSION}/kill`,
  },
} satisfies Record<string, Operation>;

export type ServerApi = ApiOf<typeof SERVER_OPERATIONS>;
export type PlaygroundApi = ApiOf<typeof PLAYGROUND_OPERATIONS>;
