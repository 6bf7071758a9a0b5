import type { Binding } from './binding.ts';
import { editFile } from './edit-file.ts';
import { execute } from './execute.ts';
import { listFiles } from './list-files.ts';
import { readFile } from './read-file.ts';
import { search } from './search.ts';
import { createSeen } from './seen.ts';
import type { Tool } from './tool.ts';
import { writeFile } from './write-file.ts';

const MAKERS: Record<string, (binding: Binding) => Tool> = {
  list_files: listFiles,
  read_file: readFile,
  search,
  write_file: writeFile,
  edit_file: editFile,
  execute,
};

export const BUILTIN_TOOLS: readonly string[] = Object.keys(MAKERS);

/** The built-in tools among `names`, for one agent. They always come in the same order, which keeps prompts cached. */
export function builtinTools(names: readonly string[], settings: Omit<Binding, 'seen'>): Tool[] {
  const binding = { ...settings, seen: createSeen() };
  return Object.entries(MAKERS).flatMap(([name, make]) => (names.includes(name) ? [make(binding)] : []));
}
