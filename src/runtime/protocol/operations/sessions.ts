import * as z from 'zod';
import { SessionSummary } from '../transcript.ts';
import { InSession, Limit, Nothing, type Operation, SESSION, TENANT } from './operation.ts';

export const SESSION_OPERATIONS = {
  create_session: {
    access: 'tenant',
    route: `POST ${TENANT}/sessions`,
    status: 201,
    input: z.object({
      bundle: z.string().nullish(),
      workspace: z
        .string()
        .min(1)
        .max(4096)
        .regex(/^[^\0]*$/, 'a path cannot hold a NUL')
        .nullish(),
      user_id: z.string().max(200).nullish(),
    }),
    output: InSession,
  },
  /** Starts a session in which a scripted model works on a fresh copy of a demo project. */
  play_demo: { access: 'local', input: Nothing, output: InSession },
  list_sessions: {
    access: 'tenant',
    route: `GET ${TENANT}/sessions`,
    input: z.object({
      limit: Limit,
      workspace: z.string().optional(),
      /** Words that must all be in the title, the messages or the replies. */
      query: z.string().max(500).optional(),
    }),
    output: z.object({ sessions: z.array(SessionSummary) }),
  },
  get_session: { access: 'tenant', route: `GET ${SESSION}`, input: InSession, output: SessionSummary },
  delete_session: { access: 'tenant', route: `DELETE ${SESSION}`, input: InSession, output: Nothing },
  rename_session: {
    access: 'tenant',
    route: `PATCH ${SESSION}`,
    input: InSession.extend({ title: z.string().regex(/\S/, 'the title is empty') }),
    output: SessionSummary,
  },
} satisfies Record<string, Operation>;
