import type { Install } from '../bundles/installs.ts';
import { messageOf, PlntError } from '../protocol/errors.ts';
import { findPython, languageOf } from '../tools/custom/programs.ts';
import { resolveServer } from '../tools/mcp/variables.ts';
import { findServer, secretHint, type Site, variablesOf } from './agent-sources.ts';

export function missingSecrets({ tenant }: Site, { bundle }: Install): string[] {
  return bundle.manifest.secrets.required.filter((name) => tenant.store.secrets.get(name) === undefined);
}

/** What an agent needs and does not have here: a secret, Python or an MCP server. It starts nothing. */
export function unmetNeed(site: Site, install: Install): PlntError | undefined {
  const { manifest, toolFiles } = install.bundle;
  const needs = (what: string, hint: string | undefined): PlntError =>
    new PlntError('conflict', `${manifest.meta.name} needs ${what.replace(/\.$/, '')}.`, hint);
  const missing = missingSecrets(site, install);
  if (missing[0] !== undefined)
    return needs(`the secret ${missing.join(' and ')}`, secretHint(site.tenant, missing[0]));
  const python = toolFiles.some((file) => languageOf(file) === 'python') && findPython(site.settings.env);
  if (python instanceof PlntError) return needs(`Python for its tools, but ${python.message}`, python.hint);
  for (const name of manifest.mcp.servers) {
    const server = findServer(site, name);
    if (server instanceof PlntError)
      return needs(`the MCP server "${name}", which is not defined`, server.hint);
    const { problem } = resolveServer(server, variablesOf(site));
    if (problem) return needs(`the MCP server "${name}". ${messageOf(problem)}`, problem.hint);
  }
  return undefined;
}
