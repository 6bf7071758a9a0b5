import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { MAX_CHANGE_BYTES } from './changes/change-set.ts';
import type { Content } from './content.ts';
import { ifThere, lstat, settledStampOf, stampOf } from './copy/disk.ts';
import { createFilter, type FilterOptions } from './copy/filter.ts';
import type { Folder } from './folder.ts';
import { childOf } from './paths.ts';

/** A file's digest, good for as long as the file has the stamp. */
type Digests = Map<string, { stamp: number; digest: bigint }>;

/** Gives one digest of a workspace's contents, and reads only the files that changed since its last call. */
export type Fingerprinter = (
  options: FilterOptions,
  folder: Folder,
  /** Laid over the folder and its buffers. */
  changes: ReadonlyMap<string, Content>,
  /** Paths that count even if they are ignored. */
  named: readonly string[],
  signal?: AbortSignal,
) => Promise<string>;

const SLICE_MS = 8;

function digestOf(file: string, kind: string, data: Buffer | string): bigint {
  return createHash('sha256').update(`${file}\0${kind}\0`).update(data).digest().readBigUInt64LE();
}

/** As in git, the only mode that counts is whether a file is executable. */
const kindOf = (mode: number): string => (mode & 0o100 && process.platform !== 'win32' ? 'program' : 'file');

function digestOnDisk(file: string, at: string, stat: fs.Stats): bigint {
  if (stat.isSymbolicLink()) return digestOf(file, 'link', fs.readlinkSync(at));
  // No accept rewrites a file this large, so its stamp will do.
  if (stat.size > MAX_CHANGE_BYTES) return digestOf(file, 'large', String(stampOf(stat)));
  return digestOf(file, kindOf(stat.mode), fs.readFileSync(at));
}

/** The digest goes by content, so it stays the same when a text moves between a change, a buffer and the disk. */
export function createFingerprinter(): Fingerprinter {
  let last: { root: string; digests: Digests } | undefined;

  return async (options, folder, changes, named, signal) => {
    const { root } = options;
    const known = last?.root === root ? last.digests : undefined;
    const digests: Digests = new Map();
    let sum = 0n;

    function addFromDisk(file: string): void {
      const at = root + path.sep + file;
      const stat = lstat(at);
      if (!stat?.isFile() && !stat?.isSymbolicLink()) return;
      const stamp = settledStampOf(stat, Date.now());
      let entry = known?.get(file);
      if (!stamp || entry?.stamp !== stamp)
        entry = { stamp, digest: ifThere(() => digestOnDisk(file, at, stat)) ?? 0n };
      digests.set(file, entry);
      sum ^= entry.digest;
    }

    const filter = createFilter(options);
    const unsaved = [...folder.buffers.keys()].filter((file) => filter.verdictOf(file, false) === 'in');
    const overlay = new Map(changes);
    for (const file of [...named, ...unsaved]) if (!overlay.has(file)) overlay.set(file, folder.read(file));
    for (const [file, content] of overlay) {
      if (content?.kind === 'link') sum ^= digestOf(file, 'link', content.target);
      else if (content) sum ^= digestOf(file, kindOf(content.mode), content.bytes);
    }
    let sliceEnd = performance.now() + SLICE_MS;
    for (const { scope, entries } of filter.walk(filter.top)) {
      for (const { entry, verdict } of entries) {
        const file = childOf(scope.path, entry.name);
        // An ignored lock file stands for the dependencies, which are too many to look at.
        const counts = !entry.isDirectory() && (verdict === 'in' || verdict === 'dependency');
        if (counts && !overlay.has(file)) addFromDisk(file);
        if (performance.now() < sliceEnd) continue;
        await nextTurn();
        signal?.throwIfAborted();
        sliceEnd = performance.now() + SLICE_MS;
      }
    }
    last = { root, digests };
    return sum.toString(16);
  };
}
