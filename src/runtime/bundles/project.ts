/** A project's own bundles, which are offered in that workspace only and are never installed. */
import path from 'node:path';
import type { ApprovalRequest } from '../protocol/approvals.ts';
import type { BundleError } from '../protocol/bundles.ts';
import { attempt, fileError, namesIn, refuseOutside } from '../tools/authored.ts';
import { readBundleFiles } from './bundle-files.ts';
import { type Bundle, readBundle } from './bundle.ts';
import { isBundleFolder } from './catalog.ts';
import type { Install } from './installs.ts';
import { MANIFEST_FILE } from './manifest.ts';

/** `isTaken` names the slugs that are the user's own: a project must not be able to stand in for `coder`. */
export function readProjectBundles(
  folder: string,
  isTaken: (slug: string) => boolean,
): { installs: Install[]; errors: BundleError[] } {
  const root = path.join(folder, '.plnt', 'bundles');
  const installs: Install[] = [];
  const errors: BundleError[] = [];
  function add(dir: string): void {
    if (!isBundleFolder(dir)) return;
    refuseOutside(dir, folder);
    const bundle = readBundle(dir, readBundleFiles(dir, true));
    const { name } = bundle.manifest.meta;
    if (isTaken(name) || installs.some((other) => other.bundle.manifest.meta.name === name)) {
      throw fileError(
        path.join(dir, MANIFEST_FILE),
        `there is already an agent "${name}"`,
        'Give this one another name, or uninstall that one.',
      );
    }
    const record = {
      digest: bundle.digest,
      enabled: true,
      shipped: false,
      source: dir,
      given: {},
      config: {},
      servers: [],
    };
    installs.push({ ...record, bundle, project: folder });
  }
  attempt(errors, root, () => {
    for (const name of namesIn(root))
      attempt(errors, path.join(root, name), () => add(path.join(root, name)));
  });
  return { installs, errors };
}

export function requestForBundle({ dir, digest, manifest, toolFiles }: Bundle): ApprovalRequest {
  const lists = {
    Tools: manifest.runtime.tools,
    Code: toolFiles,
    Secrets: manifest.secrets.required,
    'MCP servers': manifest.mcp.servers,
  };
  const lines = Object.entries(lists).flatMap(([name, items]) =>
    items.length ? `${name}: ${items.join(', ')}` : [],
  );
  return { reason: 'project_bundle', name: manifest.meta.name, digest, detail: [dir, ...lines].join('\n') };
}
