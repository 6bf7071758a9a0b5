import * as z from 'zod';
import { messageOf, PlntError } from '../protocol/errors.ts';
import type { Binding } from './binding.ts';
import { defineTool, linesWithin } from './define.ts';
import { parseGlob } from './glob.ts';
import { type Hit, ripgrep } from './ripgrep.ts';
import type { Tool } from './tool.ts';

const MAX_SHOWN = 100;
/** ripgrep finds hits in no fixed order. Up to this many are sorted, so that a search gives the same result twice. */
const MAX_GATHERED = 2000;
const TIMEOUT_SECONDS = 30;
const NOTES_ROOM = 200;

const Input = z.strictObject({
  pattern: z.string().describe('Regular expression; start with (?i) to ignore case'),
  root: z.string().default('.').describe('Folder or file'),
  glob: z.string().optional().describe('Such as *.{ts,tsx}'),
});

export function search({ copy, ripgrep: program }: Binding): Tool {
  return defineTool({
    name: 'search',
    description: 'Search file contents with ripgrep, skipping ignored files. Gives path:line:text.',
    input: Input,
    read_only: true,
    async run({ pattern, root, glob }, context) {
      const scopes = await copy.searchScopes(root);
      const filter = glob ? parseGlob(glob) : undefined;
      const signal = AbortSignal.any([context.signal, AbortSignal.timeout(TIMEOUT_SECONDS * 1000)]);
      const hits: Hit[] = [];
      const notes: string[] = [];
      const onHit = (hit: Hit): boolean => {
        if (filter?.matches(hit.path) ?? true) hits.push(hit);
        return hits.length < MAX_GATHERED;
      };
      const gather = async (mode: string): Promise<void> => {
        const flags = [...(filter?.flags ?? []), mode, `--regexp=${pattern}`];
        for (const scope of scopes) await ripgrep(program(), scope, { flags, signal, onHit });
      };
      await gather('--engine=auto').catch((error) => {
        if (/literal .* not allowed/.test(messageOf(error))) return undefined;
        if (!/regex parse error/.test(messageOf(error))) throw error;
        notes.push('[The pattern is not a valid regular expression, so it was searched as plain text.]');
        return gather('--fixed-strings');
      });
      if (context.signal.aborted) return { ok: false, output: 'Stopped.' };
      if (!hits.length && /(?<![\\^])(\n|\\n)/.test(pattern)) {
        throw new PlntError('invalid', 'A pattern cannot span lines.', 'Search for one of the lines.');
      }
      if (signal.aborted) notes.push(`[Gave up after ${TIMEOUT_SECONDS} s. Narrow the root.]`);

      hits.sort((a, b) => (a.path === b.path ? a.line - b.line : a.path < b.path ? -1 : 1));
      const rows = hits.slice(0, MAX_SHOWN).map(({ path, line, text }) => `${path}:${line}:${text}`);
      const shown = linesWithin(rows, context.outputLimit - NOTES_ROOM);
      if (shown.length < hits.length) {
        const count = hits.length < MAX_GATHERED ? hits.length : `${MAX_GATHERED} or more`;
        notes.push(`[${shown.length} of ${count} matches. Narrow the pattern, root or glob.]`);
      }
      const none = `No matches in ${root === '.' ? 'the workspace' : root}${glob ? ` for files like ${glob}` : ''}.`;
      return { output: [...(hits.length ? shown : [none]), ...notes].join('\n') };
    },
  });
}
