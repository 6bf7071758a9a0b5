import path from 'node:path';
import * as z from 'zod';
import { PlntError } from '../protocol/errors.ts';
import { defineTool } from './define.ts';
import type { Tool } from './tool.ts';

export const SKILL_TOOL = 'skill';

const MAX_DESCRIPTION = 1024;
/** Characters for all descriptions together, which are sent with every request. */
const ROOM = 12_000;

export interface Skill {
  name: string;
  description: string;
  body: string;
  /** Its other files, or the folder of the workspace that holds them. */
  files: { list: () => string[]; read: (name: string) => string } | string;
}

const Input = z.strictObject({
  name: z.string(),
  file: z.string().optional().describe('One of its other files'),
  from: z.int().nonnegative().default(0).describe('To read on in a long text'),
});

export function skillTool(skills: readonly Skill[]): Tool {
  const each = Math.min(MAX_DESCRIPTION, Math.floor(ROOM / skills.length));
  const lines = skills.map(
    ({ name, description }) => `- ${name}: ${description.slice(0, each).toWellFormed()}`,
  );
  return defineTool({
    name: SKILL_TOOL,
    description: `Load a skill's instructions. If one fits the task, load it before you start, and follow it.\n${lines.join('\n')}`,
    input: Input,
    read_only: true,
    run({ name, file, from }, { outputLimit }) {
      const skill = skills.find((skill) => skill.name === name);
      if (!skill) {
        const hint = `There are: ${skills.map((skill) => skill.name).join(', ')}.`;
        throw new PlntError('not_found', `There is no skill "${name}".`, hint);
      }
      const text = file ? fileOf(skill, path.posix.normalize(file)) : skill.body + whereabouts(skill);
      const end = from + Math.max(100, outputLimit - 100);
      const more = end < text.length ? `\n[There is more. Call again with from: ${end}.]` : '';
      return Promise.resolve({ output: text.slice(from, end) + more });
    },
  });
}

function whereabouts({ files }: Skill): string {
  if (typeof files === 'string') return `\n\n[Its files are in ${files}/ in the workspace.]`;
  const names = files.list();
  return names.length ? `\n\n[Its other files, which only this tool can read: ${names.join(', ')}]` : '';
}

function fileOf({ files }: Skill, name: string): string {
  if (typeof files === 'string') {
    throw new PlntError('invalid', 'This skill is in the workspace.', `Use read_file on ${files}/${name}.`);
  }
  const names = files.list();
  if (names.includes(name)) return files.read(name);
  throw new PlntError(
    'not_found',
    `The skill has no file ${name}.`,
    `It has: ${names.join(', ') || 'none'}.`,
  );
}
