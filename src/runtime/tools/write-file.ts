import * as z from 'zod';
import { PlntError } from '../protocol/errors.ts';
import { plural } from '../protocol/format.ts';
import { withText } from '../workspace/text.ts';
import { type Binding, writerOf } from './binding.ts';
import { defineTool } from './define.ts';
import { linesOf } from './lines.ts';
import type { Tool } from './tool.ts';

const REFUSALS = {
  unread: ['exists, and you have not read it', 'Read it first'],
  stale: ['has changed since you read it', 'Read it again and keep those changes'],
  part: ['has lines that you have not read', 'Read all of it first'],
};

const Input = z.strictObject({ path: z.string(), content: z.string() });

export function writeFile(binding: Binding): Tool {
  const { copy, seen } = binding;
  return defineTool({
    name: 'write_file',
    description:
      'Create a file, with its folders, or replace one that you have read in full. To change part of a file, use edit_file.',
    input: Input,
    read_only: false,
    async run({ path: asked, content }, context) {
      if (/[\\/]$/.test(asked)) {
        const hint = 'Name a file. Its folders are made with it.';
        throw new PlntError('invalid', `${asked} names a folder, so nothing was written.`, hint);
      }
      let written!: { path: string; bytes: Buffer };
      const change = await copy.update(asked, writerOf(binding, context), ({ path, bytes }) => {
        written = { path, bytes: withText(bytes, content) };
        const status = bytes?.length && !bytes.equals(written.bytes) ? seen.status(path, bytes) : 'whole';
        if (status === 'whole') return written.bytes;
        const [cause, fix] = REFUSALS[status];
        throw new PlntError(
          'conflict',
          `${path} ${cause}, so nothing was written.`,
          `${fix}, or use edit_file.`,
        );
      });
      seen.saw(written.path, written.bytes);
      if (!change) return { output: `${written.path} already has this content.` };
      const verb = change.op === 'created' ? 'Created' : 'Replaced';
      return {
        output: `${verb} ${change.path} (${plural(linesOf(content).length, 'line')}).`,
        changed: [change],
      };
    },
  });
}
