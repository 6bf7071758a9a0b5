export type DecisionAction = 'accept' | 'reject';

export interface StoredDecision {
  id: number;
  action: DecisionAction;
}

/** A file's data as it was before `agent` made a run's first edit to it. */
export interface Checkpoint {
  run: string;
  agent: string;
  path: string;
  data: string;
}

/** One session's changes, shared between processes. What `data` holds is the workspace layer's business. */
export interface ChangeStore {
  /** Runs `work` with every other writer shut out. Calls may nest. */
  transaction: <T>(work: () => T) => T;

  file: (path: string) => string | undefined;
  /** In the order of their paths. */
  pendingFiles: () => { path: string; data: string }[];
  /** A file that is no longer pending is kept until `forgetSettled`, to tell the copy what it must hold. */
  putFile: (path: string, data: string, pending: boolean) => void;
  /** Notes that the private copy no longer holds what it should at this path. */
  addNotice: (path: string) => void;
  notices: (after: number) => { seq: number; path: string }[];
  /** Drops the notices, and the files that are no longer pending. */
  forgetSettled: () => void;

  /** Does nothing if that run has one for the path. */
  addCheckpoint: (checkpoint: Checkpoint) => void;
  /** Oldest first. */
  checkpoints: (runs: readonly string[]) => Checkpoint[];
  forgetCheckpoints: (path: string) => void;

  addDecision: (action: DecisionAction, data: string) => void;
  lastDecision: (includeRejects: boolean) => StoredDecision | undefined;
  decision: (id: number) => string;
  /** Null removes the decision. */
  replaceDecision: (id: number, data: string | null) => void;

  /** The writes to the user's folder that are under way. */
  journal: () => string | undefined;
  setJournal: (data: string | null) => void;
}
