import * as vscode from 'vscode';
import type { ReviewResult, Selection } from '../../runtime/protocol/changes.ts';
import { PlntError } from '../../runtime/protocol/errors.ts';
import { confirm, notify } from '../notices.ts';
import type { Runtime } from '../runtime.ts';
import type { ShownSession } from '../shown-session.ts';
import { describeResult } from './describe.ts';
import type { Diffs } from './diffs.ts';

const STATUS_MS = 5000;

/** The hunks that the user had before them. Whatever an agent has written since is not part of a decision. */
export type Seen = Selection & { paths: string[]; hunks: string[] };

export interface Decisions {
  accept: (seen: Seen) => Promise<void>;
  reject: (seen: Seen) => Promise<void>;
  undo: () => Promise<void>;
  /** Runs any operation that decides on changes, then updates the views and tells the user what came of it. */
  decide: (operation: (session_id: string) => Promise<ReviewResult>) => Promise<ReviewResult>;
}

function reportConflicts({ action, conflicts }: ReviewResult, shown: ShownSession): void {
  const [first, ...others] = conflicts;
  if (!first) return;
  const also = others.length > 0 ? ` So were ${others.length} more.` : '';
  const file = shown.changes.files.find(({ path, conflict }) => conflict && path === first.path);
  const run = (command: string) => () => vscode.commands.executeCommand(command, { files: [file] });
  const offers = {
    'Resolve in Editor': run('plnt.resolveConflict'),
    'Have an Agent Redo It': run('plnt.redoConflict'),
  };
  notify(
    'warning',
    `${first.path} was left as it is.${also} ${first.reason}`,
    file && action === 'accept' ? offers : {},
  );
}

export function createDecisions({ call }: Runtime, shown: ShownSession, diffs: Diffs): Decisions {
  let last: { session_id: string; result: ReviewResult } | undefined;

  async function sessionId(): Promise<string> {
    await shown.load();
    if (!shown.id)
      throw new PlntError('not_found', 'No session is on show.', 'Pick one with "plnt: show sessions".');
    return shown.id;
  }

  const decide: Decisions['decide'] = async (operation) => {
    const session_id = await sessionId();
    const result = await diffs.advancing(async () => {
      let paths: string[] = [];
      try {
        const result = await operation(session_id);
        paths = [...result.files, ...result.conflicts].map(({ path }) => path);
        return result;
      } finally {
        await shown.refresh(paths);
      }
    });
    reportConflicts(result, shown);
    if (result.files.length === 0) return result;
    last = { session_id, result };
    // The Changes view goes with the last change, and takes its Undo button along.
    if (shown.changes.files.length === 0)
      notify('info', describeResult(result), { Undo: () => undoIf(result) });
    else vscode.window.setStatusBarMessage(describeResult(result), STATUS_MS);
    return result;
  };

  /** A notification outlives its decision, and must not take back a later one. */
  async function undoIf(result: ReviewResult): Promise<void> {
    if (last?.result === result && last.session_id === shown.id) return undo();
    notify(
      'info',
      'That is no longer the last decision. "plnt: undo the last accept or reject" goes back one at a time.',
    );
  }

  async function undo(): Promise<void> {
    await decide((session_id) => call('undo', { session_id, include_rejects: true }));
  }

  async function reject(seen: Seen): Promise<void> {
    if (seen.agent) {
      const { built_on_by } = await call('reject', { session_id: await sessionId(), ...seen, dry_run: true });
      const risk = `${built_on_by.join(', ')} built on it. Their changes stay, and may not work without it.`;
      if (built_on_by.length > 0 && !(await confirm(`Reject the work of ${seen.agent}?`, risk, 'Reject')))
        return;
    }
    await decide((session_id) => call('reject', { session_id, ...seen }));
  }

  return {
    decide,
    undo,
    reject,
    accept: async (seen) => void (await decide((session_id) => call('apply', { session_id, ...seen }))),
  };
}
