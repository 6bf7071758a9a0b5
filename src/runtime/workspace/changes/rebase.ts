/** The three-way merge: a weave is carried over to a file that has changed since the weave's base. */
import type { LineRange } from '../../protocol/changes.ts';
import { endingOf, withEnding } from '../text.ts';
import { diffLines, type LineEdit } from './diff.ts';
import {
  authorOf,
  baseOf,
  type Form,
  inProposal,
  isChanged,
  isPending,
  type Line,
  proposalOf,
  replaceRuns,
  type Run,
  runsOf,
  sameLines,
  sameVersion,
  textsOf,
  unchanged,
  type Version,
  type Weave,
  weaveOf,
} from './weave.ts';

export interface Rebased {
  /** Its base is the current file. Where the two clash, its proposal has the agents' text. */
  weave: Weave;
  /** Why it cannot be accepted as it is. */
  conflict?: string;
  /** The clash is about the file as a whole, and not about some of its lines. */
  whole?: boolean;
  /** For a line of `weave` that stands in for others, the lines of the original weave. */
  sources: Map<Line, Line[]>;
}

const SAME_LINES = 'You and an agent changed the same lines.';

/** A stretch of the base that the user, the agents or both have changed. */
interface Cluster {
  start: number;
  end: number;
  edits: LineEdit[];
  runs: Run[];
}

/** A cluster, as it stands in the user's file and in the proposal. */
interface Place extends Pick<Cluster, 'edits' | 'runs'> {
  mine: LineRange;
  theirs: LineRange;
}

export function rebase(weave: Weave, current: Version): Rebased {
  const [base, proposal] = [baseOf(weave), proposalOf(weave)];
  const sources = new Map<Line, Line[]>();
  const merged = (forms: Weave['forms'], lines: Line[]): Rebased => {
    const result = { base: current.form, forms, lines };
    if (!isPending(result)) return { weave: unchanged(current), sources };
    return { weave: result, sources, conflict: lines.some((line) => line.clash) ? SAME_LINES : undefined };
  };
  if (sameVersion(base, current)) return merged(weave.forms, weave.lines);
  if (sameVersion(base, proposal)) return { weave: unchanged(current), sources };

  const forms = weave.forms.map(({ by, form }) => ({ by, form: mergeForm(base.form, form, current.form) }));
  const by = authorOf(weave);
  if (sameBody(proposal, current)) return merged(forms.slice(-1), unchanged(current).lines);
  if ([base, proposal, current].every(({ form }) => form?.kind === 'text')) {
    return merged(forms, mergeLines(followEnding(weave, base, current, sources), current.lines, sources));
  }
  // A change of mode alone goes with any change of content, but a deletion goes with nothing.
  if (current.form && sameBody(base, current)) return merged(forms, weave.lines);
  if (current.form?.kind === 'binary' && proposal.form?.kind === 'binary' && sameBody(base, proposal)) {
    const mode = mergeMode(base.form, proposal.form.mode, current.form);
    return merged([{ by, form: { ...current.form, mode } }], []);
  }
  const form = mergeForm(base.form, proposal.form, current.form);
  const conflict = !current.form
    ? 'You deleted the file, and an agent changed it.'
    : !proposal.form
      ? 'You changed the file, and an agent deleted it.'
      : `You and an agent both ${base.form ? 'changed' : 'created'} the file.`;
  return { weave: weaveOf(current, { ...proposal, form }, by), conflict, whole: true, sources };
}

function sameBody(a: Version, b: Version): boolean {
  const modeless = ({ form, lines }: Version): Version => ({
    form: form && 'mode' in form ? { ...form, mode: 0 } : form,
    lines,
  });
  return sameVersion(modeless(a), modeless(b));
}

/** The user's mode, with the bits that the agents changed. */
function mergeMode(base: Form, mode: number, current: Form): number {
  if (!current || current.kind === 'link') return mode;
  if (!base || base.kind === 'link') return current.mode;
  const changed = base.mode ^ mode;
  return (current.mode & ~changed) | (mode & changed);
}

function mergeForm(base: Form, form: Form, current: Form): Form {
  if (!form || form.kind === 'link') return form;
  const mode = mergeMode(base, form.mode, current);
  const kept = form.kind === 'text' && base?.kind === 'text' && form.encoding === base.encoding;
  return kept && current?.kind === 'text' ? { ...current, mode } : { ...form, mode };
}

/** When the user has converted the file's line endings, the agents' lines are converted too. */
function followEnding(weave: Weave, base: Version, current: Version, sources: Rebased['sources']): Weave {
  const text = current.lines.join('');
  const ending = endingOf(text);
  const converted = ending !== endingOf(base.lines.join('')) && text === withEnding(text, ending);
  if (!converted || !text.includes('\n')) return weave;
  const lines = weave.lines.map((line) => {
    const copy = { ...line, text: withEnding(line.text, ending) };
    if (isChanged(line)) sources.set(copy, [line]);
    return copy;
  });
  return replaceRuns({ ...weave, lines }, (run) => {
    const old = run.lines.filter((line) => !line.by).map((line) => line.text);
    return sameLines(old, textsOf(run.lines, inProposal)) ? old.map((text) => ({ text })) : run.lines;
  });
}

