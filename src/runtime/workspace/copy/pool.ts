import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { errnoOf, PlntError } from '../../protocol/errors.ts';
import type { Owner } from '../../protocol/owner.ts';
import { entriesOf, lstat, readPlain, removeTree } from './disk.ts';
import { MANIFEST, PACK } from './mirror.ts';

// A tenant's copies. `work/<session>` is a copy, and `work/.state/<session>` holds its manifest, its base pack and
// one marker file, named `idle` or `held-<owner>`. To take a copy is to rename its marker, which only one process
// can do. A copy is removed by renaming it into `work/.trash`, so a removal that is cut short leaves no half.

export interface Pool {
  workDir: string;
  owner: Owner;
}

/** What the marker of an idle copy holds. */
interface About {
  root: string;
  bytes: number;
  usedAt: number;
}

const IDLE = 'idle';
const HELD = 'held-';
const MAX_IDLE_COPIES = 4;
const MAX_IDLE_MS = 14 * 24 * 3600 * 1000;
const MAX_WAIT_MS = 60_000;

const stateRoot = (workDir: string): string => path.join(workDir, '.state');
export const stateOf = (workDir: string, session: string): string => path.join(stateRoot(workDir), session);
export const trashOf = (workDir: string): string => path.join(workDir, '.trash');
/** Where ripgrep finds the text that is not on the user's disk. */
export const searchFolderOf = (workDir: string, session: string): string =>
  path.join(workDir, '.search', session);

/** The name of a session's second copy, in which its checks run. */
export const checksCopyOf = (session: string): string => `${session}-checks`;

const heldMarker = ({ workDir, owner }: Pool, session: string): string =>
  path.join(stateOf(workDir, session), HELD + owner.id());

function move(from: string, to: string): boolean {
  try {
    fs.renameSync(from, to);
    return true;
  } catch (error) {
    if (['ENOENT', 'ENOTEMPTY', 'EEXIST', 'EPERM', 'EBUSY'].includes(errnoOf(error) ?? '')) return false;
    throw error;
  }
}

function newTrash(workDir: string): string {
  fs.mkdirSync(trashOf(workDir), { recursive: true });
  return path.join(trashOf(workDir), randomUUID());
}

/** Takes a copy that is idle, or with `abandoned` one whose owner has died. */
function take(pool: Pool, session: string, which: 'idle' | 'abandoned'): boolean {
  const state = stateOf(pool.workDir, session);
  const marker =
    which === 'idle'
      ? IDLE
      : entriesOf(state).find(
          ({ name }) => name.startsWith(HELD) && !pool.owner.isAlive(name.slice(HELD.length)),
        )?.name;
  if (!marker || !move(path.join(state, marker), heldMarker(pool, session))) return false;
  if (which === 'abandoned') removeTree(path.join(state, MANIFEST));
  return true;
}

/** Makes a session's state folder with its marker already in it. Fails if there is one. */
function create(pool: Pool, session: string): boolean {
  const draft = path.join(stateRoot(pool.workDir), `.${randomUUID()}`);
  fs.mkdirSync(draft, { recursive: true });
  fs.writeFileSync(path.join(draft, HELD + pool.owner.id()), '');
  if (move(draft, stateOf(pool.workDir, session))) return true;
  removeTree(draft);
  return false;
}

/** Waits out a process that is just then parking, adopting or evicting the session's copy. */
async function holdOwn(pool: Pool, session: string, signal?: AbortSignal): Promise<void> {
  const end = Date.now() + MAX_WAIT_MS;
  while (!take(pool, session, 'idle') && !create(pool, session) && !take(pool, session, 'abandoned')) {
    if (Date.now() > end) {
      throw new PlntError(
        'conflict',
        "The session's private copy is in use.",
        'Wait for its run to end, or stop it.',
      );
    }
    await sleep(10, undefined, { signal });
  }
}

/** The idle copies, the most recently used first. */
function listIdle(workDir: string): (About & { session: string })[] {
  return entriesOf(stateRoot(workDir))
    .flatMap(({ name }) => {
      const marker = readPlain(path.join(stateOf(workDir, name), IDLE));
      if (!marker) return [];
      try {
        return [{ ...(JSON.parse(marker.toString()) as About), session: name }];
      } catch {
        return [{ root: '', bytes: 0, usedAt: 0, session: name }];
      }
    })
    .sort((a, b) => b.usedAt - a.usedAt);
}

/** Gives up a copy that this process holds. Its state goes last, since that is the lock. */
export function discard({ workDir }: Pool, session: string): string[] {
  return [path.join(workDir, session), stateOf(workDir, session)].flatMap((from) => {
    const to = newTrash(workDir);
    return move(from, to) ? [to] : [];
  });
}

/** Holds the session's copy. If it has none, it gets the longest idle copy of the same folder. */
export async function claim(pool: Pool, session: string, root: string, signal: AbortSignal): Promise<void> {
  const { workDir } = pool;
  await holdOwn(pool, session, signal);
  if (lstat(path.join(workDir, session))) return;
  for (const { session: other, root: itsRoot } of listIdle(workDir).reverse()) {
    // Checks must not cost their own session what its agents built and installed.
    if (itsRoot !== root || checksCopyOf(other) === session || !take(pool, other, 'idle')) continue;
    const moved = move(path.join(workDir, other), path.join(workDir, session));
    for (const name of moved ? [PACK, MANIFEST] : []) {
      move(path.join(stateOf(workDir, other), name), path.join(stateOf(workDir, session), name));
    }
    discard(pool, other);
    if (moved) return;
  }
}

/** Leaves a held copy to whoever comes next. Without a manifest it is rebuilt, so this is always safe. */
export function letGo(pool: Pool, session: string): void {
  move(heldMarker(pool, session), path.join(stateOf(pool.workDir, session), IDLE));
}

export function release(pool: Pool, session: string, root: string, bytes: number): void {
  const about: About = { root, bytes, usedAt: Date.now() };
  fs.writeFileSync(heldMarker(pool, session), JSON.stringify(about));
  letGo(pool, session);
}

/** Moves to the trash the copies that were abandoned, and the idle ones past the limits of number, age and size. */
export function evict(pool: Pool, maxBytes: number): void {
  for (const { name } of entriesOf(stateRoot(pool.workDir)))
    if (take(pool, name, 'abandoned')) discard(pool, name);
  let kept = 0;
  for (const { session, bytes, usedAt } of listIdle(pool.workDir)) {
    if (kept < MAX_IDLE_COPIES && bytes <= maxBytes && Date.now() - usedAt < MAX_IDLE_MS) {
      kept++;
      maxBytes -= bytes;
    } else if (take(pool, session, 'idle')) discard(pool, session);
  }
}

/** Removes all that a session has under `workDir`. Its run must have ended. */
export async function removeCopy(workDir: string, session: string, owner: Owner): Promise<void> {
  removeTree(searchFolderOf(workDir, session));
  for (const name of [session, checksCopyOf(session)]) await removeOne(workDir, name, owner);
}

async function removeOne(workDir: string, session: string, owner: Owner): Promise<void> {
  if (!lstat(stateOf(workDir, session)) && !lstat(path.join(workDir, session))) return;
  await holdOwn({ workDir, owner }, session);
  for (const trash of discard({ workDir, owner }, session)) {
    // Only the slower way gets through folders that a command made read-only.
    await fs.promises.rm(trash, { recursive: true, force: true }).catch(() => removeTree(trash));
  }
}
