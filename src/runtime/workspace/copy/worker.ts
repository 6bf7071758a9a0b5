import path from 'node:path';
import { parentPort } from 'node:worker_threads';
import { messageOf, PlntError } from '../../protocol/errors.ts';
import type { LeftOut } from '../../protocol/changes.ts';
import type { Content } from '../content.ts';
import { awaitTick, diskUse, entriesOf, removeTree } from './disk.ts';
import { fill } from './fill.ts';
import { bytesOf, type Mirror, type MirrorOptions, openMirror, saveManifest } from './mirror.ts';
import { REASONS } from './reasons.ts';
import { collectChanges } from './survey.ts';
import { type Call, type Reply, revive } from './worker-messages.ts';
import { put } from './write.ts';

// The worker thread that does all work on the copy as a whole. Synchronous calls are several times as fast as
// the thread pool's, and here they block nobody.

export interface Ready {
  files: number;
  leftOut: LeftOut[];
  secrets: string[];
  borrowed: string[];
}

const PROGRESS_MS = 100;
const MAX_LEFT_OUT = 50;
const MAX_SECRETS = 10;
const BLOCK_BYTES = 4096;

const post = (reply: Reply): void => parentPort!.postMessage(reply);
class Cancelled extends Error {}
const mirrors = new Map<number, Mirror>();
/** The call that is being served, and the mirror of its copy. */
let current: Call;
let mirror: Mirror | undefined;

/** Nobody misses these, so they are not worth a notice. */
const CACHE = /(^|\/)(__pycache__|\.(pytest|mypy|ruff)_cache|\.DS_Store)\/?$/;

function summarize(leftOut: Map<string, string>): Pick<Ready, 'leftOut' | 'secrets'> {
  const order = Object.values(REASONS);
  const depth = (file: string): number => file.split('/').length;
  const all = [...leftOut]
    .filter(([file]) => !CACHE.test(file))
    .map(([file, reason]) => ({ path: file, reason, rank: order.indexOf(reason) * 1000 + depth(file) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ path, reason }) => ({ path, reason }));
  const secrets = all.filter(({ reason }) => reason === REASONS.secret).slice(0, MAX_SECRETS);
  return { leftOut: all.slice(0, MAX_LEFT_OUT), secrets: secrets.map((secret) => secret.path) };
}

const operations = {
  /** Setting `cancel[0]` stops it. `unchanged` is from `lookAhead`. */
  fill(options: MirrorOptions, cancel: Int32Array, unchanged: Uint8Array): Ready {
    let reported = -Infinity;
    const { files, leftOut, borrowed } = fill((mirror ??= openMirror(options, unchanged)), {
      check() {
        if (Atomics.load(cancel, 0)) throw new Cancelled('Copying was cancelled.');
      },
      progress(done, total) {
        if (done % 64 || performance.now() - reported < PROGRESS_MS) return;
        reported = performance.now();
        post({ id: current.id, progress: { done, total } });
      },
    });
    return { files, borrowed, ...summarize(leftOut) };
  },

  /** Makes the copy ready for a command. */
  put(contents: Map<string, Content>): void {
    const deletionsFirst = [...contents].sort(([, a], [, b]) => Number(a !== null) - Number(b !== null));
    for (const [file, content] of deletionsFirst) put(mirror!, file, revive(content));
    awaitTick(path.join(mirror!.options.state, 'tick'));
  },

  collect: () => collectChanges(mirror!),

  /** Gives about how many bytes the copy takes, or null if it is not fit to be kept. */
  park(): number | null {
    if (!mirror) return null;
    const { dir, files, dependencies, extras, pack, options } = mirror;
    saveManifest(mirror);
    awaitTick(path.join(options.state, 'tick'));
    const output = extras.reduce(
      (sum, extra) => sum + diskUse(path.join(dir, extra)),
      diskUse(options.scratch),
    );
    const slack = ((files.size + dependencies.size) * BLOCK_BYTES) / 2;
    const bytes = bytesOf(files) + bytesOf(dependencies) + pack.flush() + output + slack;
    dropMirror();
    return bytes;
  },

  empty(folder: string): void {
    for (const { name } of entriesOf(folder)) removeTree(path.join(folder, name));
  },
};

export type Operations = typeof operations;

function dropMirror(): void {
  mirror?.pack.close();
  mirror = undefined;
}

parentPort!.on('message', (call: Call) => {
  const { id, copy, name, args } = (current = call);
  mirror = mirrors.get(copy);
  try {
    post({ id, result: (operations[name] as (...values: unknown[]) => unknown)(...args) });
  } catch (error) {
    // After any other failure the manifest may not match the disk, so the next fill starts afresh.
    if (!(error instanceof Cancelled)) dropMirror();
    const { code, message, hint } =
      error instanceof PlntError
        ? error
        : new PlntError(
            'unavailable',
            `The private copy could not be updated: ${messageOf(error)}`,
            'Check that the disk of PLNT_HOME has room and can be written.',
          );
    post({ id, error: { code, message, hint } });
  }
  if (mirror) mirrors.set(copy, mirror);
  else mirrors.delete(copy);
});
