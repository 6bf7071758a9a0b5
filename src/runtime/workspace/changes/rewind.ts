import type { ChangeStore } from '../../protocol/change-store.ts';
import type { DecidedFile } from '../../protocol/changes.ts';
import type { Folder } from '../folder.ts';
import type { Division } from './decision.ts';
import { agentsOfWeave } from './hunks.ts';
import { caseExact, setAgainst } from './pending.ts';
import { rebase } from './rebase.ts';
import { split } from './split.ts';
import { tidy } from './tidy.ts';
import { isPending, proposalOf, runsOf, unchanged, unpack, versionOf, weaveOf } from './weave.ts';

/**
 * Takes the work of a session's latest runs out of the pending changes. A weave forgets lines that a later
 * run changed back, so a file starts from its checkpoint, unless a decision has outdated that.
 */
export function divideRuns(
  store: ChangeStore,
  folder: Folder,
  runs: readonly string[],
): { file: DecidedFile; division: Division }[] {
  const checkpoints = new Map(
    store
      .checkpoints(runs)
      .reverse()
      .map((each) => [each.path, each]),
  );
  const paths = [...new Set([...store.pendingFiles().map(({ path }) => path), ...checkpoints.keys()])].sort();
  const read = caseExact(folder.root, paths, folder.read);

  return paths.flatMap((path) => {
    const [data, checkpoint] = [store.file(path), checkpoints.get(path)];
    const stored = data ? unpack(data) : unchanged(versionOf(read(path)));
    const start = checkpoint ? unpack(checkpoint.data) : stored;
    const [kept, later] = split(start, ({ run }) => run === undefined || !runs.includes(run));
    if (!checkpoint && !isPending(later)) return [];

    const part = setAgainst(read, [{ path, stored }])[0]!;
    const carried = rebase(tidy(kept), versionOf(part.current));
    const taken = checkpoint
      ? weaveOf(proposalOf(carried.weave), proposalOf(part.weave), {
          agent: checkpoint.agent,
          run: checkpoint.run,
        })
      : later;
    if (!isPending(taken)) return [];
    const left = carried.conflict ? { ...tidy(kept), parked: true } : carried.weave;
    const file = { path, hunks: runsOf(taken.lines).length || 1, agents: agentsOfWeave(taken) };
    return [{ file, division: { part, taken, left } }];
  });
}
