import fs from 'node:fs';
import path from 'node:path';
import type { BundleError } from '../protocol/bundles.ts';
import { attempt } from '../tools/authored.ts';
import { type Bundle, readBundle } from './bundle.ts';
import { MANIFEST_FILE } from './manifest.ts';

export interface Catalog {
  bundles: Bundle[];
  errors: BundleError[];
}

export function isBundleFolder(dir: string): boolean {
  const isFolder = fs.statSync(dir, { throwIfNoEntry: false })?.isDirectory();
  return Boolean(isFolder) && fs.readdirSync(dir).some((name) => name.toLowerCase() === MANIFEST_FILE);
}

/** Each root is a bundle or a folder of bundles. The first to use a slug wins, and a broken one hides no other. */
export function readCatalog(roots: readonly string[]): Catalog {
  const bundles = new Map<string, Bundle>();
  const errors: BundleError[] = [];
  const add = (dir: string): void =>
    attempt(errors, dir, () => {
      if (!isBundleFolder(dir)) return;
      const bundle = readBundle(dir);
      if (!bundles.has(bundle.manifest.meta.name)) bundles.set(bundle.manifest.meta.name, bundle);
    });
  for (const root of roots) {
    attempt(errors, root, () => {
      if (isBundleFolder(root)) add(root);
      else for (const name of fs.readdirSync(root).sort()) add(path.join(root, name));
    });
  }
  return { bundles: [...bundles.values()], errors };
}
