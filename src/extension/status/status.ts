import * as vscode from 'vscode';
import { plural } from '../../runtime/protocol/format.ts';
import type { OtherRun } from '../../runtime/protocol/sidebar.ts';
import { notify, registerCommands } from '../notices.ts';
import type { Parts } from '../parts.ts';
import { controlCommands } from './control-commands.ts';
import {
  costOf,
  ICONS,
  type Standing,
  standingOf,
  summarise,
  type Summary,
  withoutIcons,
} from './describe.ts';
import { createRuns } from './runs.ts';

const LEVELS = { waiting: 'warning', done: 'info', stopped: 'info', failed: 'error' } as const;
const STATUSES = {
  working: 'running',
  waiting: 'waiting',
  done: 'finished',
  stopped: 'finished',
  failed: 'failed',
} as const;

/** Tells of runs outside their view: the status bar, the badge, notifications, and the palette's commands. */
export function createStatus(parts: Parts): vscode.Disposable {
  const { context, runtime, log, shown, sidebar } = parts;
  const runs = createRuns(runtime, log);
  let item: vscode.StatusBarItem | undefined;
  /** How each run stood at the last update, and which have been on screen since they ended. */
  let stood = new Map<string, Standing['kind']>();
  const seen = new WeakSet<object>();
  const sent = new Map<string, string | undefined>();

  async function show(session_id: string): Promise<void> {
    if (shown.id === session_id) return sidebar.reveal('chat');
    if (sidebar.shows(session_id)) return sidebar.openTab(session_id);
    await Promise.all([shown.show(session_id), sidebar.reveal('chat')]);
    if (shown.id !== null) return;
    // It has been deleted from another window or a terminal.
    runs.forget(session_id);
    update();
  }

  function update(): void {
    const before = stood;
    stood = new Map();
    const unseen: OtherRun[] = [];
    for (const run of runs.all()) {
      const { session_id, title, turn } = run;
      const { kind, full } = standingOf(turn);
      const inSight = sidebar.shows(session_id);
      stood.set(turn.run_id, kind);
      if (inSight && turn.outcome !== null) seen.add(run);
      if (seen.has(run) && !inSight && session_id !== shown.id) runs.forget(session_id);
      const missed = !inSight && !seen.has(run);
      if (missed) unseen.push({ session_id, title, status: STATUSES[kind] });
      if ((missed || run.unstored) && kind !== 'working' && before.get(turn.run_id) !== kind)
        notify(LEVELS[kind], `${title}: ${full}`, { Show: () => show(session_id) });
    }
    const calling = unseen.filter(({ status }) => status !== 'running').length;
    const tooltip = calling ? `${plural(calling, 'session')} to look at` : '';
    once('summary', summarise(runs.all()), draw);
    // A webview view keeps its last badge when given none, but draws none for 0.
    once('badge', { value: calling, tooltip }, sidebar.setBadge);
    once('runs', unseen, sidebar.setRuns);
  }

  /** Most events alter nothing here, and each call would cross to the window. */
  function once<T>(name: string, value: T, send: (value: T) => void): void {
    const json = JSON.stringify(value);
    if (sent.get(name) === json) return;
    sent.set(name, json);
    send(value);
  }

  function draw(summary: Summary | undefined): void {
    if (!summary) return item?.hide();
    item ??= vscode.window.createStatusBarItem('runs', vscode.StatusBarAlignment.Right, 100);
    item.name = 'plnt';
    item.command = 'plnt.showRuns';
    item.text = `${ICONS[summary.kind]} ${summary.text}`;
    item.tooltip = summary.tooltip;
    item.accessibilityInformation = { label: summary.text };
    item.backgroundColor =
      summary.kind === 'waiting' ? new vscode.ThemeColor('statusBarItem.warningBackground') : undefined;
    item.show();
  }

  async function showRuns(): Promise<void> {
    const rows = runs.all().map((run) => {
      const { kind, full } = standingOf(run.turn);
      const label = `${ICONS[kind]} ${withoutIcons(run.title)}`;
      return {
        waits: kind === 'waiting',
        label,
        description: costOf([run]),
        detail: withoutIcons(full),
        session_id: run.session_id,
      };
    });
    rows.reverse().sort((a, b) => Number(b.waits) - Number(a.waits));
    if (!rows.length) return sidebar.reveal('chat');
    const row =
      rows.length === 1 ? rows[0] : await vscode.window.showQuickPick(rows, { placeHolder: 'Go to a run' });
    if (row) await show(row.session_id);
  }

  return vscode.Disposable.from(
    runs,
    { dispose: () => item?.dispose() },
    runs.onDidChange(update),
    sidebar.onDidChangeVisibility(update),
    shown.onDidChange(update),
    registerCommands({
      ...controlCommands(parts),
      showRuns,
      getStarted: async () => {
        const open = (): Thenable<void> =>
          vscode.commands.executeCommand('workbench.action.openWalkthrough', `${context.extension.id}#start`);
        // VS Code reads the extensions' walkthroughs only once one is asked for, and meanwhile shows its own.
        await open();
        await open();
      },
    }),
  );
}
