import os from 'node:os';
import path from 'node:path';
import type { Environment } from '../protocol/editor.ts';
import { PlntError } from '../protocol/errors.ts';
import { listDemos, resolveWorkspace, type Source, workspaceKind } from '../workspace/source.ts';
import { checkFolder } from './folder-access.ts';
import type { CallContext, Host, Places } from './host.ts';
import type { Settings } from './settings.ts';
import type { Tenant } from './tenant.ts';
import { whileOpen } from './while-open.ts';

/** Where a session's demo project or clone is kept. */
export const sourceDirOf = ({ store }: Tenant, session_id: string): string =>
  path.join(store.dir, 'sources', session_id);

const demosDirOf = ({ root }: Places): string => path.join(root, 'demos');

export const demosOf = (places: Places): string[] => listDemos(demosDirOf(places));

/** A path as the user gave it, made absolute. */
export function absolutePathOf({ cwd, userHome }: Host, given: string): string {
  return path.resolve(
    cwd,
    given.replace(/^~(?=$|[\\/])/, () => userHome),
  );
}

/** Finds or fetches what a new session works on, within what the caller may use. */
export async function openSource(
  tenant: Tenant,
  session_id: string,
  spec: string,
  settings: Settings,
  context: CallContext,
): Promise<Source> {
  const { host } = tenant;
  const { caller } = context;
  const kind = workspaceKind(spec);
  const allowGit = settings.workspaceGit ?? !host.served;
  if (kind === 'folder') checkFolder(tenant, absolutePathOf(host, spec), caller);
  const confined =
    kind === 'git' && allowGit && caller?.role === 'tenant' ? await confineClone(spec, settings) : undefined;
  return whileOpen(tenant, context.signal, (signal) =>
    resolveWorkspace(confined?.url ?? spec, {
      cwd: host.cwd,
      userHome: host.userHome,
      plntHome: host.home,
      demosDir: demosDirOf(host),
      into: sourceDirOf(tenant, session_id),
      env: confined?.env ?? settings.env,
      allowGit,
      signal,
    }),
  );
}

/** A tenant's clone goes to the address that was checked, with none of the server's logins. */
async function confineClone(spec: string, settings: Settings): Promise<{ url: string; env: Environment }> {
  const url = URL.canParse(spec) ? new URL(spec) : undefined;
  if (!url || !/^https?:$/.test(url.protocol)) {
    throw new PlntError(
      'invalid',
      "A tenant's git URL must start with https:// or http://.",
      "Other kinds would use the server's own files or keys.",
    );
  }
  const { resolveForTenant } = await import('./addresses.ts');
  const found = await resolveForTenant(url.hostname, settings.allowPrivateAddresses);
  const addresses = found.map(({ address, family }) => (family === 6 ? `[${address}]` : address));
  const port = url.port || (url.protocol === 'https:' ? '443' : '80');
  const config = Object.entries({
    'http.followRedirects': 'false',
    ...(!url.hostname.startsWith('[') && {
      'http.curloptResolve': `${url.hostname}:${port}:${addresses.join(',')}`,
    }),
  });
  const { PATH, SystemRoot, https_proxy, HTTPS_PROXY, SSL_CERT_FILE, GIT_SSL_CAINFO } = settings.env;
  const env: Record<string, string | undefined> = {
    ...{ PATH, SystemRoot, https_proxy, HTTPS_PROXY, SSL_CERT_FILE, GIT_SSL_CAINFO },
    // Without this, curl finds the user's .netrc through the password file.
    HOME: os.devNull,
    GIT_CONFIG_NOSYSTEM: '1',
    GIT_ALLOW_PROTOCOL: 'http:https',
    GIT_CONFIG_COUNT: String(config.length),
  };
  config.forEach(([key, value], index) =>
    Object.assign(env, { [`GIT_CONFIG_KEY_${index}`]: key, [`GIT_CONFIG_VALUE_${index}`]: value }),
  );
  // The parsed form, so that git cannot read another host out of it.
  return { url: url.href, env };
}
