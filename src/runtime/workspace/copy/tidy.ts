import fs from 'node:fs';
import path from 'node:path';
import { isGitName, nameOf, parentOf } from '../paths.ts';
import { entriesOf, isPlainFolder, lstat, removeTree } from './disk.ts';
import { folderRow, folderStamp, isFolder, type Mirror, removeFromCopy } from './mirror.ts';
import { survey } from './survey.ts';

/**
 * Whether nothing was added, removed or replaced while the copy lay idle. Only folders are looked at, which costs
 * a tenth of a walk. A file that was edited in place shows, for review, among the next command's changes.
 */
function isUndisturbed(mirror: Mirror): boolean {
  let same = mirror.parkedStamp === folderStamp(mirror, '');
  mirror.files.forEach((row, file) => {
    if (same && isFolder(row)) same = row.stamp === folderStamp(mirror, file);
  });
  return same;
}

/** Makes the manifest true again, by dropping whatever it does not describe. */
function repair(mirror: Mirror): void {
  const found = survey(mirror);
  for (const file of found.missing) mirror.files.delete(file);
  for (const folder of found.folders) mirror.files.set(folder, folderRow());
  for (const file of found.altered.keys()) {
    removeFromCopy(mirror, file);
    mirror.files.delete(file);
  }
}

/** A name that is not UTF-8 cannot be spelled in a string. */
function removeUnspellable({ dir }: Mirror, folder: string): void {
  if (!isPlainFolder(dir, folder)) return;
  const prefix = Buffer.from(path.join(dir, folder) + path.sep);
  for (const name of fs.readdirSync(prefix, 'buffer')) {
    if (!Buffer.from(name.toString()).equals(name)) removeTree(Buffer.concat([prefix, name]));
  }
}

/** Takes out of a warm copy whatever must not meet the next command. Build output stays with its session. */
export function tidy(mirror: Mirror): void {
  const { top, prefix, scratch, clean } = mirror.options;
  // A tool that tags its output as a cache, as cargo does, knows when that is out of date.
  const isLeftover = (extra: string): boolean =>
    !!clean && !lstat(path.join(mirror.dir, extra, 'CACHEDIR.TAG'));
  if (clean) removeTree(path.join(scratch, 'tmp'));
  if (!isUndisturbed(mirror)) repair(mirror);
  const extras = mirror.extras.filter((extra) => !mirror.files.has(extra) && !mirror.dependencies.has(extra));
  mirror.extras = [];
  for (const extra of extras) {
    if (extra.includes('\ufffd')) removeUnspellable(mirror, parentOf(extra));
    if (mirror.inherited || isGitName(nameOf(extra)) || isLeftover(extra)) removeFromCopy(mirror, extra);
    else mirror.extras.push(extra);
  }
  for (let folder = prefix; folder; folder = parentOf(folder)) {
    const above = path.join(top, parentOf(folder));
    for (const { name } of entriesOf(above)) if (name !== nameOf(folder)) removeTree(path.join(above, name));
  }
  mirror.inherited = false;
  mirror.parkedStamp = 0;
}
