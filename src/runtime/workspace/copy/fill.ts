import fs from 'node:fs';
import path from 'node:path';
import { PlntError } from '../../protocol/errors.ts';
import { childOf } from '../paths.ts';
import { planDependencies } from './dependencies.ts';
import { ifThere, lstat, MAX_FILE_BYTES, removeTree, settledStampOf, stampOf } from './disk.ts';
import { createFilter, type Scope } from './filter.ts';
import { makeLink, portableTarget } from './links.ts';
import { folderRow, forget, isFolder, type Mirror, removeFromCopy, type Row, UNCHANGED } from './mirror.ts';
import { writePrivateGit } from './private-git.ts';
import { REASONS } from './reasons.ts';
import { foldersWithExtras } from './survey.ts';
import { tidy } from './tidy.ts';
import { createFile, replaceFile } from './write.ts';

/** One of the user's files, links or folders that has to be copied. */
export interface Item {
  file: string;
  stat: fs.Stats;
  source: number;
}

export interface Pace {
  /** Throws once the fill is cancelled. Between two calls the manifest matches the disk. */
  check: () => void;
  progress: (done: number, total: number) => void;
}

export interface Filled {
  files: number;
  leftOut: Map<string, string>;
  /** The object folders that the private repositories borrow. */
  borrowed: string[];
}

interface Plan {
  items: Item[];
  files: number;
  bytes: number;
  dependencies: string[];
  repositories: Scope[];
}

/** Walks the user's folder, and marks the rows of what is still there. Nothing is written yet. */
function plan(mirror: Mirror, pace: Pace): Plan {
  const { files, leftOut, options } = mirror;
  const filter = createFilter(options);
  const walk = ++mirror.walks;
  const planned: Plan = { items: [], files: 0, bytes: 0, dependencies: [], repositories: [] };

  function faultOf(file: string, at: string, stat: fs.Stats): string | undefined {
    if (stat.isFile()) return stat.size > MAX_FILE_BYTES ? REASONS.large : undefined;
    if (stat.isDirectory()) return undefined;
    if (!stat.isSymbolicLink()) return REASONS.special;
    const target = ifThere(() => fs.readlinkSync(at));
    return target && portableTarget(options.root, file, target) !== null ? undefined : REASONS.link;
  }

  function count(size: number): void {
    planned.files++;
    planned.bytes += size;
    if (planned.bytes > options.maxMb * 2 ** 20) {
      throw new PlntError(
        'limit',
        `The workspace is larger than ${options.maxMb} MB, so it was not copied and commands cannot run.`,
        'Ignore its large files in .gitignore, open a smaller folder, or raise PLNT_WORKSPACE_MAX_MB.',
      );
    }
  }

  leftOut.clear();
  for (const { scope, entries } of filter.walk(filter.top)) {
    pace.check();
    // A folder that vanished during the walk has no row to hold its files.
    if (leftOut.has(scope.path)) continue;
    if (scope.git?.skip === (scope.path ? scope.path.length + 1 : 0)) planned.repositories.push(scope);
    const now = Date.now();
    for (const { entry, verdict } of entries) {
      const file = childOf(scope.path, entry.name);
      if (verdict === 'dependency') planned.dependencies.push(file);
      else if (verdict !== 'in' && verdict !== 'git') leftOut.set(file, REASONS[verdict]);
      if (verdict !== 'in') continue;
      const row = files.get(file);
      if (row && isFolder(row) && entry.isDirectory()) {
        row.seen = walk;
        continue;
      }
      if (walk === 1 && row?.seen === UNCHANGED && entry.isFile()) {
        row.seen = walk;
        count(row.size);
        continue;
      }
      const at = options.root + path.sep + file;
      const stat = lstat(at);
      const fault = stat ? faultOf(file, at, stat) : REASONS.unreadable;
      if (!stat || fault) {
        leftOut.set(file, fault!);
        continue;
      }
      const sameKind = row !== undefined && isFolder(row) === stat.isDirectory();
      if (sameKind) row.seen = walk;
      if (stat.isDirectory()) {
        if (!sameKind) planned.items.push({ file, stat, source: 0 });
        continue;
      }
      count(stat.size);
      const source = settledStampOf(stat, now);
      if (!sameKind || !source || row.source !== source) planned.items.push({ file, stat, source });
    }
  }

  return planned;
}

