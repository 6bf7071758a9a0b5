import * as z from 'zod';
import { ApprovalAnswer } from '../approvals.ts';
import { SessionSummary } from '../transcript.ts';
import { InSession, Limit, Nothing, type Operation, SESSION, TENANT } from './operation.ts';

export const MAX_MESSAGE_LENGTH = 200_000;

export const SESSION_OPERATIONS = {
  create_session: {
    access: 'tenant',
    route: `POST ${TENANT}/sessions`,
    input: z.object({
      bundle: z.string().nullish(),
      workspace: z.string().min(1).nullish(),
      user_id: z.string().max(200).nullish(),
    }),
    output: InSession,
  },
  /** Starts a session in which a scripted model works on a fresh copy of a demo project. */
  play_demo: { access: 'local', input: Nothing, output: InSession },
  list_sessions: {
    access: 'tenant',
    route: `GET ${TENANT}/sessions`,
    input: z.object({ limit: Limit, workspace: z.string().optional() }),
    output: z.object({ sessions: z.array(SessionSummary) }),
  },
  get_session: { access: 'tenant', route: `GET ${SESSION}`, input: InSession, output: SessionSummary },
  delete_session: { access: 'tenant', route: `DELETE ${SESSION}`, input: InSession, output: Nothing },
  send_message: {
    access: 'tenant',
    route: `POST ${SESSION}/messages`,
    input: InSession.extend({
      text: z
        .string()
        .max(MAX_MESSAGE_LENGTH, `a message may have at most ${MAX_MESSAGE_LENGTH} characters`)
        .regex(/\S/, 'the message is empty'),
      /** Gives this one message to an install, `slug` or `slug@version`, with no planning call. */
      bundle: z.string().optional(),
    }),
    /** `seq` is that of the run's first event. */
    output: z.object({ run_id: z.string(), seq: z.number() }),
  },
  kill: {
    access: 'tenant',
    route: `POST ${SESSION}/kill`,
    input: InSession,
    output: z.object({ killed: z.boolean() }),
  },
  answer_approval: {
    access: 'local',
    input: InSession.extend({ approval_id: z.string(), answer: ApprovalAnswer }),
    output: Nothing,
  },
  /** Withdraws every "allow this command here from now on". */
  forget_approvals: { access: 'local', input: Nothing, output: z.object({ forgotten: z.number() }) },
} satisfies Record<string, Operation>;
