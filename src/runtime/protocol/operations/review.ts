import * as z from 'zod';
import { Changes, ReviewResult, Selection, Sides } from '../changes.ts';
import { Check, CheckProgress } from '../checks.ts';
import { InSession, type Operation, SESSION } from './operation.ts';

const InSelection = InSession.extend(Selection.shape);

export const REVIEW_OPERATIONS = {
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
    bytes: 'text/x-diff',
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
  /** Runs the project's tests on what accepting everything would give. Cancelling the call stops them. */
  check: {
    access: 'tenant',
    route: `POST ${SESSION}/check`,
    input: InSession.extend({
      /** A shell line. */
      command: z
        .string()
        .max(10_000)
        .regex(/^[^\0]*$/, 'a command cannot hold a NUL')
        .optional(),
      /** In seconds. */
      timeout: z.number().positive().max(3600).optional(),
      network: z.boolean().optional(),
    }),
    item: CheckProgress,
    output: Check,
  },
  /** The last check that ran to its end, and whether it still holds. */
  last_check: {
    access: 'tenant',
    route: `GET ${SESSION}/check`,
    input: InSession,
    output: z.object({ check: Check.nullable() }),
  },
} satisfies Record<string, Operation>;
