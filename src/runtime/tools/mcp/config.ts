/** The `mcp.json` files of VS Code, Claude Code and Cursor. */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { BundleError, Origin } from '../../protocol/bundles.ts';
import { describeIssues, type PlntError } from '../../protocol/errors.ts';
import { formatArgv } from '../../protocol/format.ts';
import { attempt, fileError, jsonLineOf, parseJson, readAuthored } from '../authored.ts';

const PROJECT_FILES = ['.mcp.json', '.vscode/mcp.json', '.cursor/mcp.json'];
const SCRIPT = /\.([cm]?[jt]s|py|sh|bash|rb|pl|php|ps1|cmd|bat|jar)$/i;

export const LOOKS_SECRET = /token|secret|passw|auth|key|credential|cookie|(^|_)pat$/i;
/** Such as "Bearer abc123", and neither a path, a command nor a variable. */
const TOKEN = /^(Bearer |Basic |token )?\w[\w.+/=~-]{7,}$/i;

const Text = z.union([z.string(), z.number(), z.boolean()], 'give a text').transform(String);
const Entry = z.object({
  type: z
    .preprocess(
      (type) => (typeof type === 'string' ? type.toLowerCase().replace(/^streamable[-_]?/, '') : type),
      z.enum(['stdio', 'http', 'sse']),
    )
    .optional(),
  command: z.string().trim().min(1).optional(),
  args: z.array(Text).default([]),
  cwd: z.string().optional(),
  env: z.record(z.string(), Text.nullable()).default({}),
  envFile: z.string().optional(),
  url: z.string().trim().min(1).optional(),
  headers: z.record(z.string(), Text).default({}),
  disabled: z.boolean().optional(),
});
const Entries = z.record(z.string(), z.unknown()).optional();
const ConfigFile = z.looseObject({
  servers: Entries,
  mcpServers: Entries,
  inputs: z.array(z.object({ id: z.string(), default: Text.optional() })).default([]),
});

/** As it is written, with its variables still in it. */
export interface Server extends z.infer<typeof Entry> {
  name: string;
  type: 'stdio' | 'http' | 'sse';
  origin: Origin;
  file: string;
  line: number | undefined;
  /** The defaults of the inputs that it names. */
  inputs: Record<string, string>;
}

/** The first to use a name wins, so a project cannot stand in for one of the user's. A broken entry hides no other. */
export function readServers(
  ownFile: string,
  folder: string | null,
): { servers: Server[]; errors: BundleError[] } {
  const servers = new Map<string, Server>();
  const errors: BundleError[] = [];
  const files = [ownFile, ...(folder === null ? [] : PROJECT_FILES.map((name) => path.join(folder, name)))];
  for (const file of files.filter((file) => fs.existsSync(file))) {
    attempt(errors, file, () => {
      const origin = file === ownFile ? 'own' : 'project';
      const { entries, inputs, lineOf } = readFile(
        file,
        origin === 'own' ? undefined : (folder ?? undefined),
      );
      for (const [name, entry] of Object.entries(entries)) {
        attempt(errors, file, () => {
          const server = readEntry(entry, { name, origin, file }, inputs, (...steps) => lineOf(name, steps));
          if (!server.disabled && !servers.has(name)) servers.set(name, server);
        });
      }
    });
  }
  return { servers: [...servers.values()], errors };
}

type Inputs = z.infer<typeof ConfigFile>['inputs'];

interface ServersFile {
  entries: Record<string, unknown>;
  inputs: Inputs;
  /** Of a server's entry, or of a value in it. */
  lineOf: (name: string, steps: PropertyKey[]) => number | undefined;
}

function readFile(file: string, within?: string): ServersFile {
  const text = readAuthored(file, within);
  const refuse = (steps: PropertyKey[], problem: string): PlntError =>
    fileError(
      { file, line: jsonLineOf(text, steps) },
      problem,
      'Write it as {"servers": {"name": {"command": "..."}}}.',
    );
  const parsed = ConfigFile.safeParse(parseJson(text, file) ?? {});
  if (!parsed.success) throw refuse(parsed.error.issues[0]?.path ?? [], describeIssues(parsed.error.issues));
  const { servers, mcpServers, inputs, ...others } = parsed.data;
  const other = Object.keys(others).find((key) => key !== '$schema');
  if (!servers && !mcpServers && other !== undefined)
    throw refuse([other], `it has "${other}", and neither "servers" nor "mcpServers"`);
  const lineOf: ServersFile['lineOf'] = (name, steps) =>
    jsonLineOf(text, [Object.hasOwn(servers ?? {}, name) ? 'servers' : 'mcpServers', name, ...steps]);
  return { entries: { ...mcpServers, ...servers }, inputs, lineOf };
}