function mergeLines(weave: Weave, current: string[], sources: Rebased['sources']): Line[] {
  const proposal = textsOf(weave.lines, inProposal);
  const places = placesOf(clustersOf(diffLines(baseOf(weave).lines, current), runsOf(weave.lines), current));
  const lines: Line[] = [];
  let at = 0;
  for (let index = 0; index < places.length; index++) {
    const { edits, runs, mine, theirs } = places[index]!;
    const agreed = lastAgreed(places, index, current, proposal);
    index = agreed ?? index;
    if (agreed !== undefined || !runs.length) continue;
    while (at < mine.start) lines.push({ text: current[at++]! });
    at = mine.end;
    const woven = runs.flatMap((run) => run.lines);
    if (!edits.length) woven.forEach((line) => lines.push(line));
    else {
      const stamp = (woven[0]!.by ?? woven[0]!.cut)!;
      const first = lines.length;
      for (const text of current.slice(mine.start, mine.end)) lines.push({ text, cut: stamp, clash: true });
      for (const text of proposal.slice(theirs.start, theirs.end))
        lines.push({ text, by: stamp, clash: true });
      for (const line of lines.slice(first)) sources.set(line, []);
      sources.set(
        lines[first]!,
        woven.flatMap((line) => sources.get(line) ?? [line]),
      );
    }
  }
  while (at < current.length) lines.push({ text: current[at++]! });
  return lines;
}

function placesOf(clusters: Cluster[]): Place[] {
  let [myShift, theirShift] = [0, 0];
  return clusters.map(({ start, end, edits, runs }) => {
    const [myStart, theirStart] = [start + myShift, start + theirShift];
    for (const edit of edits) myShift += edit.to - edit.from - (edit.end - edit.start);
    for (const run of runs) theirShift += run.lines.filter(inProposal).length - (run.end - run.start);
    const mine = { start: myStart, end: end + myShift };
    return { edits, runs, mine, theirs: { start: theirStart, end: end + theirShift } };
  });
}

/**
 * The place up to which both sides, from `first` on, made the same text. Among repeated lines one change can be
 * cut into hunks in several ways, and merging two of those would make it twice.
 */
function lastAgreed(
  places: Place[],
  first: number,
  current: string[],
  proposal: string[],
): number | undefined {
  const shift = places[first]!.theirs.start - places[first]!.mine.start;
  for (let last = first, at = places[first]!.mine.start; last < places.length; last++) {
    const { mine, theirs } = places[last]!;
    for (; at < mine.end; at++) if (current[at] !== proposal[at + shift]) return undefined;
    if (theirs.end - mine.end === shift) return last;
  }
  return undefined;
}

function clustersOf(edits: LineEdit[], runs: Run[], current: string[]): Cluster[] {
  const parts = [
    ...edits.map((edit) => ({ ...edit, added: current.slice(edit.from, edit.to), edits: [edit], runs: [] })),
    ...runs.map((run) => ({ ...run, added: textsOf(run.lines, inProposal), edits: [], runs: [run] })),
  ].sort((a, b) => a.start - b.start || a.end - b.end);

  const clusters: Cluster[] = [];
  let furthest: Part | undefined;
  for (const part of parts) {
    const cluster = clusters.at(-1);
    const tangled = cluster?.edits.length && cluster.runs.length && part.start === cluster.end;
    if (cluster && furthest && (part.start < cluster.end || tangled || collide(furthest, part))) {
      cluster.edits.push(...part.edits);
      cluster.runs.push(...part.runs);
      cluster.end = Math.max(cluster.end, part.end);
    } else clusters.push({ start: part.start, end: part.end, edits: part.edits, runs: part.runs });
    if (!furthest || part.end >= furthest.end) furthest = part;
  }
  return clusters;
}

interface Part {
  start: number;
  end: number;
  added: string[];
  /** Empty for a change of the agents. */
  edits: LineEdit[];
}

/** Changes to neighbouring lines merge, unless their order is in doubt or they may be the same change. */
function collide(first: Part, second: Part): boolean {
  if (first.end !== second.start) return false;
  if (first.start === second.end || first.added.at(-1)?.endsWith('\n') === false) return true;
  const [user, agents] = first.edits.length ? [first, second] : [second, first];
  // What the agents added may belong to the block that the user removed.
  if (!user.added.length && agents.start === agents.end) return true;
  const added = new Set(first.added.filter((line) => line.trim()));
  return second.added.some((line) => added.has(line));
}
