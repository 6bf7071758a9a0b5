import fs from 'node:fs';
import path from 'node:path';
import type { Memory } from '../protocol/memory.ts';
import { ModelSettings } from '../protocol/models.ts';
import { type Audit, openAudit } from './audit.ts';
import { openDatabase } from './database.ts';
import { type EventLog, openEventLog } from './event-log.ts';
import { readJson, writeJson } from './json-file.ts';
import { forgetMemories, openMemory } from './memories.ts';
import { openSecrets, type Secrets } from './secrets.ts';
import { openSessions, type Sessions } from './sessions.ts';
import { type Database, type Exclusive, exclusiveOf, type OpenSqlite, statementsOf } from './sqlite.ts';
import { openStandingApprovals, type StandingApprovals } from './standing-approvals.ts';
import { openUsageBook, type UsageBook } from './usage.ts';

/** All that one tenant keeps, in `tenants/<id>/`. */
export interface TenantStore {
  id: string;
  dir: string;
  db: Database;
  exclusive: Exclusive;
  /** Changes whenever another process has written. */
  foreignWrites: () => number;
  sessions: Sessions;
  events: EventLog;
  usage: UsageBook;
  audit: Audit;
  secrets: Secrets;
  approvals: StandingApprovals;
  memory: (session_id: string, name: string) => Memory;
  /** Drops the memories named `agent:<id>`. */
  forgetConversations: (session_id: string) => void;
  ownModel: () => ModelSettings | null;
  setOwnModel: (settings: ModelSettings | null) => void;
}

export function openTenantStore(id: string, dir: string, open: OpenSqlite): TenantStore {
  const modelFile = path.join(dir, 'model.json');
  const db = openDatabase(path.join(dir, 'data.db'), open);
  const sql = statementsOf(db);
  const exclusive = exclusiveOf(db);
  return {
    id,
    dir,
    db,
    exclusive,
    foreignWrites: () => sql<number>('PRAGMA data_version').pluck().get() ?? 0,
    sessions: openSessions(sql),
    events: openEventLog(sql),
    usage: openUsageBook(sql),
    audit: openAudit(path.join(dir, 'audit.jsonl')),
    secrets: openSecrets(path.join(dir, 'secrets.json'), exclusive),
    approvals: openStandingApprovals(sql),
    memory: (session_id, name) => openMemory(sql, exclusive, session_id, name),
    forgetConversations: (session_id) => forgetMemories(sql, session_id, 'agent:*'),
    ownModel: () => readJson(modelFile, ModelSettings) ?? null,
    setOwnModel: (settings) =>
      settings ? writeJson(modelFile, settings) : fs.rmSync(modelFile, { force: true }),
  };
}
