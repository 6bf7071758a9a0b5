/** A pending file as the user is shown it. */
import { createHash } from 'node:crypto';
import type { ChangedFile, Hunk, LineRange, Sides } from '../../protocol/changes.ts';
import { plural } from '../../protocol/format.ts';
import { pathsOf, type PendingFile } from './pending.ts';
import { rebase } from './rebase.ts';
import {
  agentsOf,
  authorOf,
  baseOf,
  type Form,
  inBase,
  inProposal,
  lastForm,
  type Line,
  proposalOf,
  runsOf,
  sameForm,
  textsOf,
  type Version,
  type Weave,
  weaveOf,
} from './weave.ts';

export interface PendingHunk extends Hunk {
  /** Some lines of a text file, its mode and encoding, or the file as a whole. */
  scope: 'lines' | 'form' | 'file';
  lines: Line[];
  before: LineRange;
  after: LineRange;
  conflict: boolean;
}

const EXCERPT_LINES = 3;
const EXCERPT_WIDTH = 120;

export function digest(...parts: unknown[]): string {
  return createHash('sha256').update(JSON.stringify(parts)).digest('hex').slice(0, 12);
}

export const agentsOfWeave = (weave: Weave): string[] => [
  ...new Set([...weave.forms.map(({ by }) => by.agent), ...agentsOf(weave.lines)]),
];

/** From what the user has to what they would get, across a rename too. */
export function shownWeave({ weave, stored, from, whole, conflict }: PendingFile): Weave {
  if (!from || whole) return weave;
  const by = authorOf(from.stored);
  if (!conflict) return weaveOf(baseOf(from.weave), proposalOf(weave), by);
  return rebase(weaveOf(baseOf(from.stored), proposalOf(stored), by), baseOf(from.weave)).weave;
}

/** An id covers all that accepting the hunk would write, so it stops matching when an agent edits the hunk. */
export function hunksOf(file: PendingFile): PendingHunk[] {
  const { path, weave, sources } = file;
  if (file.from || file.whole || weave.base?.kind !== 'text' || lastForm(weave)?.kind !== 'text') {
    const shown = shownWeave(file);
    const parts = pathsOf(file);
    const extent = ({ form, lines }: Version): LineRange => ({
      start: 0,
      end: form && form.kind !== 'text' ? 1 : lines.length,
    });
    return [
      {
        id: digest(parts.map((part) => [part.path, baseOf(part.stored), proposalOf(part.stored)])),
        agents: [...new Set(parts.flatMap((part) => agentsOfWeave(part.stored)))],
        added: shown.lines.filter((line) => line.by && !line.cut).length,
        removed: shown.lines.filter((line) => line.cut && !line.by).length,
        scope: 'file',
        lines: shown.lines,
        before: extent(baseOf(shown)),
        after: extent(proposalOf(shown)),
        conflict: Boolean(file.conflict),
      },
    ];
  }

  const hunks: PendingHunk[] = [];
  if (!sameForm(weave.base, lastForm(weave))) {
    const top = { start: 0, end: 0 };
    hunks.push({
      id: digest(path, lastForm(weave)),
      agents: [...new Set(weave.forms.map(({ by }) => by.agent))],
      ...{ added: 0, removed: 0, scope: 'form', lines: [], before: top, after: top, conflict: false },
    });
  }
  let shift = 0;
  for (const { lines, start, end } of runsOf(weave.lines)) {
    const added = lines.filter(inProposal).length;
    if (!added && start === end) continue;
    const own = lines.flatMap((line) => sources.get(line) ?? [line]);
    const stamps = [...new Set(own.map(({ by, cut }) => `${by?.id} ${cut?.id}`))].sort();
    hunks.push({
      id: digest(path, stamps, textsOf(own, inBase), textsOf(own, inProposal)),
      agents: agentsOf(own),
      added,
      removed: end - start,
      scope: 'lines',
      lines,
      before: { start, end },
      after: { start: start + shift, end: start + shift + added },
      conflict: lines.some((line) => line.clash),
    });
    shift += added - (end - start);
  }
  return hunks;
}

export function summaryOf(file: PendingFile, hunks: PendingHunk[]): ChangedFile {
  const weave = file.whole ? file.stored : file.weave;
  const [before, after] = [file.from ? file.from.weave.base : weave.base, lastForm(weave)];
  const kinds = [before?.kind, after?.kind];
  const mode = before && after && { before: modeOf(before), after: modeOf(after) };
  return {
    path: file.path,
    status: file.from ? 'renamed' : !before ? 'added' : !after ? 'deleted' : 'modified',
    ...(file.from && { from: file.from.path }),
    kind: kinds.includes('link') ? 'link' : kinds.includes('binary') ? 'binary' : 'text',
    ...(mode && mode.before !== mode.after && { mode }),
    conflict: Boolean(file.conflict),
    agents: [...new Set(hunks.flatMap((hunk) => hunk.agents))],
    hunks: hunks.map(({ id, agents, added, removed }) => ({ id, agents, added, removed })),
  };
}

function modeOf(form: NonNullable<Form>): string {
  return form.kind === 'link' ? '120000' : (0o100000 | form.mode).toString(8);
}

export function sideText({ form, lines }: Version): string | null {
  if (!form) return null;
  if (form.kind === 'text') return lines.join('').toWellFormed();
  if (form.kind === 'link') return `Link to ${form.target}\n`;
  return `Binary file, ${plural(Buffer.byteLength(form.base64, 'base64'), 'byte')}, digest ${digest(form.base64)}\n`;
}

export function sidesOf(file: PendingFile): Sides {
  const [hunks, shown] = [hunksOf(file), shownWeave(file)];
  return {
    file: summaryOf(file, hunks),
    before: sideText(baseOf(shown)),
    after: sideText(proposalOf(shown)),
    proposal: sideText(proposalOf(file.stored)),
    places: hunks.map(({ id, before, after, conflict }) => ({ id, before, after, conflict })),
  };
}

/** Enough of a hunk for an agent to recognise it. With `agent`, only that agent's lines. */
export function excerptOf(file: PendingFile, hunk: PendingHunk, agent?: string): string {
  const { status, from, mode } = summaryOf(file, []);
  const quote = (sign: string, mark: 'by' | 'cut', other: 'by' | 'cut'): string[] => {
    const lines = hunk.lines.filter(
      (line) => line[mark] && (agent ? line[mark].agent === agent : !line[other]) && line.text.trim(),
    );
    const head = lines
      .slice(0, EXCERPT_LINES)
      .map(({ text }) => sign + text.slice(0, EXCERPT_WIDTH).trimEnd());
    return lines.length > EXCERPT_LINES ? [...head, `${sign}…`] : head;
  };
  const title = {
    lines: `line ${hunk.before.start + 1}`,
    form: mode ? `mode ${mode.before} to ${mode.after}` : 'encoding',
    file: from ? `renamed from ${from}` : `file ${status}`,
  }[hunk.scope];
  return [`@@ ${title}`, ...quote('-', 'cut', 'by'), ...quote('+', 'by', 'cut')].join('\n').toWellFormed();
}
