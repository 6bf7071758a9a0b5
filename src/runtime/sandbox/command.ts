import type { Readable, Writable } from 'node:stream';
import type { Environment } from '../protocol/editor.ts';

/** A program to run, and what it may touch. All paths are absolute. */
export interface Command {
  argv: string[];
  /** The working folder. */
  dir: string;
  /** The writable folder that is `dir`, or holds it. */
  top: string;
  /** Holds the temporary and cache folders, which last from one command to the next. */
  scratch: string;
  /** The user's folder that `dir` stands in for. */
  folder: string | null;
  hidden: string[];
  /** Shown read-only, even inside `hidden`. No command may be able to replace these, or those in `writable`. */
  readable: string[];
  writable?: string[];
  /** Added to the allow-listed environment. */
  env?: Environment;
  network?: boolean;
  /** Gives the program a stdin, and keeps its stderr apart from its stdout. */
  interactive?: boolean;
}

export interface Child {
  stdin: Writable | null;
  stdout: Readable;
  stderr: Readable;
  /** The exit code, or null after `kill`. By then the process tree has ended. Both outputs must be read. */
  exited: Promise<number | null>;
  /** Ends the whole process tree. */
  kill: () => void;
}

/** What is really started for a command. */
export interface Launch {
  argv: string[];
  cwd: string;
  env: Environment;
}

/** The user's side of the sandbox. */
export interface Host {
  env: Environment;
  home: string;
  plntHome: string;
}

/** Wraps a command in one platform's sandbox. */
export type Confine = (command: Command) => Launch;
