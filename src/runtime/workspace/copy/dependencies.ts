import fs from 'node:fs';
import path from 'node:path';
import { isEnvFile } from '../../protocol/secret-names.ts';
import { isGitName, parentOf, relativeTo } from '../paths.ts';
import { entriesOf, ifThere, isPlainFolder, lstat, readPlain, removeTree, stampOf } from './disk.ts';
import type { Pace } from './fill.ts';
import { makeLink, portableTarget } from './links.ts';
import { folderRow, isFolder, isLink, type Mirror, removeFromCopy } from './mirror.ts';
import { REASONS } from './reasons.ts';
import { mayRecordPaths, retarget, withPnpmStore } from './retarget.ts';
import { createFile } from './write.ts';

// Dependencies are real copies: through a link, an install would empty the user's folder, and tests would run
// the user's code and not the agent's. They are never changes, so they have no base.

interface Original {
  mode: number;
  size: number;
  mtimeMs: number;
  source: number;
}

/** Caches that hold the real folder's paths: of build tools, and the byte code of an editable install's finder. */
const CACHES = /(^|\/)node_modules\/\.(cache|vite|vite-temp|vitest)$|\/__pycache__\/_*editable[^/]*$/;

/** Everything in one folder of dependencies, parents first. Undefined once it exceeds `room` bytes. */
function listOriginals(
  mirror: Mirror,
  folder: string,
  room: number,
  pace: Pace,
): Map<string, Original> | undefined {
  const { root, plntHome } = mirror.options;
  const home = relativeTo(root, plntHome);
  const originals = new Map<string, Original>();
  function visit(file: string): boolean {
    if (file === home || CACHES.test(file)) return true;
    const at = root + path.sep + file;
    const stat = lstat(at);
    if (stat?.isDirectory()) {
      pace.check();
      originals.set(file, { mode: stat.mode, size: 0, mtimeMs: 0, source: 0 });
      return entriesOf(at).every(
        (entry) =>
          isGitName(entry.name) ||
          (!entry.isDirectory() && isEnvFile(entry.name)) ||
          visit(`${file}/${entry.name}`),
      );
    }
    if (!stat?.isFile() && !stat?.isSymbolicLink()) return true;
    originals.set(file, { mode: stat.mode, size: stat.size, mtimeMs: stat.mtimeMs, source: stampOf(stat) });
    return (room -= stat.size) >= 0;
  }
  return visit(folder) ? originals : undefined;
}

const rootsOf = ({ dependencies }: Mirror): string[] =>
  [...dependencies.keys()].filter((file) => !dependencies.has(parentOf(file)));

/** Removes all that commands added or altered, and forgets what they removed. */
function dropAltered(mirror: Mirror, pace: Pace): void {
  const { dependencies, dir } = mirror;
  const walk = ++mirror.walks;
  function visit(file: string, at: string | Buffer): void {
    const row = dependencies.get(file);
    const stat = row && lstat(at);
    const intact =
      stat &&
      (isFolder(row) ? stat.isDirectory() && (stat.mode & 0o700) === 0o700 : row.stamp === stampOf(stat));
    if (!intact) return removeTree(at);
    row.seen = walk;
    if (!isFolder(row)) return;
    pace.check();
    const prefix = dir + path.sep + file + path.sep;
    for (const bytes of fs.readdirSync(at, 'buffer')) {
      const name = bytes.toString();
      visit(
        `${file}/${name}`,
        name.includes('\ufffd') ? Buffer.concat([Buffer.from(prefix), bytes]) : prefix + name,
      );
    }
  }
  for (const root of rootsOf(mirror))
    if (isPlainFolder(dir, parentOf(root))) visit(root, path.join(dir, root));
  for (const [file, row] of dependencies) if (row.seen !== walk) dependencies.delete(file);
  mirror.dependencyState = 'clean';
}

function copyOriginal(mirror: Mirror, file: string, { mode, size, mtimeMs, source }: Original): void {
  const { dir, dependencies, options } = mirror;
  const from = options.root + path.sep + file;
  const to = dir + path.sep + file;
  if (!dependencies.has(parentOf(file))) removeTree(to);
  if (isFolder({ mode })) {
    fs.mkdirSync(to);
    dependencies.set(file, folderRow());
    return;
  }
  let namesCopy = false;
  if (isLink({ mode })) {
    // A link out of the folder, such as a virtualenv's interpreter, goes on meaning the same file.
    const target = fs.readlinkSync(from);
    makeLink(
      portableTarget(options.root, file, target) ?? path.resolve(path.dirname(from), target),
      to,
      from,
    );
    namesCopy = process.platform === 'win32';
  } else {
    const bytes = mayRecordPaths(file, size) ? readPlain(from) : undefined;
    let rewritten = bytes && retarget(file, bytes, options.root, dir);
    if (bytes && file.endsWith('/.modules.yaml')) {
      rewritten = withPnpmStore(rewritten ?? bytes, path.join(options.scratch, 'cache', 'pnpm-store'));
    }
    if (rewritten) {
      createFile(to, rewritten, mode);
      namesCopy = true;
    } else {
      fs.copyFileSync(from, to, fs.constants.COPYFILE_EXCL | fs.constants.COPYFILE_FICLONE);
      // Byte code is valid only for a source file of the same time.
      if (file.endsWith('.py')) fs.utimesSync(to, mtimeMs / 1000, mtimeMs / 1000);
    }
  }
  const stamp = stampOf(fs.lstatSync(to));
  dependencies.set(file, { mode, size, source, stamp, offset: namesCopy ? 1 : -1, seen: 0 });
}

/**
 * Works out what to copy of the user's dependency folders; `copy` then does it. What an agent installed stays
 * for its session, until the user's own dependencies change.
 */
export function planDependencies(
  mirror: Mirror,
  folders: string[],
  usedBytes: number,
  pace: Pace,
): { count: number; copy: (step: () => void) => void } {
  const { dependencies, dir } = mirror;
  const wanted = new Map<string, Original>();
  let room = mirror.options.maxMb * 2 ** 20 - usedBytes;
  for (const folder of folders) {
    const originals = listOriginals(mirror, folder, room, pace);
    if (!originals) mirror.leftOut.set(folder, REASONS.dependencies);
    for (const [file, original] of originals ?? []) {
      wanted.set(file, original);
      room -= original.size;
    }
  }
  const isCurrent = (file: string): boolean => {
    const [row, original] = [dependencies.get(file), wanted.get(file)];
    return !!row && !!original && isFolder(row) === isFolder(original) && row.source === original.source;
  };
  const unchanged =
    dependencies.size === wanted.size &&
    [...wanted.keys()].every(isCurrent) &&
    folders.every((folder) => !wanted.has(folder) || lstat(path.join(dir, folder)));
  if (unchanged && mirror.dependencyState !== 'foreign') return { count: 0, copy: () => {} };

  dropAltered(mirror, pace);
  for (const file of dependencies.keys()) {
    if (isCurrent(file)) continue;
    removeFromCopy(mirror, file);
    dependencies.delete(file);
  }
  const missing = [...wanted].filter(([file]) => !dependencies.has(file));
  return {
    count: missing.length,
    copy(step) {
      for (const [file, original] of missing) {
        step();
        ifThere(() => copyOriginal(mirror, file, original));
      }
    },
  };
}
