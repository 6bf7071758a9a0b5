import type { RuntimeApi } from '../../runtime/protocol/operations.ts';
import type { Client } from '../../runtime/protocol/rpc.ts';
import type { HostActions } from './host.ts';

export type ControlClient = Client<Pick<RuntimeApi, 'answer_plan' | 'kill' | 'retry' | 'rewind'>>;

interface Options {
  /** Gets the message that was taken back, to put into the message box. Its text is empty for a retry. */
  onRewound?: (message: RuntimeApi['rewind']['output']) => void;
  /** Whether a turn that is tried again shows its new plan first. */
  approvePlan?: () => boolean;
}

/** The actions that guide a session's runs, for any host that can call the runtime. */
export function controlActions(
  client: ControlClient,
  session_id: string,
  { onRewound, approvePlan }: Options = {},
): Required<Pick<HostActions, 'answerPlan' | 'stop' | 'retry' | 'rewind'>> {
  return {
    answerPlan: (agents) => client('answer_plan', { session_id, agents }),
    stop: (agent_id) => client('kill', { session_id, agent_id }),
    retry: (agent_id) => client('retry', { session_id, agent_id, approve_plan: approvePlan?.() }),
    rewind: async (run_id) => {
      const message = await client('rewind', { session_id, run_id });
      onRewound?.(message);
    },
  };
}
