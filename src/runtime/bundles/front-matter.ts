import { messageOf } from '../protocol/errors.ts';
import { fileError } from '../tools/authored.ts';

const BLOCK = /^(\s*)---[ \t]*\n((?:.*\n)*?)(?:---|\.\.\.)[ \t]*(?:\n|$)/;
const KEY = /^(["']?)([\w-]+)\1[ \t]*:(.*)$/;
const MAX_FIELD = 16_000;

export interface Markdown {
  body: string;
  /** A field as one line of text. */
  text: (key: string) => Promise<string | undefined>;
  /** A field that is a YAML list, or items between commas. */
  list: (key: string) => Promise<string[] | undefined>;
}

/**
 * Splits a Markdown file from its YAML front matter. Only the fields that are asked for are parsed, and unquoted
 * text is taken as it stands: people write "Use when: asked about #12", which YAML would refuse or cut short.
 */
export function readMarkdown(source: string, file: string): Markdown {
  const [block = '', lead = '', matter = ''] = BLOCK.exec(source) ?? [];
  if (!block && /^\s*---[ \t]*\n[\w-]+:/.test(source)) {
    throw fileError({ file, line: 1 }, 'the front matter has no end', 'Close it with a line of ---.');
  }
  const fields = new Map<string, { line: number; value: string }>();
  let last = { line: 0, value: '' };
  const margin = /^[ \t]*(?=["'\w])/m.exec(matter)?.[0] ?? '';
  matter.split('\n').forEach((whole, index) => {
    const line = whole.startsWith(margin) ? whole.slice(margin.length) : whole;
    const [, , key, value = ''] = KEY.exec(line) ?? [];
    if (key) fields.set(key.toLowerCase(), (last = { line: lead.split('\n').length + index + 1, value }));
    else if (!line.startsWith('#')) last.value += `\n${line}`;
  });

  async function valueOf(key: string, isList: boolean): Promise<unknown> {
    const { line, value = '' } = fields.get(key.toLowerCase()) ?? {};
    if (value.length > MAX_FIELD)
      throw fileError({ file, line }, `${key}: it is longer than ${MAX_FIELD} characters`, 'Shorten it.');
    const isYaml = /^\s*(["'#]|[|>][-+\d]*\s)/.test(value) || (isList && /^\s*(\[|- )/.test(value));
    if (!isYaml) return (key === 'description' ? value : value.replace(/\s#.*/g, '')).trim() || undefined;
    try {
      return ((await import('yaml')).parse(`field: ${value}`, { logLevel: 'error' }) as { field: unknown })
        .field;
    } catch (error) {
      const problem = messageOf(error).replace(/ at line [^]*/, '');
      throw fileError({ file, line }, `${key}: ${problem}`, 'Write it as YAML.');
    }
  }

  const tidy = (value: unknown): string =>
    (typeof value === 'string' ? value : JSON.stringify(value)).replace(/\s+/g, ' ').trim();
  return {
    body: source.slice(block.length).trim(),
    text: async (key) => tidy((await valueOf(key, false)) ?? '') || undefined,
    async list(key) {
      const value = await valueOf(key, true);
      if (value === undefined || value === null) return undefined;
      // Commas and spaces in brackets belong to the item, as in Bash(git diff:*).
      return Array.isArray(value) ? value.map(tidy) : (tidy(value).match(/(?:[^,\s(]|\([^)]*\))+/g) ?? []);
    },
  };
}

/** The first line of a body, to describe a file that has no description. */
export function firstLineOf(body: string): string {
  return (body.split('\n', 1)[0] ?? '').replace(/^#+\s*/, '').trim();
}
