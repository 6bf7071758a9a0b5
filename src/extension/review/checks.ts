import { once } from 'node:events';
import * as vscode from 'vscode';
import { describeApproval } from '../../runtime/protocol/approval-text.ts';
import { CHECK_LABELS, describeCheck, NO_CHECK_COMMAND } from '../../runtime/protocol/check-text.ts';
import type { Check, CheckActions, CheckProgress, CheckState } from '../../runtime/protocol/checks.ts';
import { explain, messageOf, PlntError } from '../../runtime/protocol/errors.ts';
import type { Handlers } from '../../runtime/protocol/rpc.ts';
import { notify, registerCommands, setContext } from '../notices.ts';
import { checkSettings } from './check-settings.ts';
import { followUp } from './follow-up.ts';
import type { ReviewParts } from './review.ts';

const SETTLE_MS = 150;
const TAIL_LENGTH = 4000;
const KEPT_LENGTH = 200_000;

interface Running {
  stop: AbortController;
  detail: string;
  output: string;
}

export interface Checks extends vscode.Disposable {
  state: () => CheckState;
  onDidChange: vscode.Event<void>;
  /** Tells that a file of the folder may have changed. */
  touch: () => void;
  actions: Handlers<CheckActions>;
}

const reportOf = (check: Check): string =>
  [`$ ${check.command}`, check.output.trimEnd(), '', describeCheck(check), ...check.notes, ''].join('\n');

/** The last whole lines. */
const tailOf = (text: string): string =>
  (text.length > TAIL_LENGTH ? text.slice(-TAIL_LENGTH).replace(/^.*\n(?=.)/, '') : text).trimEnd();

