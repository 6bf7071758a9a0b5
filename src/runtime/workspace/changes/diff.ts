import { diffArrays } from 'diff';

/** Lines `start` to `end` of the old text become lines `from` to `to` of the new one. */
export interface LineEdit {
  start: number;
  end: number;
  from: number;
  to: number;
}

/** Diffing takes the square of this. A count and not a time, so that every process gets the same hunks. */
const MAX_DISTANCE = 1000;

/** Each line keeps its ending. */
export function splitLines(text: string): string[] {
  const lines: string[] = [];
  for (let at = 0; at < text.length;) {
    const end = text.indexOf('\n', at) + 1 || text.length;
    lines.push(text.slice(at, end));
    at = end;
  }
  return lines;
}

/** Edits in order, with a common line between any two. Texts too far apart give one edit. */
export function diffLines(a: readonly string[], b: readonly string[]): LineEdit[] {
  let head = 0;
  let [endA, endB] = [a.length, b.length];
  while (head < endA && head < endB && a[head] === b[head]) head++;
  while (head < endA && head < endB && a[endA - 1] === b[endB - 1]) [endA, endB] = [endA - 1, endB - 1];

  // A line that only one side has can match nothing. Without those, even a rewrite is a short distance.
  const [restA, restB] = [a.slice(head, endA), b.slice(head, endB)];
  const [sharedA, sharedB] = [indexesIn(restA, new Set(restB)), indexesIn(restB, new Set(restA))];
  const parts = diffArrays(
    sharedA.map((i) => restA[i]),
    sharedB.map((i) => restB[i]),
    { maxEditLength: MAX_DISTANCE },
  );

  const edits: LineEdit[] = [];
  let [start, from, i, j] = [head, head, 0, 0];
  const match = (end: number, to: number): void => {
    if (end > start || to > from) edits.push({ start, end, from, to });
    start = end + 1;
    from = to + 1;
  };
  for (const { added, removed, count } of parts ?? []) {
    if (added) j += count;
    else if (removed) i += count;
    else for (let n = 0; n < count; n++) match(head + sharedA[i++]!, head + sharedB[j++]!);
  }
  match(endA, endB);
  return slideDown(edits, a, b);
}

function indexesIn(lines: string[], wanted: Set<string>): number[] {
  const indexes: number[] = [];
  lines.forEach((line, index) => wanted.has(line) && indexes.push(index));
  return indexes;
}

/**
 * Among repeated lines an insertion or deletion fits in several places. Always taking the last one lets a
 * merge see that two people made the same edit.
 */
function slideDown(edits: LineEdit[], a: readonly string[], b: readonly string[]): LineEdit[] {
  return edits.filter((edit, index) => {
    if (edit.start < edit.end && edit.from < edit.to) return true;
    const next = edits[index + 1];
    while (edit.end < (next?.start ?? a.length) && a[edit.start] === b[edit.from]) {
      edit.start++;
      edit.end++;
      edit.from++;
      edit.to++;
    }
    if (edit.end !== next?.start) return true;
    next.start = edit.start;
    next.from = edit.from;
    return false;
  });
}
