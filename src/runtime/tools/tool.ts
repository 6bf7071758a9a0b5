import type { FileChange } from '../protocol/changes.ts';
import type { ApprovalRequest } from '../protocol/approvals.ts';
import type { Waiting } from '../workspace/private-copy.ts';

export type { Waiting };

/** What the agent's loop gives to one tool call. */
export interface CallContext {
  signal: AbortSignal;
  waiting: Waiting;
  /** How long a command may take from now, and still leave its agent time to answer. */
  spareSeconds?: () => number;
  /** The longest output, in characters, that the model has room for. */
  outputLimit: number;
  /** Live output of a command. */
  onOutput: (text: string) => void;
  /** Resolves if the user allows it. Else it throws a `PlntError` that tells the model why not. */
  approve: (request: ApprovalRequest) => Promise<void>;
}

export interface ToolResult {
  ok: boolean;
  /** What the model sees. */
  output: string;
  read: string[];
  changed: FileChange[];
}

/** A tool that is bound to one agent and its workspace. */
export interface Tool {
  name: string;
  description: string;
  /** JSON Schema. */
  parameters: Record<string, unknown>;
  /** Read-only calls of one reply run concurrently, and stay in read-only mode. */
  read_only: boolean;
  /** Validates `args` and bounds the output. It never throws: a failure is a result that the model sees. */
  run: (args: unknown, context: CallContext) => Promise<ToolResult>;
}
