import { planRetry } from '../../parent/retry.ts';
import { PlntError } from '../../protocol/errors.ts';
import { lastRequest } from '../../protocol/standing.ts';
import { busyError, type StoredSession } from '../../store/sessions.ts';
import { attachmentsOf, sendMessage } from '../send-message.ts';
import type { Tenant } from '../tenant.ts';
import type { TenantHandlers } from './handler.ts';
import { reviewOf } from './review.ts';

/** A session that can take a message now. */
function idleSession({ store, runs }: Tenant, session_id: string): StoredSession {
  const session = store.sessions.get(session_id);
  if (session.scripted) {
    const hint = 'Connect a model and start a new session.';
    throw new PlntError('conflict', 'This session is the scripted demo, which takes no messages.', hint);
  }
  if (runs.isRunning(session_id)) throw busyError();
  return session;
}

export const controlHandlers = {
  async send_message(tenant, { session_id, ...message }, { caller }) {
    const session = idleSession(tenant, session_id);
    return sendMessage(tenant, session, await tenant.host.settings(), { ...message, caller });
  },

  answer_plan({ runs }, { session_id, agents }) {
    runs.controlsOf(session_id).answerPlan(agents);
    return {};
  },

  steer({ runs }, { session_id, agent_id, text }) {
    runs.controlsOf(session_id).steer(agent_id, text);
    return {};
  },

  kill({ store, runs }, { session_id, agent_id }) {
    store.sessions.get(session_id);
    if (agent_id === undefined) return { killed: runs.kill(session_id) };
    return { killed: runs.isRunning(session_id) && runs.controlsOf(session_id).stopAgent(agent_id) };
  },

  async retry(tenant, { session_id, agent_id, approve_plan }, { caller }) {
    const settings = await tenant.host.settings();
    const session = idleSession(tenant, session_id);
    const attempts = lastRequest(tenant.hub.transcript(session_id).turns);
    const [turn] = attempts;
    if (!turn) throw new PlntError('conflict', 'This session has no message to try again.');
    const { run_id, user, bundle } = turn;
    const message = {
      text: user.text,
      attachments: attachmentsOf(tenant, session_id, run_id),
      approve_plan,
      caller,
    };
    if (bundle !== null || agent_id === undefined) {
      return sendMessage(tenant, session, settings, { ...message, bundle: bundle ?? undefined });
    }
    return sendMessage(tenant, session, settings, {
      ...message,
      retry: { ...planRetry(attempts, agent_id), run_id },
    });
  },

  async rewind(tenant, { session_id, run_id }) {
    const { store, hub } = tenant;
    const review =
      store.sessions.get(session_id).folder === null ? undefined : await reviewOf(tenant, session_id);
    idleSession(tenant, session_id);
    const { turns } = hub.transcript(session_id);
    const index = turns.findIndex((turn) => turn.run_id === run_id);
    const turn = turns[index];
    if (!turn) throw new PlntError('not_found', `This session has no turn "${run_id}".`);
    const runs = turns.slice(index).map((later) => later.run_id);
    const files = (await review?.reject({ runs }, {}))?.files ?? [];
    // An agent's conversation holds the turns that are going, so it starts again from the transcript.
    const forget = (): void => store.forgetConversations(session_id);
    hub.publish(
      { session_id, run_id: '', agent_id: '', kind: 'session_rewound', payload: { run_id, files } },
      forget,
    );
    store.audit.add('rewind', { session_id, run_id, files: files.length });
    const { text, retry_of } = turn.user;
    return { text: retry_of ? '' : text, attachments: attachmentsOf(tenant, session_id, run_id), files };
  },

  answer_approval({ approvals }, { session_id, approval_id, answer }) {
    approvals.answer(session_id, approval_id, answer);
    return {};
  },

  forget_approvals: ({ store }) => ({ forgotten: store.approvals.clear() }),
} satisfies Partial<TenantHandlers>;
