/** What to tell a model whose path or text was not found. */
import { posix } from 'node:path';
import { PlntError } from '../protocol/errors.ts';
import type { PrivateCopy } from '../workspace/private-copy.ts';
import { excerpt, linesOf } from './lines.ts';

const MAX_CANDIDATES = 3;
const MAX_CANDIDATE_LINES = 40;
const MAX_PATHS_COMPARED = 2000;
const HASH_BITS = 16;

/** Names files that are like `path`, from the nearest folder above it that has any. */
export async function noSuchFile(copy: PrivateCopy, path: string): Promise<PlntError> {
  const stem = (file: string): string => posix.parse(file).name.toLowerCase();
  const name = posix.basename(path).toLowerCase();
  let similar: string[] = [];
  for (const dir of new Set([posix.dirname(path), '.'])) {
    const listing = await copy.list(dir, 4, MAX_PATHS_COMPARED).catch(() => ({ entries: [] }));
    similar = listing.entries.filter(
      (entry) => stem(entry) === stem(path) || likeness(posix.basename(entry).toLowerCase(), name) >= 0.6,
    );
    if (similar.length) break;
  }
  const best = similar.sort((a, b) => likeness(b, path) - likeness(a, path)).slice(0, MAX_CANDIDATES);
  const hint = best.length ? `Did you mean ${best.join(' or ')}?` : 'Find it with list_files or search.';
  return new PlntError('not_found', `There is no file ${path}.`, hint);
}

/** Shows the places that are most like `wanted`, which `text` does not hold. */
export function noSuchText(path: string, text: string, wanted: string, replacement: string): PlntError {
  const lines = linesOf(text);
  const unnumbered = wanted.replace(/^ *\d+\t/gm, '');
  const size = Math.min(linesOf(unnumbered.trim()).length, lines.length);
  const places = nearest(lines, unnumbered, size).map((start) =>
    excerpt(lines, start - 1, start + Math.min(size, MAX_CANDIDATE_LINES) + 1),
  );
  const hints = [
    causeOf(text, wanted, unnumbered, replacement),
    places.length
      ? `Copy old_text exactly from the current text. The nearest:\n${places.join('\n--\n')}`
      : 'Nothing in the file is close to it. Read the file again.',
  ];
  const message = `old_text is not in ${path}, so nothing was written.`;
  return new PlntError('not_found', message, hints.filter(Boolean).join(' '));
}

function causeOf(text: string, wanted: string, unnumbered: string, replacement: string): string | null {
  if (unnumbered !== wanted && text.includes(unnumbered)) return 'Leave out the line numbers.';
  if (squeeze(text).includes(squeeze(wanted))) return 'Its white space differs.';
  return replacement.trim().length > 20 && text.includes(replacement) ? 'new_text is there already.' : null;
}

const squeeze = (text: string): string => text.replace(/\s+/g, '');

/** Visits a small hash of each three characters in a row, white space apart. Shorter text counts as one. */
function eachTrigram(text: string, visit: (hash: number) => void): void {
  let recent = 0;
  let count = 0;
  const hash = (): number => Math.imul(recent, 0x9e3779b1) >>> (32 - HASH_BITS);
  for (let index = 0; index < text.length; index++) {
    const code = text.charCodeAt(index);
    if (code <= 32) continue;
    recent = ((recent << 10) | (code & 0x3ff)) & 0x3fffffff;
    if (++count >= 3) visit(hash());
  }
  if (count === 1 || count === 2) visit(hash());
}

function likeness(a: string, b: string): number {
  const [first, second] = [new Set<number>(), new Set<number>()];
  eachTrigram(a, (hash) => first.add(hash));
  eachTrigram(b, (hash) => second.add(hash));
  return (2 * [...first].filter((hash) => second.has(hash)).length) / (first.size + second.size);
}

/** Where the runs of `size` lines start that share the most trigrams with `wanted`. One pass, with a sliding count. */
function nearest(lines: string[], wanted: string, size: number): number[] {
  const lacking = new Int32Array(2 ** HASH_BITS);
  for (const line of wanted.split('\n')) eachTrigram(line, (hash) => lacking[hash]!++);
  const total = lacking.reduce((sum, count) => sum + count);
  let shared = 0;
  let held = 0;
  const enter = (hash: number): void => {
    held++;
    if (lacking[hash]!-- > 0) shared++;
  };
  const leave = (hash: number): void => {
    held--;
    if (++lacking[hash]! > 0) shared--;
  };
  let runs: { start: number; score: number }[] = [];
  lines.forEach((line, index) => {
    eachTrigram(line, enter);
    if (index >= size) eachTrigram(lines[index - size] as string, leave);
    // old_text may be a part of a line, so extra text counts against a run only a little.
    const score = (shared / total) * (0.75 + (0.25 * shared) / held);
    if (index >= size - 1 && score >= 0.45) runs.push({ start: index - size + 1, score });
  });
  runs.sort((a, b) => b.score - a.score);
  const floor = (runs[0]?.score ?? 0) * 0.75;
  const starts: number[] = [];
  while (runs[0] && starts.length < MAX_CANDIDATES) {
    const { start } = runs[0];
    starts.push(start);
    runs = runs.filter((run) => run.score >= floor && Math.abs(run.start - start) >= size);
  }
  return starts.sort((a, b) => a - b);
}
