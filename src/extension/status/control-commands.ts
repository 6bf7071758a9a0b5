import * as vscode from 'vscode';
import { describeApproval } from '../../runtime/protocol/approval-text.ts';
import type { ApprovalAnswer } from '../../runtime/protocol/approvals.ts';
import { titleOf } from '../../runtime/protocol/fold.ts';
import { listNames } from '../../runtime/protocol/format.ts';
import { describeRewind, hasEnded, requestsOf, retryable } from '../../runtime/protocol/standing.ts';
import type { AgentCard, Turn } from '../../runtime/protocol/transcript.ts';
import { confirm, notify } from '../notices.ts';
import type { Parts } from '../parts.ts';
import { approvesPlans } from '../settings.ts';
import { withoutIcons } from './describe.ts';
import { pickPlan } from './pick-plan.ts';

/** A system's dialog may cut a longer text short, and nobody should allow what they can't read. */
const MAX_DIALOG_SUBJECT = 600;

interface Shown {
  session_id: string;
  turns: Turn[];
  /** The last one. */
  turn: Turn;
}

/** What the run view's buttons do, for the session in the active editor tab or else in the sidebar. */
export function controlCommands({ runtime, shown, sidebar }: Parts): Record<string, () => Promise<void>> {
  const { call } = runtime;
  const tell = (message: string): void => notify('info', message);
  /** Only the session on show has its changes at hand, and takes a draft. */
  const bringUp = (session_id: string): Promise<void> =>
    shown.id === session_id ? shown.load() : shown.show(session_id);

  const onShown = (work: (session: Shown) => Promise<unknown>) => async (): Promise<void> => {
    const session_id = sidebar.activeTab() ?? shown.id;
    const turns = session_id ? (await call('transcript', { session_id })).turns : [];
    const turn = turns.at(-1);
    if (session_id && turn) await work({ session_id, turns, turn });
    else tell('This chat has no run yet.');
  };

  return {
    approvePlan: onShown(async ({ session_id, turn }) => {
      if (!turn.proposal) return tell('No plan is waiting for approval.');
      const agents = await pickPlan(turn.proposal);
      if (agents) await call('answer_plan', { session_id, agents });
    }),

    answerApproval: onShown(async ({ session_id, turn }) => {
      const [request] = requestsOf(turn);
      if (!request) return tell('No agent is waiting for approval.');
      const { wants, subject, mark, risk, always } = describeApproval(request.approval);
      if (subject.length > MAX_DIALOG_SUBJECT)
        return session_id === sidebar.activeTab() || sidebar.reveal('chat');
      // Enter takes the first, and may still be held down from the palette.
      const answers: { title: string; answer: ApprovalAnswer }[] = [
        { title: 'Deny', answer: 'deny' },
        { title: 'Allow', answer: 'allow' },
        { title: always, answer: 'always' },
      ];
      const chosen = await vscode.window.showWarningMessage(
        `${request.agent} ${wants} (${mark})`,
        { modal: true, detail: `${subject}\n\n${risk}` },
        ...answers,
      );
      const { approval_id } = request.approval;
      if (chosen) await call('answer_approval', { session_id, approval_id, answer: chosen.answer });
    }),

    stopAgent: onShown(async ({ session_id, turn }) => {
      const cards = turn.agents.filter((card) => !hasEnded(card));
      if (!cards.length) return tell('No agent is running.');
      const agent_id = await pickAgent(cards.map(rowOf), 'Stop an agent. The others go on.');
      if (agent_id && !(await call('kill', { session_id, agent_id })).killed)
        tell(`${agent_id} has already ended.`);
    }),

    steerAgent: onShown(async ({ session_id, turn }) => {
      const cards = turn.agents.filter(({ status }) => status === 'running');
      if (!cards.length) return tell('No agent is running.');
      const agent_id =
        cards.length === 1 ? cards[0]?.id : await pickAgent(cards.map(rowOf), 'Steer an agent');
      if (!agent_id) return;
      const text = await vscode.window.showInputBox({
        title: `Steer ${agent_id}`,
        prompt: 'It reads this before its next step.',
        ignoreFocusOut: true,
      });
      if (!text?.trim()) return;
      // The agent may have ended meanwhile, and what was typed can still be a follow-up.
      await call('steer', { session_id, agent_id, text }).catch(async (error: unknown) => {
        await bringUp(session_id);
        await sidebar.setDraft(text, []);
        throw error;
      });
    }),

    retryAgent: onShown(async ({ session_id, turns, turn }) => {
      if (turn.outcome === null) return tell('An agent can be retried once the run has ended.');
      const attempts = retryable(turns);
      if (!attempts.length)
        return tell('The last turn has no plan. "plnt: retry the last turn" runs it again.');
      const rows = attempts
        .sort((a, b) => Number(a.card.status === 'done') - Number(b.card.status === 'done'))
        .map(({ card, dependents }) => {
          const row = rowOf(card);
          const also = dependents.length ? ` · runs ${listNames(dependents)} again too` : '';
          return { ...row, description: row.description + also };
        });
      const agent_id = await pickAgent(rows, 'Retry an agent');
      if (agent_id) await call('retry', { session_id, agent_id });
    }),

    retry: onShown(({ session_id }) => call('retry', { session_id, approve_plan: approvesPlans() })),

    rewind: onShown(async ({ session_id, turns, turn }) => {
      if (turn.outcome === null) return tell('Stop the run first, or wait until it has ended.');
      const rows = turns.map(({ run_id, user }, index) => ({
        label: withoutIcons(titleOf(user.text)),
        description: `Turn ${index + 1}`,
        run_id,
      }));
      const row = await vscode.window.showQuickPick(rows.reverse(), { placeHolder: 'Rewind to before…' });
      if (!row) return;
      await bringUp(session_id);
      const effects = describeRewind(turns, row.run_id, shown.changes.files).join(' ');
      if (!(await confirm(`Rewind to before ${row.description.toLowerCase()}?`, effects, 'Rewind'))) return;
      const { text, attachments } = await call('rewind', { session_id, run_id: row.run_id });
      await sidebar.setDraft(text, attachments);
    }),
  };
}

interface AgentRow extends vscode.QuickPickItem {
  id: string;
  description: string;
}

function rowOf({ id, status, intent }: AgentCard): AgentRow {
  const description = status === 'killed' ? 'stopped' : status;
  return { id, label: withoutIcons(id), description, detail: withoutIcons(intent) };
}

async function pickAgent(rows: AgentRow[], placeHolder: string): Promise<string | undefined> {
  return (await vscode.window.showQuickPick(rows, { placeHolder }))?.id;
}
