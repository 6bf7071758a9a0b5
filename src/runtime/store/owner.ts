import fs from 'node:fs';
import path from 'node:path';
import { errnoOf } from '../protocol/errors.ts';
import type { Owner } from '../protocol/owner.ts';
import { storageFault } from './faults.ts';
import { newId } from './ids.ts';
import type { Database, OpenSqlite } from './sqlite.ts';

/** A younger file may belong to a process that is about to lock it. */
const SWEEP_AGE_MS = 60_000;

/**
 * An owner holds a lock on a file in `dir`, which the system releases however the process ends.
 * SQLite takes the lock, since Node has no call for it.
 */
export function openOwner(dir: string, open: OpenSqlite): Owner & { close: () => void } {
  const own = newId();
  let lock: Database | undefined;

  function isAlive(id: string): boolean {
    if (id === own) return true;
    let probe: Database | undefined;
    try {
      probe = open(path.join(dir, id), { readonly: true, timeout: 0 });
      probe.pragma('schema_version');
      return false;
    } catch (error) {
      return errnoOf(error) === 'SQLITE_BUSY';
    } finally {
      probe?.close();
    }
  }

  function id(): string {
    try {
      lock ??= takeLock();
      return own;
    } catch (error) {
      throw storageFault(error, dir);
    }
  }

  function takeLock(): Database {
    fs.mkdirSync(dir, { recursive: true, mode: 0o700 });
    for (const other of fs.readdirSync(dir)) {
      const file = path.join(dir, other);
      const made = fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? Infinity;
      if (Date.now() - made > SWEEP_AGE_MS && !isAlive(other)) fs.rmSync(file, { force: true });
    }
    return open(path.join(dir, own)).exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  }

  function close(): void {
    if (!lock) return;
    lock.close();
    lock = undefined;
    fs.rmSync(path.join(dir, own), { force: true });
  }

  return { id, isAlive, close };
}
