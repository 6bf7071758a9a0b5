import * as z from 'zod';
import { ApprovalAnswer } from '../approvals.ts';
import { MAX_ATTACHMENTS } from '../attachment-facts.ts';
import { Attachment } from '../attachments.ts';
import { DecidedFile } from '../changes.ts';
import { InSession, Nothing, type Operation, SESSION } from './operation.ts';

export const MAX_MESSAGE_LENGTH = 200_000;

const Text = z
  .string()
  .max(MAX_MESSAGE_LENGTH, `a message may have at most ${MAX_MESSAGE_LENGTH} characters`)
  .regex(/\S/, 'the message is empty');

/** `seq` is that of the run's first event. */
const Started = z.object({ run_id: z.string(), seq: z.number() });

/** Starting, guiding and ending runs. */
export const CONTROL_OPERATIONS = {
  send_message: {
    access: 'tenant',
    route: `POST ${SESSION}/messages`,
    status: 202,
    input: InSession.extend({
      /** If it starts with `/slug` of an install, that one takes the message. */
      text: Text,
      /** Gives this one message to an install, `slug` or `slug@version`, with no planning call. */
      bundle: z.string().optional(),
      attachments: z.array(Attachment).max(MAX_ATTACHMENTS).optional(),
      /** No agent starts until `answer_plan`. */
      approve_plan: z.boolean().optional(),
    }),
    output: Started,
  },
  /** Runs the proposed plan with these of its agents, each with the intent given here. To turn it down, `kill`. */
  answer_plan: {
    access: 'tenant',
    route: `POST ${SESSION}/plan`,
    input: InSession.extend({
      agents: z
        .array(z.object({ id: z.string(), intent: Text }))
        .min(1, 'keep at least one agent, or stop the run'),
    }),
    output: Nothing,
  },
  /** Says something to a running agent, which reads it before its next model call. */
  steer: {
    access: 'tenant',
    route: `POST ${SESSION}/steer`,
    input: InSession.extend({ agent_id: z.string(), text: Text }),
    output: Nothing,
  },
  /** Stops the run, or with `agent_id` that one agent while the others go on. */
  kill: {
    access: 'tenant',
    route: `POST ${SESSION}/kill`,
    input: InSession.extend({ agent_id: z.string().optional() }),
    output: z.object({ killed: z.boolean() }),
  },
  /**
   * A new run for the last turn's request. With `agent_id`, only that agent and those that depend on it run
   * again, and the others' answers stand.
   */
  retry: {
    access: 'tenant',
    route: `POST ${SESSION}/retry`,
    status: 202,
    input: InSession.extend({ agent_id: z.string().optional(), approve_plan: z.boolean().optional() }),
    output: Started,
  },
  /** Takes a turn and all later ones out of the session, and rejects what is pending of their changes. */
  rewind: {
    access: 'tenant',
    route: `POST ${SESSION}/rewind`,
    input: InSession.extend({ run_id: z.string() }),
    /** The turn's message, to edit and send again. */
    output: z.object({ text: z.string(), attachments: z.array(Attachment), files: z.array(DecidedFile) }),
  },
  answer_approval: {
    access: 'local',
    input: InSession.extend({ approval_id: z.string(), answer: ApprovalAnswer }),
    output: Nothing,
  },
  /** Withdraws every "allow this command here from now on". */
  forget_approvals: { access: 'local', input: Nothing, output: z.object({ forgotten: z.number() }) },
} satisfies Record<string, Operation>;
