import { createRequire } from 'node:module';
import type BetterSqlite3 from 'better-sqlite3';
import { errnoOf, messageOf, PlntError } from '../protocol/errors.ts';
import { storageFault } from './faults.ts';

export type Database = BetterSqlite3.Database;
export type OpenSqlite = (file: string, options?: BetterSqlite3.Options) => Database;

/** Loads the native module that is installed beside the file `from`. */
export function loadSqlite(from: string): OpenSqlite {
  const require = createRequire(from);
  // Version 13 takes the whole process down on an older Node, so this cannot be left to a failed load.
  if (Number(process.versions.napi) < 10) {
    const { version } = require('better-sqlite3/package.json') as { version: string };
    if (parseInt(version) >= 13) {
      throw new PlntError(
        'unavailable',
        `The installed SQLite module (better-sqlite3 ${version}) needs Node 22.14 or later, and this is Node ${process.versions.node}.`,
        'Run plnt with a newer Node, or install it again with this one.',
      );
    }
  }
  const Sqlite = require('better-sqlite3') as typeof BetterSqlite3;
  return (file, options) => {
    try {
      return new Sqlite(file, options);
    } catch (error) {
      if (errnoOf(error) !== 'ERR_DLOPEN_FAILED') throw error;
      const hint = 'On Linux it needs glibc 2.34 or later, as in Ubuntu 22.04, Debian 12 and RHEL 9.';
      throw new PlntError('unavailable', `SQLite did not load: ${messageOf(error)}`, hint);
    }
  };
}

type Statement<Row> = BetterSqlite3.Statement<unknown[], Row>;

/** Gives a statement for its SQL, prepared on first use. */
export type Sql = <Row = unknown>(source: string) => Statement<Row>;

/** Runs `work` as one transaction, which also keeps every other process's writes out. */
export type Exclusive = <T>(work: () => T) => T;

function explaining<Args extends unknown[], T>(
  db: Database,
  call: (...args: Args) => T,
): (...args: Args) => T {
  return (...args) => {
    try {
      return call(...args);
    } catch (error) {
      // A transaction's work may fail on other files too.
      throw errnoOf(error)?.startsWith('SQLITE_') ? storageFault(error, db.name) : error;
    }
  };
}

export function exclusiveOf(db: Database): Exclusive {
  const transaction = db.transaction((work: () => unknown) => work());
  return explaining(db, <T>(work: () => T) => transaction.immediate(work) as T);
}

export function statementsOf(db: Database): Sql {
  const prepared = new Map<string, Statement<unknown>>();
  const prepare = explaining(db, (source: string) => {
    const statement = db.prepare(source);
    return Object.assign(statement, {
      run: explaining(db, statement.run.bind(statement)),
      get: explaining(db, statement.get.bind(statement)),
      all: explaining(db, statement.all.bind(statement)),
    });
  });
  return <Row>(source: string) => {
    let statement = prepared.get(source);
    if (!statement) prepared.set(source, (statement = prepare(source)));
    return statement as Statement<Row>;
  };
}
