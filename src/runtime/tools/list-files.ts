import * as z from 'zod';
import type { Binding } from './binding.ts';
import { defineTool, linesWithin } from './define.ts';
import type { Tool } from './tool.ts';

const MAX_ENTRIES = 500;
const MORE = '[There are more. List a subfolder, or use a smaller depth.]';

const Input = z.strictObject({ path: z.string().default('.'), depth: z.int().default(2) });

export function listFiles({ copy }: Binding): Tool {
  return defineTool({
    name: 'list_files',
    description: 'List files and folders, without ignored ones. All paths are relative to the workspace.',
    input: Input,
    read_only: true,
    async run({ path, depth }, { outputLimit }) {
      const { entries, truncated } = await copy.list(path, Math.max(1, depth), MAX_ENTRIES);
      if (!entries.length) return { output: `${path} has no files, or only ignored ones.` };
      const shown = linesWithin(entries, outputLimit - MORE.length);
      return { output: [...shown, ...(truncated || shown.length < entries.length ? [MORE] : [])].join('\n') };
    },
  });
}
