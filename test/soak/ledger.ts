import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';

/** Every line that an agent writes is a mark of its own, so that it can be traced. */
const MARK = /mark-\d+-\w+-\d+/g;

/**
 * What the clients have been told, and from that where each mark may be: `pending`, in the `real` folder, or
 * `gone`. A call that got no answer may or may not have taken effect.
 */
export function createLedger(folder, original) {
  const sessions = new Map();
  const of = (id) => sessions.get(id) ?? sessions.set(id, { events: new Map(), marks: new Map() }).get(id);
  const places = new Map();
  const calls = new Map();

  /** A run's marks are known in advance. Until a tool's success is published, each may never be written. */
  function expect(session_id, marks) {
    for (const mark of marks)
      of(session_id).marks.set(mark, places.set(mark, new Set(['pending', 'gone'])).get(mark));
  }

  function published(event) {
    if (event.seq === undefined) return;
    const { session_id, run_id, agent_id, kind, payload } = event;
    of(session_id).events.set(event.seq, event);
    const call = [run_id, agent_id, payload.call_id].join();
    if (kind === 'tool_call') calls.set(call, JSON.stringify(payload.args).match(MARK)?.[0]);
    if (kind === 'tool_result' && payload.ok) places.get(calls.get(call))?.delete('gone');
  }

  /** `decide` accepts or rejects all that is pending, and says whether it did all of it. */
  async function decided(session_id, to, decide) {
    const open = [...of(session_id).marks.values()].filter((may) => may.has('pending'));
    for (const may of open) may.add(to);
    if (await decide()) for (const may of open) may.delete('pending');
  }

  function checkLog(session_id, stored) {
    assert.deepEqual(
      stored.map(({ seq }) => seq),
      stored.map((_, i) => i + 1),
      `${session_id} has a gap`,
    );
    for (const [seq, event] of of(session_id).events)
      assert.deepEqual(stored[seq - 1], event, `${session_id} lost event ${seq}`);
    const runs = Object.values(
      Object.groupBy(
        stored.filter(({ run_id, kind }) => run_id && kind !== 'review_decision'),
        ({ run_id }) => run_id,
      ),
    );
    return runs.map((events) => {
      const kinds = events.map(({ kind }) => kind);
      const shape = `${session_id}: ${kinds.join()}`;
      assert.equal(kinds[0], 'user_message', shape);
      assert.equal(kinds.indexOf('run_finished'), kinds.length - 1, shape);
      assert.match(kinds.at(-2), /^(assistant_message|run_error)$/, shape);
      return events.at(-1).payload.outcome;
    });
  }

  function realMarks() {
    const files = fs
      .readdirSync(folder, { recursive: true })
      .filter((name) => fs.statSync(path.join(folder, name)).isFile());
    for (const name of Object.keys(original)) assert.ok(files.includes(name), `${name} is missing`);
    const marks = files.flatMap((name) => {
      const text = fs.readFileSync(path.join(folder, name), 'utf8');
      const own = name in original ? original[name] : '';
      assert.equal(text.replace(new RegExp(`${MARK.source}\n`, 'g'), ''), own, `${name} is damaged`);
      assert.ok(own || name === `made/${text.trim()}`, `${name} does not belong in the folder`);
      return text.match(MARK) ?? [];
    });
    assert.equal(new Set(marks).size, marks.length, 'a change was applied twice');
    return new Set(marks);
  }

  /** Holds the stored sessions and the folder to all that was said. Returns counts. */
  async function check(call) {
    const counts = { events: 0, real: 0, pending: 0, gone: 0, outcomes: {} };
    const { sessions: listed } = await call('list_sessions', { limit: 100_000 });
    const real = realMarks();
    for (const session_id of new Set([...sessions.keys(), ...listed.map((each) => each.session_id)])) {
      const { events } = await call('events', { session_id });
      counts.events += events.length;
      for (const outcome of checkLog(session_id, events))
        counts.outcomes[outcome] = (counts.outcomes[outcome] ?? 0) + 1;
      let proposed = '';
      for (const { path } of (await call('changes', { session_id })).files)
        proposed += (await call('sides', { session_id, path })).proposal;
      const pending = new Set(proposed.match(MARK));
      for (const [mark, may] of of(session_id).marks) {
        const place = real.delete(mark) ? 'real' : pending.has(mark) ? 'pending' : 'gone';
        assert.ok(
          may.has(place),
          `${mark} of ${session_id} is ${place}, and should be ${[...may].join(' or ')}`,
        );
        counts[place]++;
      }
    }
    assert.deepEqual([...real], [], 'the folder holds what nobody accepted');
    return counts;
  }

  return { expect, published, decided, check };
}
