import { errnoOf, messageOf, PlntError } from '../protocol/errors.ts';
import { storageFault } from './faults.ts';
import { MIGRATIONS } from './migrations.ts';
import type { Database, OpenSqlite } from './sqlite.ts';

const BUSY_TIMEOUT_MS = 15_000;

/** Opens a tenant's database in today's format. One from a newer plnt is refused before anything is written. */
export function openDatabase(file: string, open: OpenSqlite, migrations = MIGRATIONS): Database {
  let db: Database | undefined;
  try {
    db = open(file, { timeout: BUSY_TIMEOUT_MS });
    return setUp(db, migrations);
  } catch (error) {
    db?.close();
    const fault = storageFault(error, file);
    if (fault instanceof PlntError) throw fault;
    const hint = 'Check that its folder exists. If the file is damaged, move it aside.';
    throw new PlntError('unavailable', `${file} cannot be opened: ${messageOf(error)}.`, hint);
  }
}

function setUp(db: Database, migrations: readonly string[]): Database {
  const format = (): number => {
    const found = db.pragma('user_version', { simple: true }) as number;
    if (found <= migrations.length) return found;
    const cause = `${db.name} is in format ${found}, and this plnt reads formats up to ${migrations.length}.`;
    throw new PlntError('unavailable', cause, 'Update plnt, or point PLNT_HOME at another folder.');
  };
  const current = format() === migrations.length;
  if (!current) useWal(db);
  // With a write-ahead log, NORMAL loses nothing when the process dies, and stays consistent when the power fails.
  db.exec('PRAGMA synchronous = NORMAL; PRAGMA foreign_keys = ON');
  if (current) return db;
  db.transaction(() => {
    for (const migration of migrations.slice(format())) db.exec(migration);
    db.pragma(`user_version = ${migrations.length}`);
  }).immediate();
  return db;
}

/** SQLite does not wait for its turn on this one statement, so two first starts at once must take turns here. */
function useWal(db: Database): void {
  for (const deadline = Date.now() + BUSY_TIMEOUT_MS; ;) {
    try {
      db.pragma('journal_mode = WAL');
      return;
    } catch (error) {
      if (errnoOf(error) !== 'SQLITE_BUSY' || Date.now() > deadline) throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
    }
  }
}
