import { layersOf } from '../../runtime/protocol/layers.ts';
import type { PlannedAgent } from '../../runtime/protocol/plan.ts';

/** A lane's width, as a share of an agent's. */
const LANE = 0.2;

/** A place in a layer: an agent, or a lane that takes the line from agent `id` past the layer. */
export interface Slot {
  id: string;
  lane: boolean;
  /** Percentages of the drawing's width. `x` is the middle. */
  width: number;
  x: number;
  /** The slots of the layer above that lead here. */
  from: Slot[];
}

/** Places agents in dependency layers, so that every line joins two neighbouring layers and none crosses an agent. */
export function layOut(agents: readonly Pick<PlannedAgent, 'id' | 'depends_on'>[]): Slot[][] {
  const layers = layersOf(agents);
  const rows: Slot[][] = [];
  for (const [depth, layer] of layers.entries()) {
    const above = rows.at(-1) ?? [];
    const neededBelow = new Set(
      layers
        .slice(depth + 1)
        .flat()
        .flatMap((agent) => agent.depends_on),
    );
    const slot = (id: string, lane: boolean, from: Slot[]): Slot => ({ id, lane, from, width: 0, x: 0 });
    const row = [
      ...layer.map(({ id, depends_on }) =>
        slot(
          id,
          false,
          above.filter((upper) => depends_on.includes(upper.id)),
        ),
      ),
      ...above.filter((upper) => neededBelow.has(upper.id)).map((upper) => slot(upper.id, true, [upper])),
    ].sort((a, b) => pull(a) - pull(b));
    const weight = (place: Slot): number => (place.lane ? LANE : 1);
    const total = row.reduce((sum, place) => sum + weight(place), 0);
    let left = 0;
    for (const place of row) {
      place.width = (100 * weight(place)) / total;
      place.x = left + place.width / 2;
      left += place.width;
    }
    rows.push(row);
  }
  return rows;
}

/** Standing under what it depends on keeps a slot's lines from crossing others. */
function pull({ from }: Slot): number {
  return from.reduce((sum, upper) => sum + upper.x / from.length, 0);
}
