import * as z from 'zod';

/** What one tool call did to one file of the private copy. */
export const FileChange = z.object({ path: z.string(), op: z.enum(['created', 'modified', 'deleted']) });
export type FileChange = z.infer<typeof FileChange>;

/** Lines counted from 0, `end` excluded. An empty range stands before line `start`. */
export const LineRange = z.object({ start: z.number(), end: z.number() });
export type LineRange = z.infer<typeof LineRange>;

export const Hunk = z.object({
  /** Unique in the session. It stays the same while other hunks are accepted or rejected. */
  id: z.string(),
  agents: z.array(z.string()),
  added: z.number(),
  removed: z.number(),
});
export type Hunk = z.infer<typeof Hunk>;

export const ChangedFile = z.object({
  path: z.string(),
  status: z.enum(['added', 'modified', 'deleted', 'renamed']),
  /** The old path of a renamed file. */
  from: z.string().optional(),
  /** Anything but `text` is reviewed as one hunk. */
  kind: z.enum(['text', 'binary', 'link']),
  /** Present when the change alters the file's mode, in git's notation. */
  mode: z.object({ before: z.string(), after: z.string() }).optional(),
  /** The user's current text clashes with the proposal. */
  conflict: z.boolean(),
  agents: z.array(z.string()),
  hunks: z.array(Hunk),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

export const Changes = z.object({
  files: z.array(ChangedFile),
  /** The decision that `undo` would take back with `include_rejects`. */
  undo: z.enum(['accept', 'reject']).nullable(),
});
export type Changes = z.infer<typeof Changes>;

/** Both sides of one file's diff. Text has no BOM; a binary file or link is a line that describes it. */
export const Sides = z.object({
  file: ChangedFile,
  /** What the user has now, an unsaved buffer included. Null when there is no such file. */
  before: z.string().nullable(),
  /** What the user would have after accepting. In a conflict, the agents' text wins where the two clash. */
  after: z.string().nullable(),
  /** The agents' own result, without what the user has edited since. */
  proposal: z.string().nullable(),
  places: z.array(z.object({ id: z.string(), before: LineRange, after: LineRange, conflict: z.boolean() })),
});
export type Sides = z.infer<typeof Sides>;

/** Narrows a decision. Each field that is given must match; with none, everything pending is meant. */
export const Selection = z.object({
  /** Files or folders. */
  paths: z.array(z.string()).optional(),
  hunks: z.array(z.string()).optional(),
  agent: z.string().optional(),
});
export type Selection = z.infer<typeof Selection>;

export const DecidedFile = z.object({
  path: z.string(),
  hunks: z.number(),
  agents: z.array(z.string()),
  /** On a reject: the first lines of each of the first hunks, as in a diff. */
  excerpts: z.array(z.string()).optional(),
});
export type DecidedFile = z.infer<typeof DecidedFile>;

export const ReviewAction = z.enum(['accept', 'reject', 'undo_accept', 'undo_reject']);
export type ReviewAction = z.infer<typeof ReviewAction>;

export const ReviewResult = z.object({
  action: ReviewAction,
  files: z.array(DecidedFile),
  /** Files that were left untouched, each with the cause. */
  conflicts: z.array(z.object({ path: z.string(), reason: z.string() })),
  /** On rejecting one agent's work: the other agents that changed or relied on it. */
  built_on_by: z.array(z.string()),
});
export type ReviewResult = z.infer<typeof ReviewResult>;

export const LeftOut = z.object({ path: z.string(), reason: z.string() });
export type LeftOut = z.infer<typeof LeftOut>;
