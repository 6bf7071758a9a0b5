import type { ChangeStore } from '../../protocol/change-store.ts';
import { PlntError } from '../../protocol/errors.ts';
import type { Content } from '../content.ts';
import { type Folder, sameContent } from '../folder.ts';
import { isInGit } from '../paths.ts';
import { diffLines } from './diff.ts';
import { loadPending, pathsOf, saveWeave } from './pending.ts';
import { rebase } from './rebase.ts';
import { tidy } from './tidy.ts';
import {
  type Author,
  compose,
  contentOf,
  inBase,
  inCopy,
  pack,
  proposalOf,
  replaceRuns,
  sameVersion,
  textsOf,
  unchanged,
  unpack,
  type Version,
  versionOf,
  type Weave,
  weaveOf,
} from './weave.ts';

/** The largest file whose change can be recorded. */
export const MAX_CHANGE_BYTES = 32 * 1024 * 1024;

/** A session's pending changes, as its private copy needs them. */
export interface ChangeSet {
  /**
   * Records that an agent turned `before`, which the copy held, into `after`. If a review decision came in
   * between, the edit is merged with it and `altered` reports the path. Nothing under `.git` is recorded.
   */
  record: (path: string, before: Content, after: Content, agent: string) => void;
  /** Makes all the `record` calls of `work` one transaction. */
  batch: <T>(work: () => T) => T;
  /** What the copy must hold at pending paths. Paths that clashed are absent: they follow the user's folder. */
  overlay: () => ReadonlyMap<string, Content>;
  /** The paths that the copy must rewrite since the last call or `refresh`, with what they must hold. */
  altered: () => ReadonlyMap<string, Content>;
  /** Carries pending changes over the user's edits, and returns the paths where the two clash. */
  refresh: (folder: Folder) => string[];
}

/** Edits are marked with `run`, so that a rewind can take them out. */
export function openChangeSet(store: ChangeStore, run?: string): ChangeSet {
  let seen = 0;
  return {
    record(path, before, after, agent) {
      if (isInGit(path) || sameContent(before, after)) return;
      if ([before, after].some((side) => side?.kind === 'file' && side.bytes.length > MAX_CHANGE_BYTES)) {
        throw new PlntError(
          'limit',
          `${path} is larger than ${MAX_CHANGE_BYTES / 2 ** 20} MB, so a change to it cannot be reviewed.`,
          'If it is build output, add it to .gitignore.',
        );
      }
      store.transaction(() => {
        const [data, from, to] = [store.file(path), versionOf(before), versionOf(after)];
        const by = { agent, run };
        const weave = data ? extend(unpack(data), from, to, by) : weaveOf(from, to, by);
        if (data && run !== undefined) store.addCheckpoint({ run, agent, path, data });
        saveWeave(store, path, weave);
        if (data && !sameVersion(proposalOf(weave, inCopy), to)) store.addNotice(path);
      });
    },
    batch: store.transaction,
    overlay: () => copyContents(store.pendingFiles()),
    altered() {
      const notices = store.notices(seen);
      seen = notices.at(-1)?.seq ?? seen;
      const paths = [...new Set(notices.map(({ path }) => path))];
      return copyContents(paths.map((path) => ({ path, data: store.file(path) })));
    },
    refresh: (folder) =>
      store.transaction(() => {
        const clashed: string[] = [];
        for (const file of loadPending(store, folder)) {
          for (const { path, conflict, stored, weave } of pathsOf(file)) {
            if (conflict) clashed.push(path);
            const carried = conflict ? { ...stored, parked: true } : { ...weave, parked: false };
            if (pack(carried) === store.file(path)) continue;
            saveWeave(store, path, carried);
            // The user's edit has moved to the new path, and a checkpoint would not have it.
            if (file.from) store.forgetCheckpoints(path);
          }
        }
        store.forgetSettled();
        return clashed;
      }),
  };
}

function copyContents(files: { path: string; data?: string }[]): Map<string, Content> {
  const contents = new Map<string, Content>();
  for (const { path, data } of files) {
    const weave = data ? unpack(data) : undefined;
    if (weave && !weave.parked) contents.set(path, contentOf(proposalOf(weave, inCopy)));
  }
  return contents;
}

function extend(stored: Weave, before: Version, after: Version, by: Author): Weave {
  let weave = stored;
  if (stored.parked) {
    const carried = rebase(stored, before);
    weave = carried.whole ? unchanged(before) : carried.weave;
  }
  const held = proposalOf(weave, inCopy);
  const target = sameVersion(held, before)
    ? after
    : proposalOf(rebase(weaveOf(before, after, by), held).weave);
  return tidy(compose(dropRedone(weave, held, target), weaveOf(held, target, by), inCopy));
}

/** An edit at a clashing hunk redoes it on the user's text. The other clashing hunks wait for the user. */
function dropRedone(weave: Weave, held: Version, target: Version): Weave {
  if (!weave.lines.some((line) => line.clash)) return weave;
  const edits = diffLines(held.lines, target.lines);
  return replaceRuns(
    weave,
    ({ lines, start, end }) => {
      const redone = lines.some((line) => line.clash) && edits.some((e) => e.start <= end && e.end >= start);
      if (!redone) return lines;
      return lines.flatMap((line) =>
        line.clash ? textsOf([line], inBase).map((text) => ({ text })) : [line],
      );
    },
    inCopy,
  );
}
