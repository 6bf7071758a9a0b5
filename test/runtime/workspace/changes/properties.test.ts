import assert from 'node:assert/strict';
import fs from 'node:fs';
import * as fc from 'fast-check';
import { project, snapshot } from './fixture.ts';

const SETTINGS = {
  seed: Number(process.env.PROPERTY_SEED ?? 1),
  numRuns: Number(process.env.PROPERTY_RUNS ?? 150),
};
const AGENTS = ['a', 'b', 'c'];

const lines = (maxLength) =>
  fc.array(fc.constantFrom('\n', '\n', '}\n', 'x\n', 'y\n', 'z\r\n'), { maxLength, size: 'max' });
const splice = fc.record({ at: fc.nat(30), remove: fc.nat(2), add: lines(3) });
const edit = fc.record({
  splices: fc.array(splice, { minLength: 1, maxLength: 3 }),
  chop: fc.nat(5).map((n) => n === 5),
});
const history = fc.record({
  base: fc.tuple(lines(24), fc.constantFrom('', '', 'end')).map(([all, last]) => all.join('') + last),
  edits: fc.array(fc.tuple(fc.constantFrom(...AGENTS), edit), { minLength: 1, maxLength: 4 }),
  picks: fc.array(fc.nat(), { minLength: 40, maxLength: 40 }),
});

const linesOf = (text) => text?.match(/[^\n]*\n|[^\n]+/g) ?? [];

function edited(text, { splices, chop }, mark) {
  const all = linesOf(text && !text.endsWith('\n') ? `${text}\n` : text);
  for (const { at, remove, add } of splices)
    all.splice(at % (all.length + 1), remove, ...add, ...(mark ? [mark()] : []));
  return chop ? all.join('').replace(/\r?\n$/, '') : all.join('');
}

function holds(arbitrary, check) {
  const property = fc.asyncProperty(arbitrary, async (input) => {
    const p = project({ f: input.base }, { inMemory: true });
    try {
      for (const [agent, each] of input.edits) await p.write(agent, 'f', edited(await p.seen('f'), each));
      const picks = [...input.picks];
      await check(p, {
        ...input,
        proposal: await p.seen('f'),
        pick: (list) => list[picks.pop() % list.length],
      });
    } finally {
      p.close();
    }
  });
  return fc.assert(property, SETTINGS);
}

/** Decides hunk after hunk, and checks that the others keep their ids. Hunks that cancel out may all go. */
async function decideEach(p, pick, decide) {
  let count = 0;
  for (let ids = await p.ids(); ids.length; count++) {
    const id = pick(ids);
    assert.deepEqual((await decide({ hunks: [id] })).conflicts, []);
    const left = await p.ids();
    if (left.length)
      assert.deepEqual(
        left,
        ids.filter((other) => other !== id),
      );
    ids = left;
  }
  return count;
}

