import path from 'node:path';
import type { BundleError, Origin } from '../protocol/bundles.ts';
import { faultAt, namesIn } from '../tools/authored.ts';

/** A folder of skills or of Markdown agents. */
export interface Shelf {
  dir: string;
  /** The project that it lies in, which its links must not leave. Absent for one of the user's own. */
  project?: string;
}

export interface Found {
  name: string;
  description: string;
  origin: Origin;
  path: string;
}

/** What `read` makes of each entry. The first to use a name wins, and a broken one hides no other. */
export async function readShelves<T extends { name: string }>(
  shelves: readonly Shelf[],
  read: (entry: string, shelf: Shelf) => Promise<T | undefined>,
): Promise<{ found: (T & { origin: Origin })[]; errors: BundleError[] }> {
  const found = new Map<string, T & { origin: Origin }>();
  const errors: BundleError[] = [];
  for (const shelf of shelves) {
    let at = shelf.dir;
    const report = (error: unknown): undefined => void errors.push(faultAt(at, error));
    const names = await Promise.resolve(at).then(namesIn).catch(report);
    for (const name of names?.filter((name) => !name.startsWith('.')) ?? []) {
      const item = await read((at = path.join(shelf.dir, name)), shelf).catch(report);
      if (item && !found.has(item.name))
        found.set(item.name, { ...item, origin: shelf.project ? 'project' : 'own' });
    }
  }
  return { found: [...found.values()], errors };
}
