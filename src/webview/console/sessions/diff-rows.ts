import { diffArrays } from 'diff';
import type { Sides } from '../../../runtime/protocol/changes.ts';

const CONTEXT = 3;
/** A rewritten file would take seconds to compare, so past this many edits it is shown as replaced. */
const MAX_EDITS = 500;

export interface DiffRow {
  kind: 'same' | 'removed' | 'added';
  /** The line's number on each side that has it, counted from 1. */
  before?: number;
  after?: number;
  text: string;
}

export interface DiffHunk {
  id: string;
  conflict: boolean;
  /** Empty when only the file's name, mode or encoding changes. */
  rows: DiffRow[];
}

const linesOf = (text: string | null): string[] => text?.match(/[^\n]*\n|[^\n]+$/g) ?? [];

/** Each hunk with a few lines round it. No line is in two hunks. */
export function hunksOf({ before, after, places }: Pick<Sides, 'before' | 'after' | 'places'>): DiffHunk[] {
  const [old, now] = [linesOf(before), linesOf(after)];
  let shown = 0;
  return places.map(({ id, conflict, before: from, after: to }, index) => {
    const [cut, put] = [old.slice(from.start, from.end), now.slice(to.start, to.end)];
    if (!cut.length && !put.length) return { id, conflict, rows: [] };
    const start = Math.max(shown, from.start - CONTEXT);
    shown = Math.min(from.end + CONTEXT, places[index + 1]?.before.start ?? old.length);
    // The one hunk of a renamed file is all of it.
    const inner = diffArrays(cut, put, { maxEditLength: MAX_EDITS }) ?? [
      { value: cut, removed: true },
      { value: put, added: true },
    ];
    const parts: { value: string[]; added?: boolean; removed?: boolean }[] = [
      { value: old.slice(start, from.start) },
      ...inner,
      { value: old.slice(from.end, shown) },
    ];
    let [left, right] = [start, to.start - (from.start - start)];
    const rows = parts.flatMap(({ value, added, removed }) =>
      value.map((text): DiffRow => ({
        kind: added ? 'added' : removed ? 'removed' : 'same',
        before: added ? undefined : ++left,
        after: removed ? undefined : ++right,
        text: text.replace(/\r?\n$/, ''),
      })),
    );
    const isNear = (_: DiffRow, at: number): boolean =>
      rows.slice(Math.max(0, at - CONTEXT), at + CONTEXT + 1).some(({ kind }) => kind !== 'same');
    return { id, conflict, rows: rows.filter(isNear) };
  });
}
