interface Node {
  id: string;
  depends_on: readonly string[];
}

/**
 * Groups agents so that each stands one layer after the last of its dependencies.
 * An agent in a cycle, or after an unknown dependency, is in no layer.
 */
export function layersOf<T extends Node>(agents: readonly T[]): T[][] {
  const layers: T[][] = [];
  const placed = new Set<string>();
  for (;;) {
    const layer = agents.filter((a) => !placed.has(a.id) && a.depends_on.every((id) => placed.has(id)));
    if (!layer.length) return layers;
    for (const agent of layer) placed.add(agent.id);
    layers.push(layer);
  }
}
