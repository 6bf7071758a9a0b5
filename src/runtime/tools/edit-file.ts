import * as z from 'zod';
import { PlntError } from '../protocol/errors.ts';
import { plural } from '../protocol/format.ts';
import { textOf, withEdits } from '../workspace/text.ts';
import { type Binding, writerOf } from './binding.ts';
import { defineTool } from './define.ts';
import { excerpt, lineNumbers, linesOf } from './lines.ts';
import { noSuchFile, noSuchText } from './misses.ts';
import type { Tool } from './tool.ts';

const MAX_PLACES_SHOWN = 5;

/** A file's text is matched with LF endings, whatever it has on disk. */
const Text = z.string().overwrite((text) => text.replaceAll('\r\n', '\n'));

/** Thrown under the write lock, and explained once that is released. */
class Absent extends Error {}

const Input = z.strictObject({
  path: z.string(),
  old_text: Text,
  new_text: Text,
  replace_all: z.boolean().default(false),
});

export function editFile(binding: Binding): Tool {
  const { copy, seen } = binding;
  return defineTool({
    name: 'edit_file',
    description:
      'Replace old_text with new_text in a file. old_text must match exactly, indentation included, and only once unless replace_all is set: add nearby lines to make it unique.',
    input: Input,
    read_only: false,
    async run({ path: asked, old_text, new_text, replace_all }, context) {
      if (!old_text)
        throw new PlntError('invalid', 'old_text is empty.', 'To create a file, use write_file.');
      let edited!: { bytes: Buffer; known: boolean; places: string };
      const edit = ({ path, bytes }: { path: string; bytes: Buffer | null }): Buffer => {
        if (bytes === null) throw new Absent(path);
        const text = textOf(bytes);
        if (text === null)
          throw new PlntError('invalid', `${path} is a binary file.`, 'Change it with a command.');
        // Matches that overlap make one replacement ambiguous too.
        const starts = occurrences(text, old_text, replace_all ? old_text.length : 1);
        if (!starts.length) throw noSuchText(path, text, old_text, new_text);
        const lines = lineNumbers(text, starts.slice(0, MAX_PLACES_SHOWN));
        if (starts.length > 1 && !replace_all) throw ambiguous(path, text, starts.length, lines);
        const edits = starts.map((start) => ({ start, end: start + old_text.length, text: new_text }));
        edited = {
          bytes: withEdits(bytes, edits),
          known: seen.status(path, bytes) === 'whole',
          places: starts.length > 1 ? `in ${plural(starts.length, 'place')}` : `at line ${lines[0]}`,
        };
        return edited.bytes;
      };
      const change = await copy.update(asked, writerOf(binding, context), edit).catch(async (error) => {
        throw error instanceof Absent ? await noSuchFile(copy, error.message) : error;
      });
      if (!change) throw new PlntError('invalid', 'new_text is the same as old_text, so nothing changed.');
      if (edited.known) seen.saw(change.path, edited.bytes);
      return { output: `Edited ${change.path} ${edited.places}.`, changed: [change] };
    },
  });
}

function occurrences(text: string, wanted: string, step: number): number[] {
  const starts: number[] = [];
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + step)) starts.push(at);
  return starts;
}

function ambiguous(path: string, text: string, count: number, numbers: number[]): PlntError {
  const lines = linesOf(text);
  const places = [...new Set(numbers)].map((number) => excerpt(lines, number - 2, number + 1));
  return new PlntError(
    'invalid',
    `old_text is in ${path} ${count} times, so nothing was written.`,
    `Add nearby lines to make it unique, or set replace_all.\n${places.join('\n--\n')}`,
  );
}
