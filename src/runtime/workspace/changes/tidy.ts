import { diffLines } from './diff.ts';
import {
  baseOf,
  inBase,
  inProposal,
  isPending,
  type Line,
  newStamp,
  replaceRuns,
  type Run,
  type Stamp,
  textsOf,
  unchanged,
  type Weave,
} from './weave.ts';

/** Brings a weave that was put together from several edits into its plainest shape. */
export function tidy(weave: Weave): Weave {
  return isPending(weave) ? stampApart(replaceRuns(weave, withoutRestored)) : unchanged(baseOf(weave));
}

/** Lines that were removed and later put back are no change. */
function withoutRestored({ lines }: Run): Line[] {
  const stamps = new Set(lines.flatMap(({ by, cut }) => [by?.id, cut?.id]).filter(Boolean));
  if (stamps.size < 2 || lines.some((line) => line.clash)) return lines;
  const [old, now] = [textsOf(lines, inBase), textsOf(lines, inProposal)];
  const edits = diffLines(old, now);
  const groups = edits.map((): Line[] => []);
  let [i, j, oldEdit, newEdit] = [0, 0, 0, 0];
  for (const line of lines) {
    if (inBase(line)) {
      while (edits[oldEdit] && edits[oldEdit]!.end <= i) oldEdit++;
      if (edits[oldEdit] && edits[oldEdit]!.start <= i) groups[oldEdit]!.push(line);
      i++;
    } else {
      // A line that one agent added and another removed stays with the edit that it borders on.
      while (edits[newEdit] && edits[newEdit]!.to + (line.cut ? 1 : 0) <= j) newEdit++;
      if (edits[newEdit] && edits[newEdit]!.from <= j) groups[newEdit]!.push(line);
      if (!line.cut) j++;
    }
  }
  const kept = (from = 0, to?: number): Line[] => old.slice(from, to).map((text) => ({ text }));
  return edits
    .flatMap((edit, index) => kept(edits[index - 1]?.end, edit.start).concat(groups[index]!))
    .concat(kept(edits.at(-1)?.end));
}

/** One edit may have come apart into hunks that read the same. Each needs a stamp of its own for its id. */
function stampApart(weave: Weave): Weave {
  const used = new Set<string>();
  return replaceRuns(weave, ({ lines }) => {
    const own = new Map<string, Stamp>();
    const restamp = (stamp?: Stamp): Stamp | undefined => {
      if (!stamp) return undefined;
      if (!own.has(stamp.id)) own.set(stamp.id, used.has(stamp.id) ? newStamp(stamp) : stamp);
      used.add(stamp.id);
      return own.get(stamp.id);
    };
    return lines.map((line) => ({ ...line, by: restamp(line.by), cut: restamp(line.cut) }));
  });
}
