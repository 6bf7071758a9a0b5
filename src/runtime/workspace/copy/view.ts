import fs from 'node:fs';
import path from 'node:path';
import { errnoOf, PlntError } from '../../protocol/errors.ts';
import type { Content } from '../content.ts';
import { type Folder, parentsOf } from '../folder.ts';
import { childOf, foldsCase, outsideError, parentOf, parsePath } from '../paths.ts';
import { lstat, MAX_FILE_BYTES } from './disk.ts';
import type { Filter, Verdict } from './filter.ts';
import { locate } from './links.ts';
import { leftOutError } from './reasons.ts';

/**
 * The workspace as agents see it in one run: the user's folder, under the buffers, under what agents have read
 * or changed. File tools need nothing else, so they never wait for the copy on disk.
 */
export interface View {
  folder: Folder;
  filter: Filter;
  /** Where the copy on disk lies, whether or not it has been filled. */
  dir: string;
  /** Every file that is pending or was touched in this run. A later save by the user does not alter it. */
  versions: Map<string, Content>;
  /** Those of `versions` that come from the change set. They are shown even at an ignored path. */
  changed: Set<string>;
}

/** Where a path leads. */
export interface Place {
  path: string;
  kind: 'file' | 'folder' | 'absent';
  /** What the user's disk has there, unless `versions` hides it. */
  stat: fs.Stats | undefined;
}

const MAX_LINKS = 40;

/** Where case does not count, the spelling that the file already has, so that it has one name in the change set. */
function spelling({ folder, changed }: View, file: string, stat: fs.Stats | undefined): string {
  if (stat?.isSymbolicLink()) return file;
  if (stat)
    return childOf(parentOf(file), path.basename(fs.realpathSync.native(path.join(folder.root, file))));
  const known = [...changed].flatMap((other) => [...parentsOf(other), other]);
  return known.find((other) => other.toLowerCase() === file.toLowerCase()) ?? file;
}

function hasFilesUnder({ changed, versions, folder }: View, file: string): boolean {
  const prefix = `${file}/`;
  for (const other of changed) if (other.startsWith(prefix) && versions.get(other)) return true;
  return [...folder.buffers.keys()].some((other) => other.startsWith(prefix));
}

function parse({ folder: { root }, dir }: View, given: string): string {
  const inside =
    path.isAbsolute(given) && !given.includes('\0') ? (locate(dir, given) ?? locate(root, given)) : null;
  return parsePath(inside === null ? given : `./${inside}`, [dir, root]);
}

/** Follows a path as a model wrote it, link by link, never leaving the workspace. */
export function resolve(view: View, given: string): Place {
  const { root, buffers } = view.folder;
  let names = parse(view, given).split('/').filter(Boolean);
  const top: Place = { path: '', kind: 'folder', stat: undefined };
  let place = top;
  for (let links = 0; names.length > 0;) {
    if (place.kind === 'file') {
      throw new PlntError(
        'invalid',
        `${place.path} is a file, so ${given} cannot be in it.`,
        'Use another path.',
      );
    }
    let file = childOf(place.path, names.shift()!);
    let stat = place === top || place.stat?.isDirectory() ? lstat(root + path.sep + file) : undefined;
    if (foldsCase()) file = spelling(view, file, stat);
    const version = view.versions.get(file);
    if (version !== undefined && !(version === null && stat?.isDirectory())) stat = undefined;
    const onDisk = stat?.isSymbolicLink() ? fs.readlinkSync(path.join(root, file)) : undefined;
    const target = version?.kind === 'link' ? version.target : onDisk;
    if (target === undefined) {
      const isFile =
        version === undefined ? (stat ? !stat.isDirectory() : buffers.has(file)) : version !== null;
      place = { path: file, kind: isFile ? 'file' : stat ? 'folder' : 'absent', stat };
      continue;
    }
    if (++links > MAX_LINKS) {
      throw new PlntError('invalid', `${given} is a loop of links.`, 'Name the file itself.');
    }
    const inside = locate(root, path.resolve(root, parentOf(file), target));
    if (inside === null) throw outsideError(given, file);
    names = [...parsePath(`./${inside}`, []).split('/').filter(Boolean), ...names];
    place = top;
  }
  return place.kind === 'absent' && hasFilesUnder(view, place.path) ? { ...place, kind: 'folder' } : place;
}

export function verdictOn({ filter, changed }: View, place: Place): Verdict {
  return place.kind !== 'folder' && changed.has(place.path)
    ? 'in'
    : filter.verdictOf(place.path, place.kind === 'folder');
}

export function refusal(file: string, verdict: Exclude<Verdict, 'in'>): PlntError {
  if (verdict !== 'dependency') return leftOutError(file, verdict === 'git' ? 'ignored' : verdict);
  return new PlntError(
    'forbidden',
    `${file} belongs to an installed dependency, which can be read but not changed.`,
    "Change the project's own code or its list of dependencies.",
  );
}

/** Refuses a file that would take for ever to read. */
export function checkReadable({ path: file, stat }: Place): void {
  if (stat && !stat.isFile()) throw leftOutError(file, 'special');
  if (stat && stat.size > MAX_FILE_BYTES) throw leftOutError(file, 'large');
}

/** A file's bytes in the user's folder, or in their buffer. */
export function readUsers({ folder }: View, place: Place): Content {
  const file = place.path;
  checkReadable(place);
  try {
    return folder.read(file);
  } catch (error) {
    throw ['EACCES', 'EPERM'].includes(errnoOf(error) ?? '') ? leftOutError(file, 'unreadable') : error;
  }
}

/** Whether agents have put a file or link in the place of a folder that leads to this path. */
export const isCovered = ({ versions }: View, file: string): boolean =>
  parentsOf(file).some((parent) => versions.get(parent));

/** The unsaved buffers that agents may see. */
export const visibleBuffers = (view: View): string[] =>
  [...view.folder.buffers.keys()].filter(
    (file) => view.filter.verdictOf(file, false) === 'in' && !isCovered(view, file),
  );
