import type { FileChange } from '../protocol/changes.ts';

/** How a file that is left out gets into the copy. */
export const INCLUDE_HINT =
  'If it is needed, the user can include it with the setting plnt.workspace.include or with PLNT_WORKSPACE_INCLUDE.';

/** Time spent on the promise does not count against the agent's budget. */
export type Waiting = <T>(promise: Promise<T>) => Promise<T>;

export interface Writer {
  /** The agent that changes are attributed to. */
  agent: string;
  signal: AbortSignal;
  /** Wraps the wait for the write lock and for the copy to be filled. */
  waiting: Waiting;
}

/** Where a command runs, and what it needs to see. All paths are absolute. */
export interface CommandPlace {
  /** The copy of the user's folder, where a command starts. */
  dir: string;
  /** What a command may write: `dir`, or for a subfolder of a repository the folder above it that holds `.git`. */
  top: string;
  /** The real path of the user's folder, which `dir` stands in for. */
  folder: string | null;
  /** A writable folder for temporary files and caches, outside the copy. */
  scratch: string;
  /** The user's folder, and whatever else the copy stands in for. A command must not see these. */
  hidden: string[];
  /** Folders that the copy borrows from, such as git's objects. They may lie inside `hidden`. */
  readable: string[];
  /** `.env` and key files that the user has and the copy lacks, which may be why a command fails. Bounded. */
  secretsLeftOut: string[];
}

/** One place where ripgrep must look, so that all places together show the workspace as agents see it. */
export interface SearchScope {
  cwd: string;
  /** Relative to `cwd`, as are the hits' paths to the workspace. */
  paths: string[];
  /** ripgrep's flags for which files to visit. */
  flags: string[];
  /** False for a hit that must be dropped: a file that is left out, or that another scope covers. */
  shows: (path: string) => boolean;
}

export interface Listing {
  /** Sorted, and relative to the workspace. A folder ends in `/`. */
  entries: string[];
  truncated: boolean;
}

/**
 * A session's workspace as its agents see it. Paths are given as a model wrote them. One that leads outside,
 * into `.git` or to a file that is left out gets a `PlntError` whose hint says what to do.
 */
export interface PrivateCopy {
  list: (path: string, depth: number, limit: number) => Promise<Listing>;
  /** `path` in the result is the file's own: relative, with `/`, after links. Bytes are null when it is absent. */
  read: (path: string) => Promise<{ path: string; bytes: Buffer | null }>;
  searchScopes: (root: string) => Promise<SearchScope[]>;
  /**
   * Under the write lock, replaces a file with what `change` makes of it, and records the change.
   * Null when the bytes stay the same. If `change` throws, nothing is written.
   */
  update: (
    path: string,
    writer: Writer,
    change: (file: { path: string; bytes: Buffer | null }) => Buffer,
  ) => Promise<FileChange | null>;
  /**
   * Fills the copy, runs a command under the write lock, and records what it changed, even if it throws.
   * `notes` tell the agent of files that could not be recorded.
   */
  command: <T>(
    writer: Writer,
    run: (place: CommandPlace) => Promise<T>,
  ) => Promise<{ result: T; changed: FileChange[]; notes: string[] }>;
  /** Rewrites the copy's own location in a command's output, so that paths read as relative to the workspace. */
  relativize: (output: string) => string;
}