function removeUnseen(mirror: Mirror): void {
  // A folder that an agent made is not in the user's, but what was built or installed in it is worth keeping.
  const keep = foldersWithExtras(mirror);
  mirror.files.forEach((row, file) => {
    if (row.seen === mirror.walks || (isFolder(row) && keep.has(file) && !mirror.leftOut.has(file))) return;
    if (!mirror.dependencies.has(file)) removeFromCopy(mirror, file);
    mirror.files.delete(file);
  });
}

const READ_FLAGS = fs.constants.O_RDONLY | fs.constants.O_NOFOLLOW | fs.constants.O_NONBLOCK;
const reused = Buffer.allocUnsafeSlow(1024 * 1024);

/** The bytes are good until the next call. */
function readSource(at: string, size: number): Buffer {
  const fd = fs.openSync(at, READ_FLAGS);
  try {
    const fits = size < reused.length && fs.readSync(fd, reused, 0, size + 1, 0) === size;
    return fits ? reused.subarray(0, size) : fs.readFileSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** Reads a file once, for both the copy and the base pack. False if it could not be copied. */
function copyItem(mirror: Mirror, { file, stat, source }: Item): boolean {
  const { files, pack, options, extras } = mirror;
  const from = options.root + path.sep + file;
  const to = mirror.dir + path.sep + file;
  const old = files.get(file);
  // With no build output about, a file keeps its time, which lets git see at a glance that it is unchanged.
  const pristine = extras.length === 0 && mirror.dependencies.size === 0 && !old;
  if (stat.isDirectory()) {
    if (!pristine) removeTree(to);
    fs.mkdirSync(to);
    files.set(file, folderRow());
    return true;
  }
  const bytes = ifThere(() =>
    stat.isFile() ? readSource(from, stat.size) : fs.readlinkSync(from, 'buffer'),
  );
  if (!bytes) return false;
  const { mode } = stat;
  if (
    old?.mode === mode &&
    old.offset >= 0 &&
    old.size === bytes.length &&
    pack.read(old.offset, old.size).equals(bytes)
  ) {
    old.source = source;
    return true;
  }
  forget(files, file);
  let made: fs.Stats | undefined;
  if (stat.isFile()) {
    made = pristine ? createFile(to, bytes, mode, stat.mtimeMs) : replaceFile(to, bytes, mode);
  } else {
    removeTree(to);
    const target = portableTarget(options.root, file, bytes.toString());
    if (target !== null) ifThere(() => makeLink(target, to, from));
    made = lstat(to);
  }
  if (!made) return false;
  // A junction names this copy's location, so it is made afresh every time.
  const lasting = stat.isFile() || process.platform !== 'win32';
  const row: Row = {
    mode,
    size: bytes.length,
    source: lasting ? source : 0,
    stamp: stampOf(made),
    offset: pack.append(bytes),
    seen: 0,
  };
  files.set(file, row);
  return true;
}

/** Brings the copy to what is on the user's disk now. Pending changes and buffers are put over it afterwards. */
export function fill(mirror: Mirror, pace: Pace): Filled {
  tidy(mirror);
  const planned = plan(mirror, pace);
  removeUnseen(mirror);
  const dependencies = planDependencies(mirror, planned.dependencies, planned.bytes, pace);
  const total = planned.items.length + dependencies.count;
  let done = 0;
  const step = (): void => {
    pace.check();
    pace.progress(done++, total);
  };
  for (const item of planned.items) {
    step();
    if (copyItem(mirror, item)) continue;
    removeFromCopy(mirror, item.file);
    forget(mirror.files, item.file);
    mirror.leftOut.set(item.file, REASONS.unreadable);
    planned.files--;
  }
  mirror.held.clear();
  dependencies.copy(step);
  const borrowed = mirror.options.history
    ? planned.repositories.flatMap((scope) => writePrivateGit(mirror, scope))
    : [];
  return { files: planned.files, leftOut: mirror.leftOut, borrowed: [...new Set(borrowed)] };
}
