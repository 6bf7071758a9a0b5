import assert from 'node:assert/strict';
import { layOut } from '../../../src/webview/run/plan-layout.ts';

const IDS = ['a', 'b', 'c', 'd'];
const EDGES = IDS.flatMap((id, index) => IDS.slice(0, index).map((earlier) => [earlier, id]));

describe('the drawing of a plan', () => {
  it('shows each agent once and exactly its dependencies, for every plan of four', () => {
    for (let bits = 0; bits < 2 ** EDGES.length; bits++) {
      const edges = EDGES.filter((_, index) => bits & (1 << index));
      const agents = IDS.map((id) => ({
        id,
        depends_on: edges.filter(([, to]) => to === id).map(([from]) => from),
      }));
      const rows = layOut(agents.toReversed());
      const nodes = rows.flat().filter((slot) => !slot.lane);
      const drawn = nodes.map(({ id, from }) => ({ id, depends_on: from.map((upper) => upper.id).sort() }));
      assert.deepEqual(
        drawn.sort((x, y) => x.id.localeCompare(y.id)),
        agents,
      );
      for (const [depth, row] of rows.entries()) {
        assert.ok(row.every((slot) => slot.from.every((upper) => rows[depth - 1].includes(upper))));
        assert.equal(Math.round(row.reduce((sum, slot) => sum + slot.width, 0)), 100);
      }
    }
  });

  it('puts an agent under the one that it depends on', () => {
    const rows = layOut([
      { id: 'a', depends_on: [] },
      { id: 'b', depends_on: [] },
      { id: 'after-b', depends_on: ['b'] },
      { id: 'after-a', depends_on: ['a'] },
    ]);
    assert.deepEqual(
      rows[1].map(({ id, x }) => [id, x]),
      [
        ['after-a', 25],
        ['after-b', 75],
      ],
    );
  });
});
