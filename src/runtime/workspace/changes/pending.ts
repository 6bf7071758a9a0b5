/** The stored weaves, set against the user's folder as it is now. */
import fs from 'node:fs';
import { join } from 'node:path';
import type { ChangeStore } from '../../protocol/change-store.ts';
import { explain } from '../../protocol/errors.ts';
import type { Content } from '../content.ts';
import type { Folder } from '../folder.ts';
import { rebase, type Rebased } from './rebase.ts';
import { carryRename, findRenames } from './renames.ts';
import { isPending, mayCreateOrDelete, pack, unpack, versionOf, type Weave } from './weave.ts';

export interface PendingPath extends Rebased {
  path: string;
  stored: Weave;
  current: Content;
}

/** What is reviewed as one file. */
export interface PendingFile extends PendingPath {
  /** The other half of a rename. */
  from?: PendingPath;
}

export const pathsOf = (file: PendingFile): PendingPath[] => (file.from ? [file.from, file] : [file]);

export function saveWeave(store: ChangeStore, path: string, weave: Weave): string {
  const data = pack(weave);
  store.putFile(path, data, isPending(weave));
  return data;
}

/**
 * Wraps `read` for paths of which some may differ in letter case alone. A file system that ignores case would
 * show one file under both names, and a rename would then look like a deletion.
 */
export function caseExact(root: string, paths: string[], read: Folder['read']): Folder['read'] {
  const spellings = new Map<string, number>();
  for (const path of new Set(paths)) {
    spellings.set(path.toLowerCase(), (spellings.get(path.toLowerCase()) ?? 0) + 1);
  }
  return (path) => {
    const content = read(path);
    if (!content || spellings.get(path.toLowerCase()) === 1) return content;
    const listed = (name: string, depth: number, names: string[]): boolean =>
      fs.readdirSync(join(root, ...names.slice(0, depth))).includes(name);
    return path.split('/').every(listed) ? content : null;
  };
}

/** False once the user has made the same change by other means. */
export const isShown = (file: PendingFile): boolean => Boolean(file.conflict) || isPending(file.weave);

export function loadPending(
  store: ChangeStore,
  folder: Folder,
  wanted?: (path: string) => boolean,
): PendingFile[] {
  const rows = store.pendingFiles();
  const needed = rows.filter(({ path, data }) => !wanted || wanted(path) || mayCreateOrDelete(data));
  const weaves = new Map(needed.map(({ path, data }) => [path, unpack(data)]));
  const renames = findRenames(weaves);
  const renamed = new Set(renames.values());
  const read = caseExact(folder.root, [...weaves.keys()], folder.read);
  return [...weaves.keys()].flatMap((path) => {
    const paths = renames.has(path) ? [renames.get(path)!, path] : [path];
    if (renamed.has(path) || (wanted && !paths.some(wanted))) return [];
    return setAgainst(
      read,
      paths.map((each) => ({ path: each, stored: weaves.get(each)! })),
    );
  });
}

/** Takes one path, or the old and the new path of a rename. A rename that is half done gives two files. */
export function setAgainst(read: Folder['read'], weaves: { path: string; stored: Weave }[]): PendingFile[] {
  const parts = weaves.map(({ path, stored }): PendingPath => {
    let current: Content;
    try {
      current = read(path);
    } catch (error) {
      const conflict = `The file cannot be read: ${explain(error)}`;
      return { path, stored, current: null, weave: stored, conflict, whole: true, sources: new Map() };
    }
    return { path, stored, current, ...rebase(stored, versionOf(current)) };
  });
  return parts[1] ? joinRename(parts[0]!, parts[1]) : parts;
}

function joinRename(from: PendingPath, to: PendingPath): PendingFile[] {
  if (!from.current || !isPending(to.weave)) return [from, to];
  if (to.conflict) return [{ ...to, from }];
  const carried = carryRename(from.stored, to.stored, versionOf(from.current));
  if (!carried)
    return [{ ...to, from, conflict: `You and an agent changed the same lines of ${from.path}.` }];
  return [{ ...to, weave: carried[1], from: { ...from, weave: carried[0], conflict: undefined } }];
}
