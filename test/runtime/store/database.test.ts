import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openAudit } from '../../../src/runtime/store/audit.ts';
import { openDatabase } from '../../../src/runtime/store/database.ts';
import { loadSqlite } from '../../../src/runtime/store/sqlite.ts';
import { openTenantRecords } from '../../../src/runtime/store/tenant-records.ts';
import { openTenantStore } from '../../../src/runtime/store/tenant-store.ts';
import { put, scratch } from '../../support/scratch.ts';

const open = loadSqlite(import.meta.url);
const FIRST = "CREATE TABLE t (a); INSERT INTO t VALUES ('kept')";

describe('the store', () => {
  function stored(migrations) {
    const file = path.join(scratch(), 'data.db');
    openDatabase(file, open, migrations).close();
    return file;
  }

  it('migrates an older format, and keeps its rows', () => {
    const db = openDatabase(stored([FIRST]), open, [FIRST, 'ALTER TABLE t ADD b DEFAULT 2']);
    assert.deepEqual(
      [db.prepare('SELECT * FROM t').all(), db.pragma('user_version', { simple: true })],
      [[{ a: 'kept', b: 2 }], 2],
    );
    db.close();
  });

  it('leaves the old format whole when a migration fails', () => {
    const file = stored([FIRST]);
    assert.throws(() => openDatabase(file, open, [FIRST, 'DELETE FROM t', 'NONSENSE']), /cannot be opened/);
    const db = openDatabase(file, open, [FIRST]);
    assert.deepEqual(db.prepare('SELECT * FROM t').all(), [{ a: 'kept' }]);
    db.close();
  });

  it('refuses a newer format untouched', () => {
    const file = stored([FIRST, 'CREATE TABLE u (a)']);
    const before = fs.readFileSync(file);
    assert.throws(
      () => openDatabase(file, open, [FIRST]),
      /in format 2, and this plnt reads formats up to 1/,
    );
    assert.deepEqual([fs.readFileSync(file), fs.readdirSync(path.dirname(file))], [before, ['data.db']]);
  });

  it('names a damaged database', () => {
    const file = path.join(
      scratch({ 'data.db': 'not a database, but long enough to look like one'.repeat(9) }),
      'data.db',
    );
    assert.throws(() => openDatabase(file, open), /data\.db\. It is damaged/);
  });

  it('names the file and the fix when the disk is full, in a transaction or not', () => {
    const store = openTenantStore('t', scratch(), open);
    const fields = { bundle: null, user_id: null, workspace: null, folder: null, scripted: false };
    store.sessions.add({ ...fields, session_id: 's' }, false);
    store.db.pragma('max_page_count = 1');
    const memory = store.memory('s', 'm');
    const big = 'x'.repeat(100_000);
    for (const write of [() => memory.append(big), () => memory.replace('', [big])])
      assert.throws(write, { message: /data\.db\. The disk is full/, hint: /^Free some room/ });
    store.db.close();
  });

  it('reads a file that was saved with a BOM and CRLF, in UTF-8 or UTF-16', () => {
    const store = openTenantStore('t', scratch(), open);
    for (const encoding of ['utf8', 'utf16le']) {
      fs.writeFileSync(path.join(store.dir, 'secrets.json'), '\ufeff{\r\n"A": "é"\r\n}\r\n', encoding);
      assert.equal(store.secrets.get('A'), 'é');
    }
    store.db.close();
  });

  it('finds no tenant outside its folder', () => {
    const home = scratch({ 'tenant.json': '{"name": "x", "created_at": 1, "api_key_sha256": null}' });
    for (const id of ['acme', '..', '']) assert.equal(openTenantRecords(home).find(id), undefined);
  });

  it('never quotes a broken secrets file', () => {
    const store = openTenantStore('local', scratch(), open);
    put(store.dir, { 'secrets.json': '{"A": hunter2}' });
    assert.throws(() => store.secrets.get('A'), {
      message: `${path.join(store.dir, 'secrets.json')}: it is not valid JSON.`,
    });
    store.db.close();
  });

  it('adds to an audit log that ends in half a line', () => {
    const audit = openAudit(
      path.join(scratch({ 'audit.jsonl': '{"ts":1,"action":"a"}\n{"ts":2,"act' }), 'audit.jsonl'),
    );
    audit.add('b', {});
    audit.add('a', {});
    assert.deepEqual(
      audit.read(10).map(({ action }) => action),
      ['a', 'b', 'a'],
    );
    assert.deepEqual(
      audit.read(1, 'b').map(({ action }) => action),
      ['b'],
    );
  });
});
