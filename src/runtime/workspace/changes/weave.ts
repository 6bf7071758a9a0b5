/**
 * A file's pending change is a weave: every line of its base and of each later version, in order, marked
 * with who added it and who removed it. Hunks are read off the weave and never diffed again, so deciding one
 * cannot move another, however often lines repeat.
 */
import type { Content } from '../content.ts';
import { decode, encode, type Encoding } from '../text.ts';
import { diffLines, splitLines } from './diff.ts';

export interface Author {
  agent: string;
  run?: string;
}

/** One edit. The id tells apart hunks that read the same. */
export interface Stamp extends Author {
  id: string;
}

export interface Line {
  text: string;
  /** Absent on a line of the base. */
  by?: Stamp;
  /** Absent on a line of the proposal. */
  cut?: Stamp;
  /** Part of a hunk that would replace the user's own edit. */
  clash?: true;
}

/** All about a file but its lines. Null where there is no file. */
export type Form =
  | { kind: 'text'; encoding: Encoding; mode: number }
  | { kind: 'binary'; base64: string; mode: number }
  | { kind: 'link'; target: string }
  | null;

export interface Weave {
  base: Form;
  /** The agents' changes of form, oldest first. No text form follows one of another kind. */
  forms: { by: Author; form: Form }[];
  lines: Line[];
  /** It clashed at the last refresh, so the private copy holds the user's file. */
  parked?: boolean;
}

/** One state of a file. Only text has lines. */
export interface Version {
  form: Form;
  lines: string[];
}

/** Up to this many lines of a replacement are woven in pairs, the old line before the new. */
const MAX_PAIRS = 500;

export const inBase = (line: Line): boolean => !line.by;
export const inProposal = (line: Line): boolean => !line.cut;
/** Where a hunk clashes, agents go on working with the user's lines. */
export const inCopy = (line: Line): boolean => (line.clash ? !line.by : !line.cut);
export const isChanged = (line: Line): boolean => Boolean(line.by ?? line.cut);

export function textsOf(lines: readonly Line[], side: (line: Line) => boolean): string[] {
  return lines.filter(side).map((line) => line.text);
}

export const lastForm = (weave: Weave): Form => (weave.forms.length ? weave.forms.at(-1)!.form : weave.base);
export const baseOf = (weave: Weave): Version => ({ form: weave.base, lines: textsOf(weave.lines, inBase) });
export const proposalOf = (weave: Weave, side = inProposal): Version => ({
  form: lastForm(weave),
  lines: textsOf(weave.lines, side),
});

export const sameAuthor = (a: Author | undefined, b: Author): boolean =>
  a?.agent === b.agent && a.run === b.run;
export const sameForm = (a: Form, b: Form): boolean => JSON.stringify(a) === JSON.stringify(b);
export const sameLines = (a: readonly string[], b: readonly string[]): boolean =>
  a.length === b.length && a.every((line, index) => line === b[index]);
export const sameVersion = (a: Version, b: Version): boolean =>
  sameForm(a.form, b.form) && sameLines(a.lines, b.lines);
export const isPending = (weave: Weave): boolean => !sameVersion(baseOf(weave), proposalOf(weave));

export function versionOf(content: Content): Version {
  if (!content) return { form: null, lines: [] };
  if (content.kind === 'link') return { form: { kind: 'link', target: content.target }, lines: [] };
  const { bytes, mode } = content;
  const file = decode(bytes);
  if (!file) return { form: { kind: 'binary', base64: bytes.toString('base64'), mode }, lines: [] };
  return { form: { kind: 'text', encoding: file.encoding, mode }, lines: splitLines(file.text) };
}

export function contentOf({ form, lines }: Version): Content {
  if (!form || form.kind === 'link') return form;
  const bytes =
    form.kind === 'binary'
      ? Buffer.from(form.base64, 'base64')
      : encode({ encoding: form.encoding, text: lines.join('') });
  return { kind: 'file', bytes, mode: form.mode };
}

export const newStamp = (author: Author): Stamp => ({ ...author, id: Math.random().toString(36).slice(2) });

export function unchanged({ form, lines }: Version): Weave {
  return { base: form, forms: [], lines: lines.map((text) => ({ text })) };
}

/** The change from one version to another, as one agent's. */
export function weaveOf(before: Version, after: Version, { agent, run }: Author): Weave {
  const lines: Line[] = [];
  let at = 0;
  for (const { start, end, from, to } of diffLines(before.lines, after.lines)) {
    while (at < start) lines.push({ text: before.lines[at++]! });
    const stamp = newStamp({ agent, run });
    let added = from;
    for (; at < end; at++) {
      lines.push({ text: before.lines[at]!, cut: stamp });
      if (added < to && added - from < MAX_PAIRS) lines.push({ text: after.lines[added++]!, by: stamp });
    }
    while (added < to) lines.push({ text: after.lines[added++]!, by: stamp });
  }
  while (at < before.lines.length) lines.push({ text: before.lines[at++]! });
  const forms = sameForm(before.form, after.form) ? [] : [{ by: { agent, run }, form: after.form }];
  return { base: before.form, forms, lines };
}

