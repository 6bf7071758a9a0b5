import fs from 'node:fs';
import { join } from 'node:path';
import { explain } from '../../protocol/errors.ts';
import { type Folder, isPlainPath, parentsOf, statOf } from '../folder.ts';
import { isInGit } from '../paths.ts';
import { lastForm, type Weave } from './weave.ts';

/** A change to the user's folder: from the weave's base to its proposal. */
export interface Write {
  path: string;
  weave: Weave;
}

/** For each group of writes that are to be made together, why it cannot be, if so. */
export function obstaclesOf(folder: Folder, groups: Write[][]): (string | undefined)[] {
  const removed = new Set(groups.flat().flatMap(({ path, weave }) => (lastForm(weave) ? [] : [path])));
  const obstacle = (write: Write): string | undefined => {
    try {
      return obstacleOf(folder, write, removed);
    } catch (error) {
      return explain(error);
    }
  };
  return groups.map((writes) => writes.map(obstacle).find(Boolean));
}

function obstacleOf(
  { root, buffers }: Folder,
  { path, weave }: Write,
  removed: Set<string>,
): string | undefined {
  if (isInGit(path)) return 'Nothing under .git is ever applied.';
  if (!isPlainPath(path)) return 'This system does not allow that file name.';
  const [before, after] = [weave.base, lastForm(weave)];
  if (buffers.has(path)) {
    const fits = before?.kind === 'text' && after?.kind === 'text' && before.encoding === after.encoding;
    return fits ? undefined : `${path} has unsaved edits. Save or revert it first.`;
  }
  if (before || !after) return undefined;

  const goes = (name: string): boolean =>
    removed.has(name) || [...removed].some((other) => other.toLowerCase() === name.toLowerCase());
  for (const parent of parentsOf(path)) {
    const stat = statOf(root, parent);
    if (stat?.isDirectory()) continue;
    if (!stat || goes(parent)) return undefined;
    return `${parent} is ${stat.isSymbolicLink() ? 'a link' : 'a file'}, where this change needs a folder.`;
  }
  const staying = (name: string): string | undefined => {
    const stat = statOf(root, name);
    if (!stat?.isDirectory()) return stat && !goes(name) ? name : undefined;
    for (const child of fs.readdirSync(join(root, name))) {
      const found = staying(`${name}/${child}`);
      if (found) return found;
    }
    return undefined;
  };
  const found = staying(path);
  return found && `${found} is in the way.`;
}

/** The folders that writing these would create. */
export function foldersToMake(root: string, writes: Write[]): string[] {
  return writes.flatMap(({ path, weave }) => {
    const parents = lastForm(weave) ? parentsOf(path) : [];
    const first = parents.findIndex((parent) => !statOf(root, parent)?.isDirectory());
    return first < 0 ? [] : parents.slice(first);
  });
}

export function modesAboveRemovals(root: string, writes: Write[]): [string, number][] {
  const parents = writes.flatMap(({ path, weave }) => (lastForm(weave) ? [] : parentsOf(path)));
  return parents.flatMap((parent): [string, number][] => {
    const stat = statOf(root, parent);
    return stat ? [[parent, stat.mode & 0o7777]] : [];
  });
}