export function createChecks(parts: ReviewParts): Checks {
  const { runtime, shown, log } = parts;
  const settings = checkSettings(parts);
  const changed = new vscode.EventEmitter<void>();
  const running = new Map<string | null, Running>();
  let last: { session_id: string; check: Check | null } | undefined;
  let channel: vscode.OutputChannel | undefined;
  /** The check whose output the channel holds. */
  let printing: Running | undefined;
  let timer: NodeJS.Timeout | undefined;
  let wanted = false;
  let announced = '';

  const lastShown = (): Check | null => (last?.session_id === shown.id ? last.check : null);

  function state(): CheckState {
    const [now, check] = [running.get(shown.id), lastShown()];
    if (now) return { status: 'running', detail: now.detail, output: tailOf(now.output) };
    const clash = shown.changes.files.find(({ conflict }) => conflict);
    if (clash)
      return { status: 'blocked', detail: `Resolve the conflict in ${clash.path} first.`, output: '' };
    if (!check) return { status: 'none', detail: '', output: '' };
    const output = tailOf(check.output);
    const otherCommand = (settings.command() ?? check.command) !== check.command;
    if (check.stale || otherCommand) {
      const cause = otherCommand ? 'The command has' : 'Files have';
      return { status: 'stale', detail: `${cause} changed since ${describeCheck(check)}`, output };
    }
    return { status: check.outcome === 'passed' ? 'passed' : 'failed', detail: describeCheck(check), output };
  }

  function update(): void {
    const now = state();
    if (announced === JSON.stringify(now)) return;
    announced = JSON.stringify(now);
    setContext('checks', now.status);
    changed.fire();
  }

  async function fetchLast(): Promise<void> {
    const [session_id, before] = [shown.id, last];
    if (!session_id || !shown.root) return;
    const { check } = await runtime.call('last_check', { session_id });
    if (last === before) last = { session_id, check };
    else wanted = true;
    update();
  }

  /** Each look walks the folder, so while a build keeps writing they take at most a third of the time. */
  function refresh(afterMs = SETTLE_MS): void {
    wanted = true;
    timer ??= setTimeout(() => {
      const started = Date.now();
      wanted = false;
      void fetchLast()
        .catch((error: unknown) => log.error(explain(error)))
        .finally(() => {
          timer = undefined;
          if (wanted) refresh(Math.max(SETTLE_MS, 2 * (Date.now() - started)));
        });
    }, afterMs);
  }

  async function approve(session_id: string, progress: CheckProgress & { kind: 'approval' }): Promise<void> {
    const { subject, mark, risk, always } = describeApproval(progress.request);
    const options = { modal: true, detail: `${subject}\n\n${risk}` };
    const choice = await vscode.window.showWarningMessage(
      `Run the checks (${mark})?`,
      options,
      'Allow',
      always,
    );
    if (!choice) return running.get(session_id)?.stop.abort();
    const answer = choice === always ? 'always' : 'allow';
    await runtime.call('answer_approval', { session_id, approval_id: progress.approval_id, answer });
  }

  async function runOnce(session_id: string): Promise<Check> {
    const now: Running = { stop: new AbortController(), detail: 'Starting…', output: '' };
    let command = '';
    const print = (text: string): void => {
      now.detail = command;
      if (printing === now) channel?.append(text);
    };
    function onItem(progress: CheckProgress): void {
      if (progress.kind === 'approval')
        approve(session_id, progress).catch((error: unknown) => log.error(explain(error)));
      else if (progress.kind === 'copying')
        now.detail = `Copying files: ${progress.done} of ${progress.total}`;
      else if (progress.kind === 'command') print(`$ ${(command = progress.command)}\n`);
      else {
        now.output = (now.output + progress.text).slice(-KEPT_LENGTH);
        print(progress.text);
      }
      update();
    }
    running.set(session_id, (printing = now));
    (channel ??= vscode.window.createOutputChannel('plnt checks')).clear();
    update();
    try {
      const input = { session_id, ...settings.input() };
      const check = await runtime.call('check', input, { signal: now.stop.signal, onItem });
      print(['', describeCheck(check), ...check.notes, ''].join('\n'));
      if (check.outcome !== 'stopped') last = { session_id, check };
      return check;
    } finally {
      running.delete(session_id);
      update();
      refresh();
    }
  }

  async function run(): Promise<Check | undefined> {
    if (!vscode.workspace.isTrusted) {
      const hint = 'Run "Workspaces: Manage Workspace Trust" and trust this folder.';
      throw new PlntError('forbidden', 'Checks run only in a folder that you trust.', hint);
    }
    await shown.load();
    const session_id = shown.id;
    if (!session_id) throw new PlntError('not_found', 'No session is on show.', 'Ask for a change first.');
    if (running.has(session_id)) return undefined;
    return runOnce(session_id).catch(async (error: unknown) => {
      if (messageOf(error) !== NO_CHECK_COMMAND) throw error;
      return (await settings.choose(NO_CHECK_COMMAND)) ? run() : undefined;
    });
  }

  /** The sidebar may be out of sight, so the result is also told. */
  async function runAndTell(): Promise<void> {
    const check = await run();
    if (!check || check.outcome === 'stopped') return;
    const offers = { 'Have Agents Fix It': fix, 'Show Output': output };
    if (check.outcome === 'passed') vscode.window.setStatusBarMessage(describeCheck(check), 5000);
    else notify('warning', describeCheck(check), offers);
  }

  async function output(): Promise<void> {
    await shown.load();
    await fetchLast();
    const [now, check] = [running.get(shown.id), lastShown()];
    if (!now && !check)
      return notify('info', 'This session has had no checks.', { 'Run Checks': runAndTell });
    channel ??= vscode.window.createOutputChannel('plnt checks');
    if (!now || printing !== now) channel.replace(now?.output ?? reportOf(check!));
    printing = now;
    channel.show(true);
  }

  async function fix(): Promise<void> {
    await shown.load();
    await fetchLast();
    const check = lastShown();
    if (!check || check.outcome === 'passed') return notify('info', 'No checks have failed.');
    const since = check.stale ? ' Files have changed since, so run them again first.' : '';
    await followUp(
      parts,
      `The checks fail on my files with your pending changes.${since} Find the cause and fix it, without weakening the tests.`,
      { kind: 'text', label: 'Output of the checks', excerpts: [{ text: reportOf(check) }] },
    );
  }

  const stop = (): void => running.get(shown.id)?.stop.abort();
  const choose = async (): Promise<void> =>
    void ((await settings.choose(undefined, lastShown()?.command)) && update());

  async function offer(): Promise<void> {
    const { status, detail } = state();
    const choices: Record<string, () => Promise<void>> = {
      ...(status === 'failed' && { 'Have agents fix it': fix }),
      'Show the output': output,
      'Run again': runAndTell,
      'Change the command': choose,
    };
    const options = { title: CHECK_LABELS[status], placeHolder: detail };
    const choice = await vscode.window.showQuickPick(Object.keys(choices), options);
    if (choice) await choices[choice]?.();
  }

  const touch = (): void => void (lastShown() && refresh());
  const registrations = vscode.Disposable.from(
    shown.onDidChange(() => {
      update();
      if (shown.changes.files.length > 0) refresh();
    }),
    vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration('plnt') && touch()),
    registerCommands({
      runChecks: runAndTell,
      stopChecks: stop,
      fixChecks: fix,
      showChecks: output,
      setCheckCommand: choose,
      // A title bar's button has its command's icon and title, so each status needs a command.
      'checks.passed': offer,
      'checks.failed': offer,
      'checks.stale': runAndTell,
    }),
  );
  return {
    state,
    touch,
    onDidChange: changed.event,
    actions: {
      checks: async ({ action }) => void (await { run, stop, fix, output }[action]()),
      async watch_checks(_input, { onItem, signal }) {
        const listener = changed.event(() => onItem(state()));
        onItem(state());
        if (!signal.aborted) await once(signal, 'abort');
        listener.dispose();
      },
    },
    dispose: () => {
      clearTimeout(timer);
      registrations.dispose();
      channel?.dispose();
    },
  };
}
