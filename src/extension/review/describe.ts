import type { ChangedFile, Hunk, ReviewResult } from '../../runtime/protocol/changes.ts';
import { plural } from '../../runtime/protocol/format.ts';

const VERBS: Record<ReviewResult['action'], string> = {
  accept: 'Accepted',
  reject: 'Rejected',
  undo_accept: 'Took back',
  undo_reject: 'Brought back',
};

export function lineCounts(hunks: Hunk[]): string {
  const sum = (field: 'added' | 'removed'): number => hunks.reduce((total, hunk) => total + hunk[field], 0);
  return [sum('added') && `+${sum('added')}`, sum('removed') && `−${sum('removed')}`]
    .filter(Boolean)
    .join(' ');
}

function modeChange({ before, after }: NonNullable<ChangedFile['mode']>): string {
  if (before === '100644' && after === '100755') return 'made executable';
  return before === '100755' && after === '100644' ? 'no longer executable' : `mode ${before} → ${after}`;
}

/** What a diff of the text would not tell. Empty for a plain edit. */
export function traitsOf({ status, kind, from, mode }: ChangedFile): string[] {
  const noun = { text: 'file', binary: 'binary file', link: 'link' }[kind];
  const what = {
    added: `new ${noun}`,
    deleted: `deleted ${noun}`,
    renamed: `renamed from ${from}`,
    modified: kind === 'text' ? '' : noun,
  }[status];
  return [what, mode ? modeChange(mode) : ''].filter(Boolean);
}

export function describeResult({ action, files }: ReviewResult): string {
  const hunks = files.reduce((total, file) => total + file.hunks, 0);
  const where = files.length === 1 ? files[0]?.path : plural(files.length, 'file');
  return `${VERBS[action]} ${plural(hunks, 'change')} in ${where}.`;
}
