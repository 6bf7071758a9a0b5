import { rebase } from './rebase.ts';
import { tidy } from './tidy.ts';
import {
  authorOf,
  baseOf,
  compose,
  lastForm,
  proposalOf,
  sameVersion,
  type Version,
  type Weave,
  weaveOf,
} from './weave.ts';

/** Beyond this many pairs of a deleted and an added file, only unchanged files are seen as renamed. */
const MAX_COMPARISONS = 10_000;

interface Candidate {
  path: string;
  version: Version;
}

/** The old path for each new path. As in git, a file is renamed if half of its lines moved. */
export function findRenames(weaves: ReadonlyMap<string, Weave>): Map<string, string> {
  const renames = new Map<string, string>();
  const [deleted, added] = [new Set<Candidate>(), new Set<Candidate>()];
  for (const [path, weave] of weaves) {
    if (!lastForm(weave)) deleted.add({ path, version: baseOf(weave) });
    else if (!weave.base) added.add({ path, version: proposalOf(weave) });
  }
  const pair = (from: Candidate | undefined, to: Candidate): void => {
    if (!from || !deleted.has(from) || !added.has(to)) return;
    if ((from.version.form?.kind === 'link') !== (to.version.form?.kind === 'link')) return;
    renames.set(to.path, from.path);
    deleted.delete(from);
    added.delete(to);
  };
  const pairBy = (key: (file: Candidate) => string): void => {
    if (!deleted.size || !added.size) return;
    const waiting = new Map<string, Candidate[]>();
    for (const from of deleted) {
      const name = key(from);
      if (name && !waiting.get(name)?.push(from)) waiting.set(name, [from]);
    }
    for (const to of added) pair(waiting.get(key(to))?.shift(), to);
  };
  pairBy(({ path }) => path.toLowerCase());
  pairBy((file) => `${file.path.split('/').at(-1)}\0${bodyOf(file)}`);
  pairBy(bodyOf);
  if (!deleted.size || deleted.size * added.size > MAX_COMPARISONS) return renames;

  const telling = (file: Candidate): Set<string> => new Set(file.version.lines.filter((line) => line.trim()));
  const olds = [...deleted].map((from) => ({ from, lines: [...telling(from)] }));
  const scored = [...added].flatMap((to) => {
    const now = telling(to);
    return olds.map(({ from, lines }) => {
      const shared = lines.reduce((count, line) => count + Number(now.has(line)), 0);
      return { from, to, score: shared / Math.max(lines.length, now.size, 1) };
    });
  });
  for (const { from, to } of scored.filter(({ score }) => score >= 0.5).sort((a, b) => b.score - a.score)) {
    pair(from, to);
  }
  return renames;
}

function bodyOf({ version: { form, lines } }: Candidate): string {
  return form?.kind === 'link' ? form.target : form?.kind === 'binary' ? form.base64 : lines.join('');
}

/** Carries the user's edits of a renamed file to its new path. Null if they clash with the agents' edits. */
export function carryRename(from: Weave, to: Weave, current: Version): [Weave, Weave] | null {
  if (sameVersion(baseOf(from), current)) return [from, to];
  const by = authorOf(from);
  const merged = rebase(weaveOf(baseOf(from), proposalOf(to), by), current);
  if (merged.conflict) return null;
  return [
    weaveOf(current, proposalOf(from), by),
    tidy(compose(to, weaveOf(proposalOf(to), proposalOf(merged.weave), by))),
  ];
}
