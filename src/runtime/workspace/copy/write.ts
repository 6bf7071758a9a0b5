import fs from 'node:fs';
import path from 'node:path';
import type { Content, Entry } from '../content.ts';
import { PLAIN_MODE, sameContent } from '../folder.ts';
import { parentOf } from '../paths.ts';
import { lstat, makeFolders, removeTree, stampOf } from './disk.ts';
import { makeLink, portableTarget } from './links.ts';
import { folderRow, forget, isFolder, isLink, type Mirror, removeFromCopy, type Row } from './mirror.ts';

/** Writes a file where nothing stands. `mtimeMs` is given to keep the original's time. */
export function createFile(at: string, bytes: Buffer, mode: number, mtimeMs?: number): fs.Stats {
  const fd = fs.openSync(at, 'wx', mode & 0o777);
  try {
    fs.writeFileSync(fd, bytes);
    if (mtimeMs !== undefined) fs.futimesSync(fd, mtimeMs / 1000, mtimeMs / 1000);
    return fs.fstatSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Writes a file in place of whatever stands there, with a time that build tools will take as new. */
export function replaceFile(at: string, bytes: Buffer, mode: number): fs.Stats {
  const old = lstat(at);
  removeTree(at);
  // Python's byte code cache and git know a file by its size and the second in which it was written.
  const nextSecond = old?.size === bytes.length ? (Math.floor(old.mtimeMs / 1000) + 1) * 1000 : 0;
  return createFile(at, bytes, mode, nextSecond > Date.now() - 50 ? nextSecond : undefined);
}

const modeOf = ({ mode }: Row): number => (process.platform === 'win32' ? PLAIN_MODE : mode & 0o777);

/** What a file of the copy held when it was last written or looked at. */
export function contentOf(mirror: Mirror, file: string): Content {
  const row = mirror.files.get(file);
  if (!row || isFolder(row)) return null;
  const held = mirror.held.get(file);
  if (held) return held;
  const bytes = mirror.pack.read(row.offset, row.size);
  return isLink(row)
    ? { kind: 'link', target: bytes.toString() }
    : { kind: 'file', bytes, mode: modeOf(row) };
}

/** Notes that a file of the copy now holds what an agent made, and no longer the user's bytes. */
export function hold(mirror: Mirror, file: string, entry: Entry, stat: fs.Stats): void {
  const row: Row = { mode: stat.mode, size: stat.size, source: 0, stamp: stampOf(stat), offset: -1, seen: 0 };
  mirror.files.set(file, row);
  mirror.held.set(file, entry);
}

/** Brings one path of the copy to what the agents see. */
export function put(mirror: Mirror, file: string, content: Content): void {
  const { dir, files, options } = mirror;
  if (sameContent(contentOf(mirror, file), content)) return;
  const at = path.join(dir, file);
  forget(files, file);
  mirror.held.delete(file);
  if (!content) return removeFromCopy(mirror, file);
  makeFolders(dir, parentOf(file));
  for (let folder = parentOf(file); folder; folder = parentOf(folder)) {
    if (!isFolder(files.get(folder) ?? { mode: 0 })) files.set(folder, folderRow());
  }
  if (content.kind === 'file')
    return hold(mirror, file, content, replaceFile(at, content.bytes, content.mode));
  removeTree(at);
  makeLink(
    portableTarget(options.root, file, content.target) ?? content.target,
    at,
    path.join(options.root, file),
  );
  hold(mirror, file, content, fs.lstatSync(at));
}
