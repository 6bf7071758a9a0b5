import * as z from 'zod';
import { PlntError } from '../protocol/errors.ts';
import { plural } from '../protocol/format.ts';
import { textOf } from '../workspace/text.ts';
import type { Binding } from './binding.ts';
import { defineTool, fit, linesWithin } from './define.ts';
import { linesOf, numbered } from './lines.ts';
import { noSuchFile } from './misses.ts';
import type { Tool } from './tool.ts';

const MAX_OUTPUT = 64 * 1024;
const FOOTER_ROOM = 100;

const Input = z.strictObject({
  path: z.string(),
  start: z.int().optional().describe('First line, from 1'),
  end: z.int().optional().describe('Last line'),
});

export function readFile({ copy, seen }: Binding): Tool {
  return defineTool({
    name: 'read_file',
    description:
      'Read a text file, up to 64 KB a call. Each line comes after its number and a tab, which are not part of the file.',
    input: Input,
    read_only: true,
    async run({ path: asked, start = 1, end = 0 }, { outputLimit }) {
      const { path, bytes } = await copy.read(asked);
      if (bytes === null) throw await noSuchFile(copy, path);
      const text = textOf(bytes);
      if (!text) {
        seen.saw(path, bytes);
        const what = text === null ? `a binary file of ${plural(bytes.length, 'byte')}` : 'empty';
        return { output: `${path} is ${what}.`, read: [path] };
      }
      const lines = linesOf(text);
      const total = lines.length;
      // As in Python, a negative start counts from the end, and an end of -1 is the last line.
      const first = Math.max(1, start < 0 ? total + start + 1 : start);
      const until = end > 0 ? Math.min(end, total) : total;
      if (first > until) {
        const cause = first > total ? `${path} has only ${plural(total, 'line')}.` : 'end is before start.';
        throw new PlntError('invalid', cause, `start and end are line numbers from 1 to ${total}.`);
      }
      const room = Math.min(MAX_OUTPUT, outputLimit) - FOOTER_ROOM;
      const shown = linesWithin(numberedLines(lines, first, until, room), room);
      const last = first + shown.length - 1;
      const whole = shown.flatMap((row, at) =>
        row === numbered(first + at, lines[first + at - 1] as string) ? first + at : [],
      );
      seen.saw(path, bytes, { whole, total });
      if (last < total) shown.push(`[Lines ${first}-${last} of ${total}. Read on with start=${last + 1}.]`);
      return { output: shown.join('\n'), read: [path] };
    },
  });
}

/** A line that could never fit loses its middle, so that reading always moves on. */
function* numberedLines(lines: string[], first: number, last: number, room: number): Iterable<string> {
  for (let number = first; number <= last; number++) {
    const row = numbered(number, lines[number - 1] as string);
    const size = Buffer.byteLength(row);
    yield size < room ? row : fit(row, Math.floor((room - 1) / (size === row.length ? 1 : 3)));
  }
}
