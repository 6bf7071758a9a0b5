import * as vscode from 'vscode';
import { listNames } from '../../runtime/protocol/format.ts';
import type { PlannedAgent } from '../../runtime/protocol/plan.ts';
import type { Turn } from '../../runtime/protocol/transcript.ts';
import { withoutIcons } from './describe.ts';

interface Row extends vscode.QuickPickItem {
  agent: PlannedAgent;
}

/** Lets the user drop agents and edit intents. Resolves to the agents to run, or to nothing if they backed out. */
export async function pickPlan(proposal: NonNullable<Turn['proposal']>): Promise<PlannedAgent[] | undefined> {
  const agents = proposal.agents.map((agent) => ({ ...agent }));
  for (let kept = agents; ;) {
    const choice = await choose(proposal.reason, agents, kept);
    if (!choice?.edit) return choice?.kept;
    const { edit } = choice;
    kept = choice.kept;
    const intent = await vscode.window.showInputBox({
      title: `Intent of ${edit.id}`,
      value: edit.intent.replace(/\s*\n\s*/g, ' '),
      ignoreFocusOut: true,
      validateInput: (text) => (text.trim() ? undefined : `Say what ${edit.id} should do.`),
    });
    edit.intent = intent ?? edit.intent;
  }
}

function choose(
  reason: string,
  agents: PlannedAgent[],
  kept: PlannedAgent[],
): Promise<{ kept: PlannedAgent[]; edit?: PlannedAgent } | undefined> {
  const pick = vscode.window.createQuickPick<Row>();
  pick.title = 'Approve the plan';
  pick.placeholder = reason;
  pick.canSelectMany = true;
  pick.ignoreFocusOut = true;
  pick.items = agents.map((agent) => ({
    agent,
    label: withoutIcons(agent.id),
    description: agent.depends_on.length ? `after ${listNames(agent.depends_on)}` : undefined,
    detail: withoutIcons(agent.intent),
    buttons: [{ iconPath: new vscode.ThemeIcon('edit'), tooltip: `Edit the intent of ${agent.id}` }],
  }));
  pick.selectedItems = pick.items.filter(({ agent }) => kept.includes(agent));
  const selected = (): PlannedAgent[] => pick.selectedItems.map(({ agent }) => agent);
  return new Promise<Awaited<ReturnType<typeof choose>>>((resolve) => {
    pick.onDidAccept(() => resolve({ kept: selected() }));
    pick.onDidTriggerItemButton(({ item }) => resolve({ kept: selected(), edit: item.agent }));
    pick.onDidHide(() => resolve(undefined));
    pick.show();
  }).finally(() => pick.dispose());
}
