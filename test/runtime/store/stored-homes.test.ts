import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import Sqlite from 'better-sqlite3';
import { MIGRATIONS } from '../../../src/runtime/store/migrations.ts';
import { closeAll, plnt, startService, startWorld } from '../../support/runtime.ts';
import { put, read, scratch } from '../../support/scratch.ts';

// homes/format-N.json is the tenant `local` as that format stored it, with what plnt then answered about it.
// Such a file never changes. A new format adds its own.

function restore(format) {
  const folder = scratch();
  const home = scratch();
  const stored = JSON.parse(read(import.meta.dirname, `homes/format-${format}.json`), (_key, value) =>
    value === '/FOLDER' ? folder : value,
  );
  const dir = path.join(home, 'tenants/local');
  put(folder, stored.folder);
  put(dir, stored.files);
  const file = path.join(dir, 'data.db');
  const db = new Sqlite(file).exec(
    `PRAGMA journal_mode = WAL; PRAGMA user_version = ${format}; ${stored.sql.join(';')}`,
  );
  for (const [table, rows] of Object.entries(stored.rows))
    for (const row of rows) db.prepare(`INSERT INTO ${table} VALUES (${row.map(() => '?').join()})`).run(row);
  db.close();
  return { ...stored, folder, home, file };
}

/** `value` without the fields that `like` lacks: a later plnt may say more. */
function narrowed(value, like) {
  if (!value || !like || typeof value !== 'object' || typeof like !== 'object') return value;
  if (Array.isArray(value)) return value.map((item, index) => narrowed(item, like[index]));
  return Object.fromEntries(Object.keys(like).map((key) => [key, narrowed(value[key], like[key])]));
}

for (let format = 1; format <= MIGRATIONS.length; format++) {
  describe(`a home of format ${format}`, () => {
    afterEach(closeAll);

    it('gives the answers that it gave when it was stored', async () => {
      const { folder, home, answers } = restore(format);
      const { call } = await startService(await startWorld({}, { folder, home }));
      for (const { name, input, output } of answers)
        assert.deepEqual(narrowed(await call(name, input), output), output, name);
    });

    it('can still undo its decisions and apply its changes', async () => {
      const { folder, home, sessions } = restore(format);
      const { call } = await startService(await startWorld({}, { folder, home }));
      const session_id = sessions.edits;
      const changed = () => read(folder, 'f.txt').replace(/line \d+\r\n/g, '');
      await call('undo', { session_id, include_rejects: true });
      await call('undo', { session_id });
      assert.equal(changed(), '');
      await call('apply', { session_id });
      assert.deepEqual(
        [changed(), read(folder, 'new.txt').trim()],
        ['accepted\r\nrejected\r\npending\r\n', 'new'],
      );
    });

    it("goes on with an agent's conversation, under its stored config", async () => {
      const { folder, home, sessions } = restore(format);
      const runtime = await startService(
        await startWorld({ agents: { helper: ['Still thirty.'] } }, { folder, home }),
      );
      const { turn } = await runtime.ask('And now?', { session_id: sessions.talk });
      const [{ system, body }] = runtime.model.requests;
      assert.equal(turn.reply.text, 'Still thirty.');
      assert.match(system, /in a dry tone/);
      assert.match(JSON.stringify(body.messages), /It has thirty lines/);
    });
  });
}

describe('a home from a newer plnt', () => {
  afterEach(closeAll);

  it('is refused untouched', async () => {
    const { folder, home, file } = restore(1);
    new Sqlite(file).exec(`PRAGMA user_version = ${MIGRATIONS.length + 1}`).close();
    const everything = () =>
      fs
        .readdirSync(home, { recursive: true, withFileTypes: true })
        .map((entry) => [
          entry.name,
          entry.isFile() && fs.readFileSync(path.join(entry.parentPath, entry.name)),
        ]);
    const before = everything();
    const world = await startWorld({}, { folder, home });
    for (const args of [['ask', 'hi'], ['sessions'], ['install', 'coder']]) {
      const { code, stderr } = await plnt(world, args);
      assert.equal(code, 1);
      assert.match(stderr, /Update plnt/);
    }
    assert.deepEqual(everything(), before);
  });
});
