/**
 * What plnt and a tool host say, as one line of JSON each. plnt sends a `Start` and then one `Call` at a time,
 * and each gets one `Reply`. A reply's line begins with `MARK`: any other line is something that a tool printed.
 */
export const MARK = '\x1eplnt ';

export interface Start {
  /** The bundle's folder, and its tool files in there. */
  root: string;
  files: string[];
  context: {
    tenant_id: string;
    session_id: string;
    bundle: string;
    config: Record<string, unknown>;
    data_dir: string;
    workdir: string;
    secrets: Record<string, string>;
  };
}

export interface Call {
  name: string;
  args: Record<string, unknown>;
}

export interface Described {
  name: string;
  description: string;
  parameters: Record<string, unknown>;
  /** Seconds. */
  timeout?: number | null;
}

export interface Reply {
  tools?: Described[];
  /** The result, as JSON. */
  output?: string;
  error?: string;
}
