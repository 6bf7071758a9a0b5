import fs from 'node:fs';
import { dirname, isAbsolute, join, relative, sep } from 'node:path';
import type { EditorApi, UnsavedBuffer } from '../protocol/editor.ts';
import { errnoOf, PlntError } from '../protocol/errors.ts';
import type { Client } from '../protocol/rpc.ts';
import type { Content } from './content.ts';
import { bufferText, withTyped } from './text.ts';

/** The user's folder as they see it now. Paths are relative to `root`, with `/`. */
export interface Folder {
  root: string;
  /** The unsaved editor buffers, as bytes in their files' encodings. */
  buffers: ReadonlyMap<string, Buffer>;
  /** Like `readContent`, with the buffers laid over the disk. */
  read: (path: string) => Content;
  /** Changes one of `buffers` and leaves it unsaved. False if the user has typed in it since it was read. */
  editBuffer: (path: string, bytes: Buffer) => Promise<boolean>;
}

export interface WriteOptions {
  /** Flushes the bytes to the disk before they replace the old ones. */
  durable?: boolean;
  /** Called at the last moment before the path changes. If it throws, the path stays as it was. */
  check?: () => void;
  /** The name of the temporary file, for a caller that cleans up after a crash. */
  temporary?: string;
}

/** The mode of a new file, and of every file on Windows. */
export const PLAIN_MODE = 0o644;
const RETRY_WAITS_MS = [10, 20, 40, 80, 160, 320, 640];

const onWindows = (): boolean => process.platform === 'win32';

export async function openFolder(root: string, editor?: Client<EditorApi>): Promise<Folder> {
  const documents = new Map<string, UnsavedBuffer>();
  const buffers = new Map<string, Buffer>();
  for (const document of (await editor?.('unsaved_buffers', { folder: root })) ?? []) {
    const path = ownPath(root, document.path);
    if (path === null) continue;
    const saved = readContent(root, path);
    documents.set(path, document);
    buffers.set(path, withTyped(saved?.kind === 'file' ? saved.bytes : null, document.text));
  }
  return {
    root,
    buffers,
    read(path) {
      const [saved, bytes] = [readContent(root, path), buffers.get(path)];
      return bytes ? { kind: 'file', bytes, mode: saved?.kind === 'file' ? saved.mode : PLAIN_MODE } : saved;
    },
    async editBuffer(path, bytes) {
      const document = documents.get(path);
      const text = document ? bufferText(bytes, document.text) : null;
      if (!editor || !document || text === null) return false;
      const edit = { folder: root, path: document.path, expected: document.text, text };
      if (!(await editor('edit_buffer', edit))) return false;
      documents.set(path, { ...document, text });
      buffers.set(path, bytes);
      return true;
    },
  };
}

/** A document opened through a link belongs to the file behind it. Null if that is outside the folder. */
function ownPath(root: string, path: string): string | null {
  if (!isPlainPath(path)) return null;
  if (!fs.existsSync(join(root, path))) return path;
  const own = relative(fs.realpathSync.native(root), fs.realpathSync.native(join(root, path)));
  const slashed = own.split(sep).join('/');
  return !isAbsolute(own) && isPlainPath(slashed) ? slashed : null;
}

/** Whether a path is relative and names, on this system, nothing but what it spells. */
export function isPlainPath(path: string): boolean {
  const odd = onWindows() ? /^$|[\\:\0]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/i : /^\.{0,2}$|\0/;
  return !path.split('/').some((name) => odd.test(name));
}

/** The folders that lead to a path, outermost first. */
export function parentsOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index));
}

export function statOf(root: string, path: string): fs.Stats | undefined {
  return fs.lstatSync(join(root, path), { throwIfNoEntry: false });
}

function locate(root: string, path: string): string {
  if (isPlainPath(path)) return join(root, path);
  throw new PlntError(
    'forbidden',
    `"${path}" is not a path inside the folder.`,
    'Use a plain relative path.',
  );
}

/** Follows no link. Null for a folder, a special file, and whatever lies behind a link. */
export function readContent(root: string, path: string): Content {
  const file = locate(root, path);
  if (!parentsOf(path).every((parent) => statOf(root, parent)?.isDirectory())) return null;
  const stat = statOf(root, path);
  if (stat?.isSymbolicLink()) return { kind: 'link', target: fs.readlinkSync(file) };
  if (!stat?.isFile()) return null;
  return { kind: 'file', bytes: fs.readFileSync(file), mode: onWindows() ? PLAIN_MODE : stat.mode & 0o777 };
}

/**
 * Replaces or removes what stands at a path in one step, making its folders. It follows no link: a link or
 * file in the place of one of those folders is an error. Folders are never removed.
 */
export function writeContent(root: string, path: string, content: Content, options: WriteOptions = {}): void {
  const file = locate(root, path);
  for (const parent of parentsOf(path)) {
    const stat = statOf(root, parent);
    if (stat?.isDirectory()) continue;
    if (!content) return;
    if (stat) throw new PlntError('conflict', `${parent} is not a folder.`, 'Move it out of the way.');
    fs.mkdirSync(join(root, parent));
  }
  const old = statOf(root, path);
  const commit = (change: () => void): void =>
    retryWhileBusy(() => {
      options.check?.();
      change();
    });
  if (!content) return old && !old.isDirectory() ? commit(() => fs.unlinkSync(file)) : undefined;

  const temporary = join(dirname(file), options.temporary ?? `.plnt-${Math.random().toString(36).slice(2)}`);
  try {
    if (content.kind === 'link') fs.symlinkSync(content.target, temporary);
    else writeNew(temporary, content.bytes, content.mode, old, options.durable);
    commit(() => fs.renameSync(temporary, file));
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
}

function writeNew(file: string, bytes: Buffer, mode: number, old?: fs.Stats, durable?: boolean): void {
  const fd = fs.openSync(file, 'wx', mode);
  try {
    fs.writeFileSync(fd, bytes);
    if (old) keepOwners(fd, old);
    if (!onWindows()) fs.fchmodSync(fd, mode);
    if (durable) fs.fsyncSync(fd);
  } finally {
    fs.closeSync(fd);
  }
}

/** As far as the system lets this user: only root can give a file away, and others only to their own groups. */
function keepOwners(fd: number, { uid, gid }: fs.Stats): void {
  try {
    fs.fchownSync(fd, process.getuid?.() === 0 ? uid : -1, gid);
  } catch (error) {
    if (!['EPERM', 'EACCES', 'EINVAL', 'ENOTSUP', 'ENOSYS'].includes(errnoOf(error) ?? '')) throw error;
  }
}

/** Windows refuses to replace a file while a virus scanner or an indexer has it open. */
function retryWhileBusy(change: () => void): void {
  for (const wait of onWindows() ? RETRY_WAITS_MS : []) {
    try {
      return change();
    } catch (error) {
      if (!['EPERM', 'EBUSY', 'EACCES'].includes(errnoOf(error) ?? '')) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, wait);
    }
  }
  change();
}

export function sameContent(a: Content, b: Content): boolean {
  if (a?.kind === 'file' && b?.kind === 'file') return a.mode === b.mode && a.bytes.equals(b.bytes);
  return a?.kind === 'link' && b?.kind === 'link' ? a.target === b.target : a === b;
}
