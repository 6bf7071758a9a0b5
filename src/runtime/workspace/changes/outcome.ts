import type { ReviewResult } from '../../protocol/changes.ts';
import type { Content } from '../content.ts';
import type { Folder } from '../folder.ts';
import { obstaclesOf } from './obstacles.ts';
import { pathsOf, type PendingFile } from './pending.ts';
import { contentOf, isPending, proposalOf } from './weave.ts';

/** What accepting everything would do. */
export interface Outcome {
  /** What each changed path would hold. */
  contents: Map<string, Content>;
  /** The files that would be left alone, each with the cause. */
  conflicts: ReviewResult['conflicts'];
}

export function outcomeOf(folder: Folder, files: PendingFile[]): Outcome {
  const outcome: Outcome = { contents: new Map(), conflicts: [] };
  const groups = files.map((file) =>
    file.conflict ? [] : pathsOf(file).filter(({ weave }) => isPending(weave)),
  );
  obstaclesOf(folder, groups).forEach((obstacle, index) => {
    const { path, conflict: reason = obstacle } = files[index]!;
    if (reason) outcome.conflicts.push({ path, reason });
    else
      for (const { path, weave } of groups[index]!) outcome.contents.set(path, contentOf(proposalOf(weave)));
  });
  return outcome;
}