/** The change that takes a weave's proposal back to its base. */
export function inverse(weave: Weave): Weave {
  return {
    base: lastForm(weave),
    forms: weave.forms.slice(-1).map(({ by }) => ({ by, form: weave.base })),
    lines: weave.lines.map(({ text, by, cut }) => ({ text, by: cut, cut: by })),
  };
}

/** One change after another. The base of `second` must be the `side` of `earlier`. */
export function compose(earlier: Weave, second: Weave, side = inProposal): Weave {
  const first = handedOver(earlier, second);
  const lines: Line[] = [];
  let at = 0;
  for (const line of second.lines) {
    if (line.by) {
      lines.push(line);
      continue;
    }
    while (!side(first.lines[at]!)) lines.push(first.lines[at++]!);
    const own = first.lines[at++]!;
    if (!line.cut) lines.push(own);
    else if (!sameAuthor(own.by, line.cut)) lines.push({ ...line, by: own.by });
  }
  const all = [...first.forms, ...second.forms];
  const lastText = all.findLastIndex(({ form }) => form?.kind === 'text');
  const forms = all.filter(({ by, form }, index) =>
    form?.kind === 'text' ? true : index > lastText && !sameAuthor(all[index + 1]?.by, by),
  );
  return { base: first.base, forms, lines: lines.concat(first.lines.slice(at)) };
}

/**
 * Text that is written where someone else left none replaces their change. Their removal of every line would
 * otherwise stand alone, and a decision on either author would give an empty file, or both texts in one.
 */
function handedOver(first: Weave, second: Weave): Weave {
  const [last, [next]] = [first.forms.at(-1), second.forms];
  if (!last || last.form?.kind === 'text' || next?.form?.kind !== 'text') return first;
  return sameAuthor(last.by, next.by) ? first : weaveOf(baseOf(first), proposalOf(first), next.by);
}

/** A stretch of changed lines between two unchanged ones. */
export interface Run {
  lines: Line[];
  /** Where it stands among the weave's lines. */
  index: number;
  /** The lines that it replaces, counted on the `side` given to `runsOf`. */
  start: number;
  end: number;
}

export function runsOf(lines: readonly Line[], side = inBase): Run[] {
  const runs: Run[] = [];
  let run: Run | undefined;
  let at = 0;
  lines.forEach((line, index) => {
    if (!isChanged(line)) run = undefined;
    else if (!run) runs.push((run = { lines: [], index, start: at, end: at }));
    if (side(line)) at++;
    if (!run) return;
    run.lines.push(line);
    run.end = at;
  });
  return runs;
}

/** Someone who had a hand in a pending weave, for a change that is made on their behalf. */
export function authorOf({ forms, lines }: Weave): Author {
  const line = lines.findLast(isChanged);
  return forms.at(-1)?.by ?? (line!.cut ?? line!.by)!;
}

export function agentsOf(lines: readonly Line[]): string[] {
  const agents = new Set<string>();
  for (const { by, cut } of lines) {
    if (by) agents.add(by.agent);
    if (cut) agents.add(cut.agent);
  }
  return [...agents];
}

export function replaceRuns(weave: Weave, replace: (run: Run) => Line[], side = inBase): Weave {
  const lines: Line[] = [];
  let at = 0;
  for (const run of runsOf(weave.lines, side)) {
    while (at < run.index) lines.push(weave.lines[at++]!);
    for (const line of replace(run)) lines.push(line);
    at += run.lines.length;
  }
  return { ...weave, lines: lines.concat(weave.lines.slice(at)) };
}

/** Neighbouring lines with the same marks are stored as one. */
export function pack(weave: Weave): string {
  const lines: Line[] = [];
  let [last, open]: [Line | undefined, boolean] = [undefined, false];
  for (const { text, by, cut, clash } of weave.lines) {
    if (last && !open && last.by?.id === by?.id && last.cut?.id === cut?.id && last.clash === clash) {
      last.text += text;
    } else lines.push((last = { text, by, cut, clash }));
    open = !text.endsWith('\n');
  }
  return JSON.stringify({ base: weave.base, forms: weave.forms, lines, parked: weave.parked || undefined });
}

/** False only for a packed weave that neither creates nor deletes its file. Cheaper than unpacking. */
export const mayCreateOrDelete = (data: string): boolean =>
  data.startsWith('{"base":null') || data.includes('"form":null');

export function unpack(data: string): Weave {
  const weave = JSON.parse(data) as Weave;
  const lines: Line[] = [];
  for (const { text: joined, by, cut, clash } of weave.lines) {
    for (const text of splitLines(joined)) lines.push({ text, by, cut, clash });
  }
  return { ...weave, lines };
}
