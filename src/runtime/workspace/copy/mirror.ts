import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import v8 from 'node:v8';
import type { Entry } from '../content.ts';
import { isUnder, parentOf } from '../paths.ts';
import { isPlainFolder, lstat, readPlain, removeTree } from './disk.ts';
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
}

/** What is known of one file, link or folder in the copy. */
export interface Row {
  /** As `lstat` gives it, with the kind. */
  mode: number;
  size: number;
  /** The stamp of the user's file that it was made from. 0 if it has to be made again. */
  source: number;
  /** The stamp of the file in the copy. */
  stamp: number;
  /** Where its bytes are in the base pack, or -1. For a dependency: 1 if it names the copy's own location. */
  offset: number;
  /** The last walk that met it. */
  seen: number;
}

export type Table = Map<string, Row>;

/** A copy on disk with its manifest. Only the worker holds one. */
export interface Mirror {
  options: MirrorOptions;
  /** The copy of the user's folder. */
  dir: string;
  files: Table;
  dependencies: Table;
  /** `used`: a command may have altered them. `foreign`: and it was another session's. */
  dependencyState: 'clean' | 'used' | 'foreign';
  /** The copy came from another session, whose traces are still in it. */
  inherited: boolean;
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

export const bytesOf = (table: Table): number => [...table.values()].reduce((sum, row) => sum + row.size, 0);

/** Removes a path of the copy, unless the way to it now leads through a link. */
export function removeFromCopy({ dir }: Mirror, file: string): void {
  if (isPlainFolder(dir, parentOf(file))) removeTree(path.join(dir, file));
}

/** Forgets a path and everything under it. */
export function forget(table: Table, file: string): void {
  const row = table.get(file);
  if (row && isFolder(row)) for (const other of table.keys()) if (isUnder(other, file)) table.delete(other);
  table.delete(file);
}

/** Columns load ten times as fast as objects. */
interface Columns {
  paths: string;
  numbers: Float64Array;
}

interface Manifest {
  format: number;
  root: string;
  top: string;
  prefix: string;
  booted: number;
  packBytes: number;
  dependencyState: Mirror['dependencyState'];
  files: Columns;
  dependencies: Columns;
}

const FORMAT = 1;
const PACK_SLACK_BYTES = 64 * 1024 * 1024;
export const MANIFEST = 'manifest';
export const PACK = 'pack';

const bootTime = (): number => Date.now() / 1000 - os.uptime();

function toColumns(table: Table): Columns {
  const numbers = new Float64Array(table.size * 5);
  let at = 0;
  for (const row of table.values()) {
    numbers[at++] = row.mode;
    numbers[at++] = row.size;
    numbers[at++] = row.source;
    numbers[at++] = row.stamp;
    numbers[at++] = row.offset;
  }
  return { paths: [...table.keys()].join('\0'), numbers };
}

function fromColumns({ paths, numbers }: Columns): Table {
  const table: Table = new Map();
  let at = 0;
  const next = (): number => numbers[at++]!;
  for (const file of paths ? paths.split('\0') : []) {
    table.set(file, { mode: next(), size: next(), source: next(), stamp: next(), offset: next(), seen: 0 });
  }
  return table;
}

/** Reads the manifest and removes it, so that a process that dies while it works leaves none to be trusted. */
function takeManifest({ root, top, prefix, state }: MirrorOptions): Manifest | undefined {
  const bytes = readPlain(path.join(state, MANIFEST));
  if (!bytes) return undefined;
  fs.unlinkSync(path.join(state, MANIFEST));
  let manifest: Manifest;
  try {
    manifest = v8.deserialize(bytes) as Manifest;
  } catch {
    return undefined;
  }
  const usable =
    manifest.format === FORMAT &&
    manifest.root === root &&
    manifest.prefix === prefix &&
    // Nothing here is flushed to disk, so a restart of the machine may have lost any part of it.
    Math.abs(manifest.booted - bootTime()) < 30 &&
    manifest.packBytes === lstat(path.join(state, PACK))?.size &&
    lstat(top)?.isDirectory() &&
    isPlainFolder(top, prefix);
  return usable ? manifest : undefined;
}

/** The warm copy at `top`, or an empty one if there is none fit for use. */
export function openMirror(options: MirrorOptions): Mirror {
  const { top, prefix, state } = options;
  const dir = path.join(top, prefix);
  let manifest = takeManifest(options);
  let files: Table = manifest ? fromColumns(manifest.files) : new Map<string, Row>();
  if (!manifest || manifest.packBytes > 2 * bytesOf(files) + PACK_SLACK_BYTES) {
    manifest = undefined;
    files = new Map();
    removeTree(top);
    removeTree(path.join(state, PACK));
    fs.mkdirSync(dir, { recursive: true });
  }
  const dependencies = manifest ? fromColumns(manifest.dependencies) : new Map<string, Row>();
  const inherited = manifest !== undefined && manifest.top !== top;
  if (inherited) for (const row of dependencies.values()) if (row.offset === 1) row.source = 0;
  const before = manifest?.dependencyState ?? 'clean';
  return {
    options,
    dir,
    files,
    dependencies,
    dependencyState: inherited && before === 'used' ? 'foreign' : before,
    inherited,
    pack: openPack(path.join(state, PACK)),
    held: new Map(),
    leftOut: new Map(),
    extras: [],
    walks: 0,
  };
}

export function saveManifest(mirror: Mirror): void {
  const { root, top, prefix, state } = mirror.options;
  const manifest: Manifest = {
    format: FORMAT,
    root,
    top,
    prefix,
    booted: bootTime(),
    packBytes: mirror.pack.flush(),
    dependencyState: mirror.dependencyState,
    files: toColumns(mirror.files),
    dependencies: toColumns(mirror.dependencies),
  };
  fs.writeFileSync(path.join(state, MANIFEST), v8.serialize(manifest));
}
