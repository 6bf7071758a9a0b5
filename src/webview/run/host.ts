import { createContext } from 'preact';
import { useContext } from 'preact/hooks';
import type { RuntimeApi } from '../../runtime/protocol/operations.ts';
import type { Client } from '../../runtime/protocol/rpc.ts';
import type { ApprovalAnswer } from '../../runtime/protocol/approvals.ts';

export type RunClient = Client<Pick<RuntimeApi, 'transcript' | 'stream' | 'events'>>;

/** What the page around the run view can do. The view offers only what it is given. */
export interface HostActions {
  /** Lines count from 1. */
  openFile?: (path: string, line?: number) => void;
  /** Without it, a link opens in a new tab. */
  openLink?: (url: string) => void;
  /** Without it, the browser's clipboard is used. */
  copyText?: (text: string) => Promise<unknown>;
  answerApproval?: (approval_id: string, answer: ApprovalAnswer) => Promise<unknown>;
  /** Runs the proposed plan with these of its agents. Turning it down needs `stop`. */
  answerPlan?: (agents: RuntimeApi['answer_plan']['input']['agents']) => Promise<unknown>;
  /** Stops one agent, or with none the run. */
  stop?: (agent_id?: string) => Promise<unknown>;
  /** Runs one agent of the last turn again with those that depend on it, or with none the whole turn. */
  retry?: (agent_id?: string) => Promise<unknown>;
  /** Takes a turn and all later ones back. The view has asked the user already. */
  rewind?: (run_id: string) => Promise<unknown>;
  /** How this host's user gets a file that was left out into the private copy. */
  includeHint?: string;
}

export const HostContext = createContext<HostActions>({});

export function useHost(): HostActions {
  return useContext(HostContext);
}
