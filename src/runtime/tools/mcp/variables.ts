import fs from 'node:fs';
import path from 'node:path';
import { parseEnv } from 'node:util';
import type { Environment } from '../../protocol/editor.ts';
import type { PlntError } from '../../protocol/errors.ts';
import { fileError, readAuthored } from '../authored.ts';
import { MIN_SECRET_LENGTH } from '../redact.ts';
import { LOOKS_SECRET, type Server } from './config.ts';

const VARIABLE = /\$\{(?:(env|input):)?([^}]+?)(?::-([^}]*))?\}/g;

/** Where a server's variables come from. */
export interface Variables {
  folder: string | null;
  userHome: string;
  env: Environment;
  secret: (name: string) => string | undefined;
  /** How the user stores one. */
  secretHint: (name: string) => string;
}

export interface Resolved {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  url: string;
  headers: Record<string, string>;
  /** What must not be shown, by name. */
  secrets: [string, string][];
  /** The names of the stored secrets that it takes, and of the missing ones. */
  wanted: string[];
  /** The secrets that it needs and that are not set. */
  missing: string[];
  /** Why it cannot start. */
  problem: PlntError | undefined;
}

/** The secret that answers `${input:id}`. */
const secretFor = (id: string): string => id.toUpperCase().replace(/\W/g, '_').replace(/^\d/, '_$&');

export function resolveServer(server: Server, variables: Variables): Resolved {
  const { folder, userHome, env, secret, secretHint } = variables;
  const secrets: [string, string][] = [];
  const taken = new Set<string>();
  const missing = new Set<string>();
  let problem: PlntError | undefined;
  const fail = (cause: string, hint: string): string => {
    problem ??= fileError(
      { file: server.file, line: server.line },
      `server "${server.name}": ${cause}`,
      hint,
    );
    return '';
  };
  const given = new Map(
    Object.entries({
      workspaceFolder: folder,
      workspaceRoot: folder,
      CLAUDE_PROJECT_DIR: folder,
      workspaceFolderBasename: folder && path.basename(folder),
      userHome,
      pathSeparator: path.sep,
      '/': path.sep,
    }),
  );
  const conceal = (name: string, value: string): void => {
    // A header's value is "Bearer <token>", and a server may quote either.
    const parts = [value, value.split(' ').at(-1) ?? '', /:\/\/[^/:@\s]*:([^/@\s]+)@/.exec(value)?.[1] ?? ''];
    for (const part of parts.slice(LOOKS_SECRET.test(name) && !path.isAbsolute(value) ? 0 : 2)) {
      if (part.length >= MIN_SECRET_LENGTH) secrets.push([name, part]);
    }
  };

  const expand = (text: string): string =>
    text.replace(VARIABLE, (whole, kind: string | undefined, name: string, fallback: string | undefined) => {
      if (!kind && given.has(name)) {
        return given.get(name) ?? fallback ?? fail(`${whole} needs a folder`, 'Open a folder first.');
      }
      if (kind !== 'input' && !/^[A-Za-z_]\w*$/.test(name)) {
        return fail(
          `${whole} is no variable that plnt knows`,
          'Use ${env:NAME}, ${input:id} or ${workspaceFolder}.',
        );
      }
      const inherited = kind !== 'input' && Object.hasOwn(env, name) ? env[name] : undefined;
      if (inherited) return (conceal(name, inherited), inherited);
      const key = kind === 'input' ? secretFor(name) : name;
      const stored = secret(key);
      if (stored !== undefined) return (taken.add(key), secrets.push([key, stored]), stored);
      const value =
        fallback ??
        (kind === 'input' && Object.hasOwn(server.inputs, name) ? server.inputs[name] : inherited);
      if (value !== undefined) return value;
      missing.add(key);
      return fail(`${whole} has no value`, secretHint(key));
    });

  const expandAll = (values: Record<string, string | null>): Record<string, string> =>
    Object.fromEntries(
      Object.entries(values).flatMap(([name, value]) => (value === null ? [] : [[name, expand(value)]])),
    );
  const atHome = (text: string): string => expand(text).replace(/^~(?=$|[\\/])/, () => userHome);
  // Without a folder, a relative path starts beside the file that has it.
  const base = folder ?? path.dirname(server.file);

  function readEnvFile(name: string): Record<string, string> {
    const file = path.resolve(base, atHome(name));
    if (fs.existsSync(file)) return parseEnv(readAuthored(file)) as Record<string, string>;
    fail(`its envFile ${file} does not exist`, 'Create it, or remove "envFile".');
    return {};
  }

  const resolved = {
    argv: [server.command ?? '', ...server.args].map(atHome),
    cwd: path.resolve(base, atHome(server.cwd ?? '.')),
    env: { ...(server.envFile && readEnvFile(server.envFile)), ...expandAll(server.env) },
    url: expand(server.url ?? ''),
    headers: expandAll(server.headers),
  };
  for (const [name, value] of Object.entries({ ...resolved.env, ...resolved.headers })) conceal(name, value);
  if (server.type !== 'stdio' && !(URL.canParse(resolved.url) && /^https?:/i.test(resolved.url))) {
    fail('its url is no http or https address', 'Write it as "https://host/path".');
  }
  if (!fs.existsSync(resolved.cwd))
    fail(`its cwd ${resolved.cwd} does not exist`, 'Correct or remove "cwd".');
  // The later of two names wins, so a stored secret is shown under its own.
  return {
    ...resolved,
    secrets: secrets.reverse(),
    wanted: [...taken, ...missing],
    missing: [...missing],
    problem,
  };
}
