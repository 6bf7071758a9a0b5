import { endingOf } from '../text.ts';
import { tidy } from './tidy.ts';
import {
  type Author,
  authorOf,
  compose,
  inProposal,
  type Line,
  proposalOf,
  sameAuthor,
  type Stamp,
  type Weave,
  weaveOf,
} from './weave.ts';

/** Whether an agent's mark on a line, or with no line its change of form, is meant. */
export type Pick = (author: Author, line?: Line) => boolean;

/**
 * Divides a change into two that follow each other: what `pick` means, and the rest. Accepting takes the
 * first of them and rejecting drops the second.
 */
export function split(weave: Weave, pick: Pick): [Weave, Weave] {
  const first: Weave = { base: weave.base, forms: weave.forms.filter(({ by }) => pick(by)), lines: [] };
  const last = first.forms.at(-1);
  const remover = last && last.form?.kind !== 'text' ? { ...last.by, id: 'form' } : undefined;
  const later: Line[] = [];

  weave.lines.forEach((line, index) => {
    const { text, by, clash } = line;
    const inFirst = !by || pick(by, line);
    let firstCut: Stamp | undefined;
    if (line.cut && pick(line.cut, line)) firstCut = line.cut;
    else if (line.cut && inFirst) firstCut = heirOf(weave.lines, index, pick) ?? remover;
    if (inFirst) first.lines.push({ text, by, cut: firstCut, clash: (by ?? firstCut) && clash });
    if (firstCut) return;
    const laterBy = inFirst ? undefined : by;
    later.push({ text, by: laterBy, cut: line.cut, clash: (laterBy ?? line.cut) && clash });
  });

  const forms = weave.forms.slice(last ? weave.forms.indexOf(last) + 1 : 0);
  // Lines in a file that someone else created need a file to stand in.
  const author = first.lines.find(inProposal)?.by;
  if (!last && author && weave.base?.kind !== 'text') first.forms.push({ by: author, form: forms[0]!.form });
  return endLines(first, { base: proposalOf(first).form, forms, lines: later });
}

/** If a line was replaced, and a picked edit replaced the replacement, that edit removes the line as well. */
function heirOf(lines: Line[], index: number, pick: Pick): Stamp | undefined {
  for (let at = index + 1; lines[at]?.cut && sameAuthor(lines[at]!.by, lines[at - 1]!.cut!); at++) {
    if (pick(lines[at]!.cut!, lines[at])) return lines[at]!.cut;
  }
  return undefined;
}

/** A last line without a newline needs one when, between the two changes, it is no longer last. */
function endLines(first: Weave, second: Weave): [Weave, Weave] {
  const between = proposalOf(first);
  const open = (line: string, index: number): boolean =>
    !line.endsWith('\n') && index < between.lines.length - 1;
  if (!between.lines.some(open)) return [first, second];
  const ending = endingOf(between.lines.join(''));
  const lines = between.lines.map((line, index) => (open(line, index) ? line + ending : line));

  const fix = weaveOf(between, { ...between, lines }, authorOf({ ...first, forms: [] }));
  const back = weaveOf({ ...between, lines }, between, authorOf({ ...second, forms: [] }));
  return [tidy(compose(first, fix)), tidy(compose(back, second))];
}
