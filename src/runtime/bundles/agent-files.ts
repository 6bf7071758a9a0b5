/** Markdown agents, as in `.claude/agents` and `.github/agents`, read as bundles. */
import path from 'node:path';
import { stringify } from 'smol-toml';
import { fileError, readAuthored } from '../tools/authored.ts';
import { BUILTIN_TOOLS } from '../tools/builtin.ts';
import { type Bundle, PLACEHOLDER, readBundle } from './bundle.ts';
import { firstLineOf, readMarkdown } from './front-matter.ts';
import { MANIFEST_FILE } from './manifest.ts';
import { type Found, readShelves, type Shelf } from './shelves.ts';

const READING = ['list_files', 'read_file', 'search'];

/** Other products' names for tools and tool sets. */
const EQUIVALENTS: [RegExp, readonly string[]][] = [
  [/^\*$/, BUILTIN_TOOLS],
  [/^(read|readfile|view|notebookread)$/, ['read_file']],
  [/^(ls|glob|listdirectory|filesearch)$/, ['list_files']],
  [/^(grep|textsearch|usages)$/, ['search']],
  [/^(search|codebase)$/, READING],
  [/^(write|createfile|new)$/, ['write_file']],
  [/^(multiedit|notebookedit)$/, ['edit_file']],
  [/^(bash|shell|powershell|execute|terminal|runcommands|runinterminal|runtasks|runtests)$/, ['execute']],
  [/^editfiles$/, ['write_file', 'edit_file']],
];

export const isAgentFile = (file: string): boolean => /\.md$/i.test(file);

function equivalentOf(given: string): readonly string[] {
  if (BUILTIN_TOOLS.includes(given) && given !== 'search') return [given];
  // Claude Code's Edit changes files that exist. Copilot's edit makes them too.
  if (/^edit(\/\*)?$/i.test(given)) return given === 'Edit' ? ['edit_file'] : ['write_file', 'edit_file'];
  const name = given
    .toLowerCase()
    .replace(/\(.*|\/\*$/, '')
    .replace(/^(read|search|edit|execute)\//, '');
  return EQUIVALENTS.find(([pattern]) => pattern.test(name))?.[1] ?? [];
}

const serverOf = (tool: string): string | undefined => /^mcp__(.+?)(__|$)/.exec(tool)?.[1];

/** `notes` tell what could not be carried over. */
export async function readAgentFile(
  file: string,
  project?: string,
): Promise<{ bundle: Bundle; notes: string[] }> {
  const { body, text, list } = readMarkdown(readAuthored(file, project), file);
  if (!body) throw fileError(file, 'it has no instructions', 'Write them below the front matter.');
  const stem = path.basename(file).replace(/(\.agent|\.chatmode)?\.md$/i, '');
  const name = slugOf((await text('name')) ?? '') || slugOf(stem);
  if (!name) throw fileError(file, 'it has no name', 'Give it a name with Latin letters or digits.');
  const wanted = (await list('tools')) ?? ['*'];
  const barred = (await list('disallowedTools')) ?? [];
  const [allowed, denied] = [wanted.flatMap(equivalentOf), barred.flatMap(equivalentOf)];
  const model = (await list('model'))?.join(' ') ?? '';
  const turns = Number(await text('maxTurns'));
  const servers = [...new Set(wanted.flatMap((tool) => serverOf(tool) ?? []))];
  const manifest = {
    meta: { name, version: '1.0.0', description: (await text('description')) ?? firstLineOf(body) },
    runtime: {
      tools: BUILTIN_TOOLS.filter((tool) => allowed.includes(tool) && !denied.includes(tool)),
      model_hint: /haiku/i.test(model) ? 'small' : /opus/i.test(model) ? 'deep' : 'auto',
      ...(Number.isSafeInteger(turns) && turns > 0 && { max_steps: turns }),
    },
    mcp: { servers },
  };
  const files = new Map([
    ['prompt.md', Buffer.from(`${body}\n`)],
    [MANIFEST_FILE, Buffer.from(stringify(manifest))],
  ]);
  // What looks like a placeholder is plain text in such a file. As a setting's default it stays so.
  const lookalikes = [...body.matchAll(PLACEHOLDER)].map(
    ([text, key = '']) => [key, { type: 'string', default: text }] as const,
  );
  if (lookalikes.length)
    files.set(
      'config_schema.json',
      Buffer.from(JSON.stringify({ properties: Object.fromEntries(lookalikes) })),
    );
  const dropped = wanted.filter((tool) => !equivalentOf(tool).length && !serverOf(tool));
  const widened = wanted.filter((tool) => tool.includes('(') && equivalentOf(tool).length);
  const notes = [
    dropped.length > 0 && `plnt has no tool like ${dropped.join(', ')}, so the agent goes without.`,
    widened.length > 0 && `The limits in ${widened.join(', ')} are not kept: the agent gets the whole tool.`,
    servers.length > 0 && `It gets all tools of the MCP servers that it names: ${servers.join(', ')}.`,
  ];
  return {
    bundle: readBundle(file, new Map([...files].sort(([a], [b]) => (a < b ? -1 : 1)))),
    notes: notes.filter((note) => note !== false),
  };
}

function slugOf(name: string): string {
  const plain = name.normalize('NFKD').replace(/\p{M}/gu, '').toLowerCase();
  return plain
    .replace(/[^a-z0-9]+/g, '-')
    .replace(/^-/, '')
    .slice(0, 40)
    .replace(/-$/, '');
}

export function findAgentFiles(
  shelves: readonly Shelf[],
): ReturnType<typeof readShelves<Omit<Found, 'origin'>>> {
  return readShelves(shelves, async (file, { project }) => {
    if (!isAgentFile(file) || /^readme\.md$/i.test(path.basename(file))) return undefined;
    const { name, description } = (await readAgentFile(file, project)).bundle.manifest.meta;
    return { name, description, path: file };
  });
}
