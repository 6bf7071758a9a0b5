/** Something that can be searched for. `lower` is its text in lower case, and its own name starts at `name`. */
export interface Candidate {
  lower: string;
  name: number;
}

export function candidateOf(text: string): Candidate {
  const lower = text.toLowerCase();
  return { lower, name: lower.lastIndexOf('/') + 1 };
}

/** How many characters it takes to meet the query's, in order, from `from` on. -1 if they are not all there. */
function spanOf(lower: string, query: string, from: number): number {
  const first = lower.indexOf(query[0] ?? '', from);
  let at = first;
  for (let index = 1; index < query.length && at >= 0; index++)
    at = lower.indexOf(query[index] ?? '', at + 1);
  return at < 0 ? -1 : at - first + 1;
}

/** Lower is better: a match in the name before one in the folders, whole before scattered, short before long. */
function costOf({ lower, name }: Candidate, query: string): number {
  const span = spanOf(lower, query, 0);
  if (span < 0) return Infinity;
  const inName = lower.indexOf(query, name);
  if (inName === name) return ((lower[name + query.length] ?? '.') === '.' ? 0 : 1000) + lower.length;
  if (inName >= 0) return 2000 + lower.length;
  const inPath = lower.lastIndexOf(query);
  if (inPath >= 0) return (inPath + query.length > name ? 3000 : 5000) + lower.length;
  const nameSpan = spanOf(lower, query, name);
  return (nameSpan < 0 ? 6000 + span * 8 : 4000 + nameSpan * 8) + lower.length;
}

const normal = (query: string): string => query.toLowerCase().replaceAll('\\', '/');

/** The best `limit` matches, best first. Equal ones keep their order. */
export function bestMatches<T extends Candidate>(
  candidates: readonly T[],
  typed: string,
  limit: number,
): T[] {
  const query = normal(typed);
  if (!query) return candidates.slice(0, limit);
  const best: { candidate: T; cost: number }[] = [];
  let worst = Infinity;
  for (const candidate of candidates) {
    const cost = costOf(candidate, query);
    if (cost >= worst) continue;
    best.splice(best.findLastIndex((other) => other.cost <= cost) + 1, 0, { candidate, cost });
    best.splice(limit);
    worst = best[limit - 1]?.cost ?? Infinity;
  }
  return best.map(({ candidate }) => candidate);
}

/** The characters of a name that the query's last part meets. None if it met only the folders. */
export function marksIn(name: string, typed: string): number[] {
  const lower = name.toLowerCase();
  const query = normal(typed).split('/').at(-1) ?? '';
  let at = Math.max(0, lower.indexOf(query)) - 1;
  const marks = query.split('').map((character) => (at = lower.indexOf(character, at + 1)));
  return marks.includes(-1) ? [] : marks;
}
