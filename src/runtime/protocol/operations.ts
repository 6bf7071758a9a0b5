import * as z from 'zod';
import { BundleError, BundleSummary, Config, InstallSummary } from './bundles.ts';
import { Changes, ReviewResult, Selection, Sides } from './changes.ts';
import { AnyEvent, ApprovalAnswer, Cost, StoredEvent } from './events.ts';
import { ModelHealth, OfferedModel } from './models.ts';
import type { Signature } from './rpc.ts';
import { SessionSummary, Transcript } from './transcript.ts';

export const MAX_MESSAGE_LENGTH = 200_000;

/** Who may call: anyone, a tenant or the admin, the admin alone, or only the editor and the CLI. */
export type Access = 'public' | 'tenant' | 'admin' | 'local';

export interface Operation {
  access: Access;
  /** Method and path under `/v1`. `{t}` is the tenant; other names in braces are fields of the input. */
  route?: string;
  input: z.ZodObject;
  output: z.ZodType;
  /** What a streaming operation sends before it ends. */
  item?: z.ZodType;
}

const TENANT = '/tenants/{t}';
const SESSION = `${TENANT}/sessions/{session_id}`;

const Nothing = z.object({});
const InSession = z.object({ session_id: z.string() });
const InSelection = InSession.extend(Selection.shape);
const After = InSession.extend({ after: z.int().nonnegative().optional() });
const Limit = z.int().positive().optional();
/** The editor's settings as they would be, to try a model before it is stored. Other callers may not give them. */
const Trial = z.record(z.string(), z.string().optional()).optional();
const Usage = z.object({
  model_calls: z.number(),
  prompt_tokens: z.number(),
  completion_tokens: z.number(),
  cached_tokens: z.number(),
  cost_usd: Cost,
});

/** Everything that the runtime can be asked. Hosts, clients and handlers all derive from this table. */
export const OPERATIONS = {
  list_bundles: {
    access: 'public',
    route: 'GET /bundles',
    input: Nothing,
    output: z.object({ bundles: z.array(BundleSummary), errors: z.array(BundleError) }),
  },
  list_installs: {
    access: 'tenant',
    route: `GET ${TENANT}/installs`,
    input: Nothing,
    output: z.object({ installs: z.array(InstallSummary), errors: z.array(BundleError) }),
  },
  /** Readies a slug or a folder to be run: installs it if need be, and lays `config` over what it has. */
  prepare_bundle: {
    access: 'local',
    input: z.object({ bundle: z.string(), config: Config.optional() }),
    output: InstallSummary,
  },
  set_secret: {
    access: 'tenant',
    route: `PUT ${TENANT}/secrets/{name}`,
    input: z.object({
      name: z.string().regex(/^[A-Za-z_]\w{0,127}$/, 'use letters, digits and _'),
      value: z.string().min(1),
    }),
    output: Nothing,
  },

  list_models: {
    access: 'local',
    input: z.object({ settings: Trial }),
    output: z.object({ provider: z.string(), models: z.array(OfferedModel) }),
  },
  /** With `quick`, only the checks that spend no tokens. */
  model_health: {
    access: 'tenant',
    route: `GET ${TENANT}/model/health`,
    input: z.object({ settings: Trial, quick: z.boolean().optional() }),
    output: ModelHealth,
  },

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
  events: {
    access: 'tenant',
    route: `GET ${SESSION}/events`,
    input: After.extend({ limit: Limit }),
    output: z.object({ events: z.array(StoredEvent) }),
  },
  transcript: { access: 'tenant', route: `GET ${SESSION}/transcript`, input: InSession, output: Transcript },
  /** Replays the log after `after`, then follows it until aborted, or with `until_idle` until no run is active. */
  stream: {
    access: 'tenant',
    route: `GET ${SESSION}/stream`,
    input: After.extend({ until_idle: z.boolean().optional() }),
    item: z.array(AnyEvent),
    output: Nothing,
  },

  changes: { access: 'tenant', route: `GET ${SESSION}/changes`, input: InSession, output: Changes },
  sides: {
    access: 'tenant',
    route: `GET ${SESSION}/sides`,
    input: InSession.extend({ path: z.string() }),
    output: Sides,
  },
  /** Base64, since a patch carries the files' own bytes. */
  patch: {
    access: 'tenant',
    route: `GET ${SESSION}/patch`,
    input: InSession,
    output: z.object({ base64: z.string() }),
  },
  apply: { access: 'admin', route: `POST ${SESSION}/apply`, input: InSelection, output: ReviewResult },
  /** With `dry_run`, tells what would be rejected and who built on it. */
  reject: {
    access: 'tenant',
    route: `POST ${SESSION}/reject`,
    input: InSelection.extend({ dry_run: z.boolean().optional() }),
    output: ReviewResult,
  },
  /** Takes back the last accept, or with `include_rejects` the last decision of either kind. */
  undo: {
    access: 'admin',
    route: `POST ${SESSION}/undo`,
    input: InSession.extend({ include_rejects: z.boolean().optional() }),
    output: ReviewResult,
  },
  /** Accepts the user's own merge of a conflicted file, if the file still reads as `before` (of `sides`). */
  resolve_conflict: {
    access: 'local',
    input: InSession.extend({ path: z.string(), before: z.string().nullable(), text: z.string().nullable() }),
    output: ReviewResult,
  },

  usage: {
    access: 'tenant',
    route: `GET ${TENANT}/usage`,
    input: z.object({ since: z.number().optional() }),
    output: Usage.extend({
      by_bundle_model: z.array(Usage.extend({ bundle: z.string(), model: z.string() })),
    }),
  },
  audit: {
    access: 'tenant',
    route: `GET ${TENANT}/audit`,
    input: z.object({ limit: Limit, action: z.string().optional() }),
    output: z.object({ events: z.array(z.looseObject({ ts: z.number(), action: z.string() })) }),
  },
} satisfies Record<string, Operation>;

type Table = typeof OPERATIONS;
export type OperationName = keyof Table;

export type RuntimeApi = {
  [N in OperationName]: Signature<
    z.infer<Table[N]['input']>,
    z.infer<Table[N]['output']>,
    Table[N] extends { item: z.ZodType } ? z.infer<Table[N]['item']> : never
  >;
};