function readEntry(
  given: unknown,
  where: Pick<Server, 'name' | 'origin' | 'file'>,
  inputs: Inputs,
  lineOf: (...steps: PropertyKey[]) => number | undefined,
): Server {
  const refuse = (steps: PropertyKey[], problem: string, hint: string): PlntError =>
    fileError({ file: where.file, line: lineOf(...steps) }, `server "${where.name}": ${problem}`, hint);
  const parsed = Entry.safeParse(given);
  if (!parsed.success) {
    const hint =
      'Write it as {"command": "npx", "args": ["..."], "env": {}} or as {"url": "https://...", "headers": {}}.';
    throw refuse(parsed.error.issues[0]?.path ?? [], describeIssues(parsed.error.issues), hint);
  }
  const entry = parsed.data;
  for (const key of Object.keys(given as object)) {
    const meant = Object.keys(Entry.shape).find((own) => own.toLowerCase() === key.trim().toLowerCase());
    if (meant && meant !== key) throw refuse([key], `"${key}" is misspelt`, `Write "${meant}".`);
  }
  const type = entry.type ?? (entry.command ? 'stdio' : 'http');
  if (!(type === 'stdio' ? entry.command : entry.url)) {
    const hint = 'A stdio server needs "command", and an http or sse server needs "url".';
    throw refuse([], 'it does not say where the server is', hint);
  }
  const written = JSON.stringify(entry);
  const defaults = inputs.flatMap(({ id, default: value }): [string, string][] =>
    value !== undefined && written.includes(`\${input:${id}}`) ? [[id, value]] : [],
  );
  return { ...entry, ...where, line: lineOf(), type, inputs: Object.fromEntries(defaults) };
}

export function targetOf({ type, command = '', args, url = '' }: Server): string {
  const target = type === 'stdio' ? formatArgv([command, ...args]) : url;
  return target.replace(/(:\/\/[\w.%-]*:)[\w.%~+=!*-]+@/g, '$1[secret]@');
}

/** All that decides what starting it does, for the user to approve. It goes into an event, so tokens are left out. */
export function describeServer(server: Server): string {
  const pairs = (kind: string, values: Record<string, string | null>): string[] =>
    Object.entries(values).map(
      ([name, value]) =>
        `${kind} ${formatArgv([name])} = ${LOOKS_SECRET.test(name) && TOKEN.test(value ?? '') ? '[secret]' : JSON.stringify(value)}`,
    );
  const { cwd, envFile } = server;
  return [
    targetOf(server),
    ...pairs('with', { ...(cwd && { cwd }), ...(envFile && { envFile }) }),
    ...pairs('variable', server.env),
    ...pairs('header', server.headers),
    ...pairs('input', server.inputs),
  ].join('\n');
}

/** Of its entry. For a project's server, also of the program, scripts and `envFile` that the entry names. */
export function digestOfServer(server: Server, folder: string | null): string {
  const hash = createHash('sha256').update(JSON.stringify({ ...server, file: undefined, line: undefined }));
  if (server.origin === 'own' || folder === null) return hash.digest('hex');
  const locate = (from: string, name: string): string =>
    path.resolve(
      from,
      name.replace(/\$\{(workspaceFolder|workspaceRoot|CLAUDE_PROJECT_DIR)(:-[^}]*)?\}/g, () => folder),
    );
  const cwd = locate(folder, server.cwd ?? '.');
  const scripts = server.args
    .flatMap((arg) => [arg, ...arg.split(/[\s=]+/)])
    .filter((arg) => SCRIPT.test(arg));
  const files = [server.command ?? '', ...scripts].map((name) => locate(cwd, name));
  for (const file of [...files, locate(folder, server.envFile ?? '')]) {
    if (!file.startsWith(folder + path.sep) || !fs.existsSync(file) || !fs.statSync(file).isFile()) continue;
    hash
      .update(`\0${path.relative(folder, file)}\0`)
      .update(createHash('sha256').update(fs.readFileSync(file)).digest());
  }
  return hash.digest('hex');
}
