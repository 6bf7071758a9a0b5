import fs from 'node:fs';
import path from 'node:path';
import { PlntError } from '../../protocol/errors.ts';
import { plural } from '../../protocol/format.ts';
import type { Content, Entry } from '../content.ts';
import { PLAIN_MODE, sameContent } from '../folder.ts';
import { childOf, parentOf } from '../paths.ts';
import { entriesOf, isPlainFolder, lstat, stampOf } from './disk.ts';
import { createFilter } from './filter.ts';
import { portableTarget } from './links.ts';
import { folderRow, isFolder, type Mirror, type MirrorOptions } from './mirror.ts';
import { contentOf, hold, put } from './write.ts';

/** How the copy on disk differs from its manifest. */
export interface Survey {
  /** Files and links that are new, or whose stamp is not the recorded one. */
  altered: Map<string, fs.Stats>;
  /** Folders that are new. */
  folders: string[];
  /** Recorded paths that are gone, or no longer of their kind. */
  missing: string[];
}

export interface Difference {
  path: string;
  before: Content;
  after: Content;
}

const MAX_NOTES = 10;
const MAX_CHANGED_FILES = 20_000;
const MAX_CHANGED_BYTES = 512 * 2 ** 20;

/** The stat walk. It also renews `mirror.extras`. */
export function survey(mirror: Mirror): Survey {
  const { dir, files, dependencies, leftOut } = mirror;
  const filter = createFilter(mirror.options, dir);
  const walk = ++mirror.walks;
  const found: Survey = { altered: new Map(), folders: [], missing: [] };
  mirror.extras = [];

  /** Whether something new would be a change. It never is where the user has a file that agents did not see. */
  function belongs(folder: string, name: string, stat: fs.Stats): boolean {
    if (!stat.isDirectory() && !stat.isFile() && !stat.isSymbolicLink()) return false;
    if (leftOut.has(childOf(folder, name))) return false;
    const scope = filter.scopeOf(folder);
    const verdict = filter.judge(scope, name, stat.isDirectory());
    return verdict === 'in' || (verdict === 'secret' && !filter.ignores(scope, name));
  }

  function visit(folder: string, at: string): void {
    for (const { name } of entriesOf(at)) {
      const file = childOf(folder, name);
      const row = files.get(file);
      if (!row && dependencies.has(file)) continue;
      const stat = lstat(at + path.sep + name);
      const known =
        stat &&
        row &&
        isFolder(row) === stat.isDirectory() &&
        (isFolder(row) || stat.isFile() || stat.isSymbolicLink());
      if (known) row.seen = walk;
      else if (!stat || !belongs(folder, name, stat)) {
        mirror.extras.push(file);
        continue;
      }
      if (stat.isDirectory()) {
        if (!known) found.folders.push(file);
        // A folder that a command locked would look empty.
        if ((stat.mode & 0o700) !== 0o700) fs.chmodSync(at + path.sep + name, stat.mode | 0o700);
        visit(file, at + path.sep + name);
      } else if (!known || row.stamp !== stampOf(stat)) found.altered.set(file, stat);
    }
  }

  fs.chmodSync(dir, 0o700);
  visit('', dir);
  for (const [file, row] of files) if (row.seen !== walk) found.missing.push(file);
  return found;
}

function discarded(what: string, hint: string): PlntError {
  return new PlntError('limit', `The command ${what}, so all that it changed was discarded.`, hint);
}

function checkSize({ altered }: Survey, { maxMb, maxChangeBytes }: MirrorOptions): void {
  let bytes = 0;
  for (const { size } of altered.values()) if (size <= maxChangeBytes) bytes += size;
  if (altered.size > MAX_CHANGED_FILES || bytes > Math.min(MAX_CHANGED_BYTES, maxMb * 2 ** 20)) {
    throw discarded(
      `wrote too much to review (${plural(altered.size, 'file')}, ${Math.ceil(bytes / 2 ** 20)} MB)`,
      'Send build output to an ignored path, or to the temporary folder.',
    );
  }
}

function readAltered(mirror: Mirror, file: string, stat: fs.Stats, before: Content): Entry {
  const { dir, options } = mirror;
  const at = path.join(dir, file);
  if (stat.isSymbolicLink()) {
    const target = fs.readlinkSync(at);
    if (before?.kind === 'link' && portableTarget(options.root, file, before.target) === target)
      return before;
    // A link that names the copy would dangle in the user's folder.
    return { kind: 'link', target: portableTarget(dir, file, target) ?? target };
  }
  if (!(stat.mode & 0o400)) fs.chmodSync(at, stat.mode | 0o400);
  // As in git, the only mode that counts is whether a file is executable. The rest follows the sandbox's umask.
  // A new file is no more open than the command left it, since it may be a private file under another name.
  const old = before?.kind === 'file' ? before.mode : PLAIN_MODE & (stat.mode | 0o600);
  const flipped = stat.mode & 0o100 ? old | 0o100 | ((old & 0o044) >> 2) : old & ~0o111;
  const same = process.platform === 'win32' || (old & 0o100) === (stat.mode & 0o100);
  return { kind: 'file', bytes: fs.readFileSync(at), mode: same ? old : flipped };
}

/** What a command changed, deletions first. The manifest is brought up to date. */
export function collectChanges(mirror: Mirror): { differences: Difference[]; notes: string[] } {
  const { files, options } = mirror;
  if (!lstat(options.top)?.isDirectory() || !isPlainFolder(options.top, options.prefix)) {
    throw discarded('removed or replaced the workspace folder itself', 'Change only what is inside it.');
  }
  if (mirror.dependencyState === 'clean') mirror.dependencyState = 'used';
  const knownExtras = new Set(mirror.extras);
  const found = survey(mirror);
  checkSize(found, options);
  const differences: Difference[] = [];
  const notes: string[] = [];
  const restore = new Map<string, Content>();
  const tooLarge = `is larger than ${options.maxChangeBytes / 2 ** 20} MB and cannot be reviewed`;

  for (const file of found.missing) {
    const before = contentOf(mirror, file);
    if (files.get(file)!.size > options.maxChangeBytes) restore.set(file, before);
    else if (before) differences.push({ path: file, before, after: null });
    files.delete(file);
    mirror.held.delete(file);
  }
  for (const folder of found.folders) files.set(folder, folderRow());
  for (const [file, stat] of found.altered) {
    const row = files.get(file);
    const before = contentOf(mirror, file);
    const large = Math.max(stat.size, row?.size ?? 0) > options.maxChangeBytes;
    const after = large && stat.size !== row?.size ? null : readAltered(mirror, file, stat, before);
    if (row && sameContent(before, after)) row.stamp = stampOf(stat);
    else if (after && !large) {
      hold(mirror, file, after, stat);
      differences.push({ path: file, before, after });
    } else if (row) restore.set(file, before);
    else {
      mirror.extras.push(file);
      if (!knownExtras.has(file)) notes.push(`${file} ${tooLarge}, so it will not reach the user.`);
    }
  }
  for (const [file, content] of restore) {
    files.delete(file);
    put(mirror, file, content);
    notes.push(`${file} ${tooLarge}, so it was put back as it was.`);
  }
  return { differences, notes: notes.slice(0, MAX_NOTES) };
}

/** The folders that lead to build output. */
export function foldersWithExtras({ extras }: Mirror): Set<string> {
  const folders = new Set<string>();
  for (const extra of extras) for (let at = parentOf(extra); at; at = parentOf(at)) folders.add(at);
  return folders;
}
