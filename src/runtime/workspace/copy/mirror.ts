import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Entry } from '../content.ts';
import { isUnder, parentOf } from '../paths.ts';
import { isPlainFolder, lstat, readPlain, removeTree, stampOf } from './disk.ts';
import type { FilterOptions } from './filter.ts';
import { openPack, type Pack } from './pack.ts';

/** Where a copy lies and what goes into it. */
export interface MirrorOptions extends FilterOptions {
  /** `work/<session>`. */
  top: string;
  /** Where in `top` the user's folder stands: its path in its repository, or ''. */
  prefix: string;
  /** The folder for the manifest and the base pack, which commands cannot reach. */
  state: string;
  /** The commands' temporary files and caches. */
  scratch: string;
  maxMb: number;
  /** The size of the largest file whose change can be recorded. */
  maxChangeBytes: number;
  history: boolean;
  /** Nothing that earlier commands left is kept, but for caches. */
  clean?: boolean;
}

/** What is known of one file, link or folder in the copy. */
export interface Row {
  /** As `lstat` gives it, with the kind. */
  mode: number;
  size: number;
  /** The stamp of the user's file that it was made from. 0 if it has to be made again. */
  source: number;
  /** The stamp of the file in the copy. For a folder, as it was when the copy was parked. */
  stamp: number;
  /** Where its bytes are in the base pack, or -1. For a dependency: 1 if it names the copy's own location. */
  offset: number;
  /** The last walk that met it. Before the first, `UNCHANGED` if `lookAhead` found its original so. */
  seen: number;
}

export const UNCHANGED = -1;

/** A new thread runs its code unoptimised, and then `forEach` over a table is several times as fast as `for`. */
export type Table = Map<string, Row>;

/** A copy on disk with its manifest. Only the worker holds one. */
export interface Mirror {
  options: MirrorOptions;
  /** The copy of the user's folder. */
  dir: string;
  files: Table;
  dependencies: Table;
  /** `used`: a command may have altered them. `foreign`: and it was another session's, or must leave no trace. */
  dependencyState: 'clean' | 'used' | 'foreign';
  /** The copy came from another session, whose traces are still in it. */
  inherited: boolean;
  /** The stamp of `dir` when the copy was parked. */
  parkedStamp: number;
  pack: Pack;
  /** What agents wrote. It stays out of the pack, which may outlive their session. */
  held: Map<string, Entry>;
  /** The user's files and folders that are not in the copy, each with the reason. */
  leftOut: Map<string, string>;
  /** What stands in the copy without being part of the workspace, such as build output. */
  extras: string[];
  walks: number;
}

const { S_IFMT, S_IFDIR, S_IFLNK } = fs.constants;
export const isFolder = ({ mode }: { mode: number }): boolean => (mode & S_IFMT) === S_IFDIR;
export const isLink = ({ mode }: { mode: number }): boolean => (mode & S_IFMT) === S_IFLNK;
export const folderRow = (): Row => ({ mode: S_IFDIR, size: 0, source: 0, stamp: 0, offset: -1, seen: 0 });

export function bytesOf(table: Table): number {
  let bytes = 0;
  table.forEach((row) => (bytes += row.size));
  return bytes;
}

/** Removes a path of the copy, unless the way to it now leads through a link. */
export function removeFromCopy({ dir }: Mirror, file: string): void {
  if (isPlainFolder(dir, parentOf(file))) removeTree(path.join(dir, file));
}

/** Changes when a name in the folder does. Its ctime would also change when the copy goes to another session. */
export function folderStamp({ dir }: Mirror, folder: string): number {
  const stat = lstat(folder ? dir + path.sep + folder : dir);
  return stat ? stampOf(stat, 0) : 0;
}

/** Forgets a path and everything under it. */
export function forget(table: Table, file: string): void {
  const row = table.get(file);
  if (row && isFolder(row)) for (const other of table.keys()) if (isUnder(other, file)) table.delete(other);
  table.delete(file);
}

interface Manifest {
  format: number;
  root: string;
  top: string;
  prefix: string;
  booted: number;
  stamp: number;
  packBytes: number;
  dependencyState: Mirror['dependencyState'];
  extras: string[];
  /** The paths of each table. Their numbers follow as raw bytes, which load ten times as fast as JSON. */
  files: string;
  dependencies: string;
}

const FORMAT = 1;
const NUMBERS_A_ROW = 5;
const PACK_SLACK_BYTES = 64 * 1024 * 1024;
export const MANIFEST = 'manifest';
export const PACK = 'pack';

const bootTime = (): number => Date.now() / 1000 - os.uptime();

function numbersOf(table: Table): Buffer {
  const numbers = new Float64Array(table.size * NUMBERS_A_ROW);
  let at = 0;
  for (const row of table.values()) {
    numbers[at++] = row.mode;
    numbers[at++] = row.size;
    numbers[at++] = row.source;
    numbers[at++] = row.stamp;
    numbers[at++] = row.offset;
  }
  return Buffer.from(numbers.buffer);
}

