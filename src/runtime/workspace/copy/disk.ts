import fs from 'node:fs';
import path from 'node:path';
import { errnoOf } from '../../protocol/errors.ts';

// File operations for trees that others may alter. None follows a link at the path that it is given.

/** Larger files stay out of the copy, dependencies apart. */
export const MAX_FILE_BYTES = 256 * 1024 * 1024;

const GONE = new Set(['ENOENT', 'ENOTDIR', 'ELOOP', 'ENAMETOOLONG', 'EACCES', 'EPERM']);

/** Runs a file operation, and gives undefined if its file is missing or barred. */
export function ifThere<T>(operation: () => T): T | undefined {
  try {
    return operation();
  } catch (error) {
    if (GONE.has(errnoOf(error) ?? '')) return undefined;
    throw error;
  }
}

const NO_THROW = { throwIfNoEntry: false } as const;

export const lstat = (file: string | Buffer): fs.Stats | undefined =>
  ifThere(() => fs.lstatSync(file, NO_THROW));

export const entriesOf = (dir: string): fs.Dirent[] =>
  ifThere(() => fs.readdirSync(dir, { withFileTypes: true })) ?? [];

/** A regular file's bytes. Undefined for anything else, so a link or a pipe in its place does no harm. */
export const readPlain = (file: string): Buffer | undefined =>
  lstat(file)?.isFile() ? ifThere(() => fs.readFileSync(file)) : undefined;

/** Removes whatever is at a path, even folders that were made read-only and names that are not UTF-8. */
export function removeTree(file: string | Buffer): void {
  const stat = lstat(file);
  if (!stat) return;
  if (!stat.isDirectory()) {
    ifThere(() => fs.unlinkSync(file));
    return;
  }
  if ((stat.mode & 0o700) !== 0o700) ifThere(() => fs.chmodSync(file, 0o700));
  const prefix = Buffer.concat([Buffer.from(file), Buffer.from(path.sep)]);
  for (const name of ifThere(() => fs.readdirSync(file, 'buffer')) ?? []) {
    removeTree(Buffer.concat([prefix, name]));
  }
  fs.rmSync(file, { recursive: true, force: true });
}

/** Makes `folder` under `root` a chain of real, writable folders, replacing any file or link in the way. */
export function makeFolders(root: string, folder: string): void {
  let at = root;
  for (const name of folder ? folder.split('/') : []) {
    at += path.sep + name;
    const stat = lstat(at);
    if (!stat?.isDirectory()) {
      if (stat) fs.unlinkSync(at);
      fs.mkdirSync(at);
    } else if ((stat.mode & 0o700) !== 0o700) fs.chmodSync(at, stat.mode | 0o700);
  }
}

/** Whether every step of `folder` under `root` is a real folder. */
export function isPlainFolder(root: string, folder: string): boolean {
  let at = root;
  return (folder ? folder.split('/') : []).every((name) => lstat((at += path.sep + name))?.isDirectory());
}

/** The bytes that a tree takes on disk. */
export function diskUse(file: string): number {
  const stat = lstat(file);
  if (!stat) return 0;
  let bytes = stat.blocks * 512;
  if (stat.isDirectory()) for (const { name } of entriesOf(file)) bytes += diskUse(file + path.sep + name);
  return bytes;
}

const fields = new Float64Array(5);
const words = new Uint32Array(fields.buffer);

/** A 52-bit digest of what changes when a file does. Never 0, which stands for "unknown". */
export function stampOf(stat: fs.Stats, ctimeMs = stat.ctimeMs): number {
  fields[0] = stat.size;
  fields[1] = stat.mtimeMs;
  fields[2] = ctimeMs;
  fields[3] = stat.ino;
  fields[4] = stat.mode;
  let low = 0x811c9dc5;
  let high = 0x9e3779b9;
  for (let at = 0; at < words.length; at++) {
    low = Math.imul(low ^ words[at]!, 0x85ebca6b);
    low ^= low >>> 15;
    high = Math.imul(high ^ words[at]!, 0xc2b2ae35);
    high ^= high >>> 13;
  }
  return (high >>> 12) * 2 ** 32 + (low >>> 0) + 1;
}

/**
 * The stamp of a user's file, or 0 if the file is so new that another edit could still fall in the same tick of
 * the file system's clock and leave the stamp as it is. Whole seconds are the sign of a coarse clock.
 */
export function settledStampOf(stat: fs.Stats, now: number): number {
  const tick = stat.ctimeMs % 1000 === 0 ? 2000 : 25;
  return Math.abs(now - stat.ctimeMs) < tick ? 0 : stampOf(stat);
}

/** Returns once the file system's clock has moved on, so that any later write alters its file's stamp. */
export function awaitTick(probe: string): void {
  const touch = (): number => {
    fs.writeFileSync(probe, '.');
    return fs.statSync(probe).ctimeMs;
  };
  const pause = new Int32Array(new SharedArrayBuffer(4));
  const end = Date.now() + 2500;
  for (const first = touch(); touch() <= first && Date.now() < end;) Atomics.wait(pause, 0, 0, 1);
}

/** The real path that a path has, or will have once it is made. */
export function realPathOf(file: string): string {
  const real = ifThere(() => fs.realpathSync.native(file));
  const parent = path.dirname(file);
  return real ?? (parent === file ? file : path.join(realPathOf(parent), path.basename(file)));
}