describe('for any history of edits', function () {
  this.timeout(400 * SETTINGS.numRuns);

  it('accepting all hunks in any order gives the proposal', () =>
    holds(history, async (p, { proposal, pick }) => {
      await decideEach(p, pick, p.apply);
      assert.deepEqual([p.read('f'), await p.seen('f')], [proposal, proposal]);
    }));

  it('rejecting all hunks in any order gives the base', () =>
    holds(history, async (p, { base, pick }) => {
      await decideEach(p, pick, p.reject);
      assert.deepEqual([p.read('f'), await p.seen('f')], [base, base]);
    }));

  it('nothing is pending once the user has the proposal by other means, with an edit of their own', () =>
    holds(
      history.map((each) => ({ ...each, base: `far\naway\n${each.base}` })),
      async (p, { proposal }) => {
        fc.pre(proposal.startsWith('far\naway\n'));
        p.save('f', proposal.replace('far', 'mine'));
        assert.deepEqual(await p.files(), []);
      },
    ));

  it('deciding agent by agent gives the proposal or the base', () =>
    holds(history, async (p, { base, proposal, pick }) => {
      const [decide, expected] = pick([
        [p.apply, proposal],
        [p.reject, base],
      ]);
      for (let [file] = await p.files(); file; [file] = await p.files()) {
        const agent = pick(file.agents);
        await decide({ agent });
        assert.ok(!(await p.files())[0]?.agents.includes(agent));
      }
      assert.deepEqual([p.read('f'), await p.seen('f')], [expected, expected]);
    }));

  it('undoing every decision restores the bytes and the pending hunks', () =>
    holds(history, async (p, { proposal, pick }) => {
      const before = [snapshot(p.root), await p.changes(), proposal];
      let count = await decideEach(p, pick, (selection) => pick([p.apply, p.reject])(selection));
      while (count--) assert.deepEqual((await p.undo({ include_rejects: true })).conflicts, []);
      assert.deepEqual([snapshot(p.root), await p.changes(), await p.seen('f')], before);
    }));

  const ACTIONS =
    'user user user agent agent agent refresh refresh accept accept all reject author undo save type delete'.split(
      ' ',
    );
  const interleaving = fc
    .tuple(history, fc.array(fc.tuple(fc.constantFrom(...ACTIONS), edit), { maxLength: 16, size: 'max' }))
    .map(([start, steps]) => ({ ...start, steps }));

  it("no interleaving of edits, refreshes and decisions loses or repeats a user's line", () =>
    holds(interleaving, async (p, { steps, pick }) => {
      const current = () => p.buffers.get('f') ?? (fs.existsSync(p.at('f')) ? p.read('f') : null);
      const marks = (text) => text?.match(/user \d+;/g) ?? [];
      // Only an agent that saw a line and removed it may propose to remove it.
      const removedByAgents = new Set();
      let serial = 0;

      for (const [action, change] of steps) {
        const before = current();
        const [file] = await p.files();
        assert.equal(new Set(file?.hunks.map(({ id }) => id)).size, file?.hunks.length ?? 0);
        const agent = pick(AGENTS);
        if (action === 'user' || action === 'type') {
          const text = edited(before, change, () => `user ${serial++};\n`);
          if (before !== null && (action === 'type' || p.buffers.size))
            p.buffers.set('f', text.replaceAll('\r', ''));
          else p.save('f', text);
          continue;
        }
        if (action === 'save' && p.buffers.size) {
          p.save('f', before);
          p.buffers.clear();
        } else if (action === 'agent' || action === 'delete') {
          const seen = await p.seen('f');
          const text = action === 'delete' ? null : edited(seen, change);
          for (const mark of marks(seen)) if (!text?.includes(mark)) removedByAgents.add(mark);
          await p.write(agent, 'f', text);
        } else if (action === 'refresh') {
          await p.refresh();
          for (const mark of marks(before))
            assert.ok(removedByAgents.has(mark) || (await p.seen('f'))?.includes(mark));
        } else if (action === 'undo' && (await p.changes()).undo)
          await p
            .undo({ include_rejects: pick([true, false]) })
            .catch((error) => assert.equal(error.code, 'not_found', error));
        else if (file && action === 'accept') await p.apply({ hunks: [pick(file.hunks).id] });
        else if (file && action === 'reject') await p.reject({ hunks: [pick(file.hunks).id] });
        else if (file && action === 'author') await pick([p.apply, p.reject])({ agent: pick(file.agents) });
        else if (file && action === 'all') {
          const { after } = await p.sides('f');
          const { conflicts } = await p.apply();
          const plain = (text) => (p.buffers.size ? text.replaceAll('\r', '') : text);
          assert.equal(plain(current()), plain(conflicts.length ? before : after));
        }
        const kept = (text) => marks(text).filter((mark) => !removedByAgents.has(mark));
        assert.deepEqual(kept(current()), kept(before));
      }
    }));
});