function tableOf(
  paths: string | undefined,
  numbers: Float64Array,
  firstRow: number,
  unchanged?: Uint8Array,
): Table {
  const table: Table = new Map();
  (paths ? paths.split('\0') : []).forEach((file, n) => {
    const at = (firstRow + n) * NUMBERS_A_ROW;
    table.set(file, {
      mode: numbers[at]! | 0,
      size: numbers[at + 1]!,
      source: numbers[at + 2]!,
      stamp: numbers[at + 3]!,
      offset: numbers[at + 4]!,
      seen: unchanged?.[n] ? UNCHANGED : 0,
    });
  });
  return table;
}

function readManifest(state: string): (Manifest & { numbers: Float64Array }) | undefined {
  const bytes = readPlain(path.join(state, MANIFEST));
  if (!bytes) return undefined;
  const end = bytes.indexOf('\n');
  try {
    const numbers = new Float64Array(new Uint8Array(bytes.subarray(end + 1)).buffer);
    const manifest = JSON.parse(bytes.toString('utf8', 0, end)) as Manifest;
    return manifest.format === FORMAT ? { ...manifest, numbers } : undefined;
  } catch {
    return undefined;
  }
}

/**
 * For the main thread, which would be idle for as long as a worker takes to start. Gives a 1 for each row of the
 * manifest that it got to and whose original is unchanged, so that the fill need not look at that file again.
 */
export async function lookAhead({ root, state }: MirrorOptions, hasTime: () => boolean): Promise<Uint8Array> {
  const manifest = hasTime() ? readManifest(state) : undefined;
  const files = manifest?.files.split('\0') ?? [];
  const unchanged = new Uint8Array(files.length);
  for (let n = 0; n < files.length && hasTime(); n++) {
    const source = manifest!.numbers[n * NUMBERS_A_ROW + 2];
    const stat = source ? lstat(root + path.sep + files[n]) : undefined;
    if (stat && stampOf(stat) === source) unchanged[n] = 1;
    if (n % 256 === 255) await yieldTurn();
  }
  return unchanged;
}

/** Reads the manifest and removes it, so that a process that dies while it works leaves none to be trusted. */
function takeManifest({ root, top, prefix, state }: MirrorOptions): ReturnType<typeof readManifest> {
  const manifest = readManifest(state);
  fs.rmSync(path.join(state, MANIFEST), { force: true });
  const usable =
    manifest?.root === root &&
    manifest.prefix === prefix &&
    // Nothing here is flushed to disk, so a restart of the machine may have lost any part of it.
    Math.abs(manifest.booted - bootTime()) < 30 &&
    manifest.packBytes === lstat(path.join(state, PACK))?.size &&
    lstat(top)?.isDirectory() &&
    isPlainFolder(top, prefix);
  return usable ? manifest : undefined;
}

/** The warm copy at `top`, or an empty one if there is none fit for use. */
export function openMirror(options: MirrorOptions, unchanged: Uint8Array): Mirror {
  const { top, prefix, state } = options;
  const dir = path.join(top, prefix);
  let manifest = takeManifest(options);
  const numbers = manifest?.numbers ?? new Float64Array();
  const files = tableOf(manifest?.files, numbers, 0, unchanged);
  const dependencies = tableOf(manifest?.dependencies, numbers, files.size);
  const whole = numbers.length === (files.size + dependencies.size) * NUMBERS_A_ROW;
  if (!manifest || !whole || manifest.packBytes > 2 * bytesOf(files) + PACK_SLACK_BYTES) {
    manifest = undefined;
    files.clear();
    dependencies.clear();
    removeTree(top);
    removeTree(path.join(state, PACK));
    fs.mkdirSync(dir, { recursive: true });
  }
  const inherited = manifest !== undefined && manifest.top !== top;
  if (inherited) for (const row of dependencies.values()) if (row.offset === 1) row.source = 0;
  const before = manifest?.dependencyState ?? 'clean';
  return {
    options,
    dir,
    files,
    dependencies,
    dependencyState: (inherited || options.clean) && before === 'used' ? 'foreign' : before,
    inherited,
    parkedStamp: manifest?.stamp ?? 0,
    pack: openPack(path.join(state, PACK)),
    held: new Map(),
    leftOut: new Map(),
    extras: manifest?.extras ?? [],
    walks: 0,
  };
}

export function saveManifest(mirror: Mirror): void {
  const { root, top, prefix, state } = mirror.options;
  for (const [file, row] of mirror.files) if (isFolder(row)) row.stamp = folderStamp(mirror, file);
  const manifest: Manifest = {
    format: FORMAT,
    root,
    top,
    prefix,
    booted: bootTime(),
    stamp: folderStamp(mirror, ''),
    extras: mirror.extras,
    packBytes: mirror.pack.flush(),
    dependencyState: mirror.dependencyState,
    files: [...mirror.files.keys()].join('\0'),
    dependencies: [...mirror.dependencies.keys()].join('\0'),
  };
  const parts = [
    Buffer.from(`${JSON.stringify(manifest)}\n`),
    numbersOf(mirror.files),
    numbersOf(mirror.dependencies),
  ];
  fs.writeFileSync(path.join(state, MANIFEST), Buffer.concat(parts));
}
