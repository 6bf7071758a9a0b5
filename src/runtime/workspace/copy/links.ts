import fs from 'node:fs';
import path from 'node:path';
import { parentOf, relativeTo } from '../paths.ts';
import { ifThere, realPathOf } from './disk.ts';

/** The workspace path that an absolute path means, even when it reaches `root` under another name. */
export function locate(root: string, absolute: string): string | null {
  return relativeTo(root, absolute) ?? relativeTo(root, realPathOf(absolute));
}

/**
 * What the link `file` of the tree at `root` must say to mean the same in a copy of that tree, wherever the copy
 * lies. Null if it leads out of the tree.
 */
export function portableTarget(root: string, file: string, target: string): string | null {
  const from = parentOf(file);
  if (!path.isAbsolute(target) && path.join(from, target).split(path.sep)[0] !== '..') return target;
  const inside = locate(root, path.resolve(root, from, target));
  return inside === null ? null : path.relative(path.join(root, from), path.join(root, inside)) || '.';
}

/**
 * `like` is the user's own link. On Windows a link to a folder becomes a junction, which needs no privilege
 * but holds an absolute path.
 */
export function makeLink(target: string, at: string, like: string): void {
  const junction = process.platform === 'win32' && ifThere(() => fs.statSync(like))?.isDirectory();
  fs.symlinkSync(target, at, junction ? 'junction' : 'file');
}
