import fs from 'node:fs';
import path from 'node:path';
import { parentsOf } from '../folder.ts';
import { childOf, isGitName, nameOf, parentOf } from '../paths.ts';
import type { Listing } from '../private-copy.ts';
import { entriesOf, ifThere, isPlainFolder, lstat } from './disk.ts';
import { type View, visibleBuffers } from './view.ts';

/** Gives the names in a folder, those of folders ending in `/`. */
export type Children = (folder: string) => string[];

const OUTLINE_ENTRIES_READ = 150;
const OUTLINE_TOP_NAMES = 40;
const OUTLINE_FOLDERS = 15;
const OUTLINE_INNER_NAMES = 8;
const OUTLINE_LENGTH = 2000;

const spelled = (entry: fs.Dirent): string => (entry.isDirectory() ? `${entry.name}/` : entry.name);

/** Enough of a folder for an outline, however large it is. */
function someEntriesOf(folder: string): fs.Dirent[] {
  const dir = ifThere(() => fs.opendirSync(folder, { bufferSize: OUTLINE_ENTRIES_READ }));
  const entries: fs.Dirent[] = [];
  for (let entry; entries.length < OUTLINE_ENTRIES_READ && (entry = dir?.readSync());) entries.push(entry);
  dir?.closeSync();
  return entries;
}

/** With `quick`, a large folder is cut short and git's index is not read. */
export function childrenInView(view: View, quick = false): Children {
  const {
    filter,
    versions,
    changed,
    folder: { root },
  } = view;
  const added = new Map<string, Set<string>>();
  const thinned = new Set<string>();
  const add = (file: string, ending: string): void => {
    added.set(parentOf(file), (added.get(parentOf(file)) ?? new Set<string>()).add(nameOf(file) + ending));
  };
  for (const file of [...changed, ...visibleBuffers(view)]) {
    const deleted = versions.get(file) === null;
    if (!deleted) add(file, '');
    for (const parent of parentsOf(file)) {
      if (deleted) thinned.add(parent);
      else add(parent, '/');
    }
  }
  return function children(folder) {
    const names = new Set(added.get(folder));
    const scope = filter.scopeOf(folder);
    const shown = scope.verdict === 'dependency' ? 'dependency' : 'in';
    const onDisk = isPlainFolder(root, folder)
      ? (quick ? someEntriesOf : entriesOf)(path.join(root, folder))
      : [];
    for (const entry of onDisk) {
      const file = childOf(folder, entry.name);
      if (
        (changed.has(file) && (versions.get(file) || !entry.isDirectory())) ||
        filter.judge(scope, entry.name, entry.isDirectory(), quick) !== shown
      )
        continue;
      if (!thinned.has(file) || children(file).length > 0) names.add(spelled(entry));
    }
    return [...names].sort();
  };
}

/**
 * Takes out of the view the pending files for which the user's folder has no room, since the user has made a
 * folder of their path or a file of a parent. As in any clash, agents get what the user has.
 */
export function dropObstructed(view: View): void {
  const { versions, changed, folder } = view;
  const isInTheWay = (parent: string): boolean =>
    versions.get(parent) !== null &&
    lstat(path.join(folder.root, parent))?.isDirectory() === false &&
    isPlainFolder(folder.root, parentOf(parent));
  let children: Children | undefined;
  for (const [file, content] of versions) {
    if (!content) continue;
    const isFolder = lstat(path.join(folder.root, file))?.isDirectory();
    if (isFolder ? (children ??= childrenInView(view))(file).length > 0 : parentsOf(file).some(isInTheWay)) {
      versions.delete(file);
      changed.delete(file);
    }
  }
}

/** For what commands left at ignored paths of the copy. */
export const childrenOnDisk =
  (dir: string): Children =>
  (folder) =>
    entriesOf(path.join(dir, folder))
      .filter(({ name }) => !isGitName(name))
      .map(spelled)
      .sort();

/** Level by level, so that a listing that is cut short still has the upper levels whole. */
export function listTree(children: Children, start: string, depth: number, limit: number): Listing {
  const entries: string[] = [];
  for (let level = [start]; depth > 0 && level.length > 0; depth--) {
    const from = entries.length;
    for (const folder of level) {
      for (const name of children(folder)) {
        if (entries.length === limit) return { entries: entries.sort(), truncated: true };
        entries.push(childOf(folder, name));
      }
    }
    level = entries.slice(from).flatMap((entry) => (entry.endsWith('/') ? [entry.slice(0, -1)] : []));
  }
  return { entries: entries.sort(), truncated: false };
}

/** A line for each entry at the top, that of a folder with its first few names. */
export function outlineOf(view: View): string {
  const children = childrenInView(view, true);
  // A name must not be able to start a line of the prompt.
  const quoted = (name: string): string => (/[\p{Cc}\p{Zl}\p{Zp}]/u.test(name) ? JSON.stringify(name) : name);
  const foldersFirst = (names: string[]): string[] =>
    names.toSorted((a, b) => Number(b.endsWith('/')) - Number(a.endsWith('/')));
  const first = (names: string[], count: number): string[] =>
    names.length > count ? [...names.slice(0, count), '…'] : names;

  const top = children('');
  const folders = top.filter((name) => name.endsWith('/'));
  const files = top.filter((name) => !name.endsWith('/'));
  const hiddenLast = (names: string[]): string[] =>
    names.toSorted((a, b) => Number(a[0] === '.') - Number(b[0] === '.'));
  let outline = first(hiddenLast(files), OUTLINE_TOP_NAMES)
    .map(quoted)
    .join(', ')
    .slice(0, OUTLINE_LENGTH / 2);
  for (const [n, name] of hiddenLast(folders).entries()) {
    const inner =
      n < OUTLINE_FOLDERS ? first(foldersFirst(children(name.slice(0, -1))), OUTLINE_INNER_NAMES) : [];
    const line = `${quoted(name)} ${inner.map(quoted).join(', ')}`.trimEnd();
    if (outline.length + line.length > OUTLINE_LENGTH) return `${outline}\n…`.trimStart().toWellFormed();
    outline += `\n${line}`;
  }
  return outline.trimStart().toWellFormed() || '(empty)';
}
