import type { ChangedFile, ReviewAction, ReviewResult } from '../../protocol/changes.ts';
import { plural } from '../../protocol/format.ts';
import { describeFailure, oneLine, paint, plain } from './terminal.ts';

const MAX_FILES = 30;

function bounded(lines: string[]): string[] {
  return lines.length > MAX_FILES
    ? [...lines.slice(0, MAX_FILES), `  and ${lines.length - MAX_FILES} more`]
    : lines;
}

export function describeDecision(action: ReviewAction, what: string): string {
  return {
    accept: `Applied ${what}`,
    reject: `Rejected ${what}`,
    undo_accept: `Took back the apply of ${what}`,
    undo_reject: `Took back the rejection of ${what}`,
  }[action];
}

export function describeResult({ action, files }: ReviewResult): string {
  const lines = files.map(({ path, hunks }) => `  ${oneLine(path, 300)} (${plural(hunks, 'hunk')})`);
  return [
    `${describeDecision(action, plural(files.length, 'file'))}${files.length ? ':' : '.'}`,
    ...bounded(lines),
  ].join('\n');
}

export function describeConflicts({ action, conflicts }: ReviewResult, session_id: string): string {
  const lines = conflicts.map(({ path, reason }) => `  ${oneLine(path, 300)}: ${plain(reason)}`);
  const redo = `To have it redone on your current text: plnt ask --session ${session_id} "redo the conflicting change"`;
  return describeFailure(
    [`${plural(conflicts.length, 'file')} left untouched, because of a conflict:`, ...lines].join('\n'),
    action === 'accept' ? redo : undefined,
  );
}

export function describePending(files: readonly ChangedFile[], session_id: string): string {
  const lines = files.map(({ path, status, hunks, conflict }) => {
    const sum = (side: 'added' | 'removed'): number => hunks.reduce((total, hunk) => total + hunk[side], 0);
    const size = `${paint('green', `+${sum('added')}`)} ${paint('red', `-${sum('removed')}`)}`;
    return `  ${status.padEnd(8)} ${oneLine(path, 300)} ${size}${conflict ? paint('yellow', ' conflict') : ''}`;
  });
  const next = ['diff', 'check', 'apply', 'reject'].map((verb) => `plnt ${verb} ${session_id}`).join('  |  ');
  return [`${plural(files.length, 'file')} to review:`, ...bounded(lines), paint('dim', next)].join('\n');
}
