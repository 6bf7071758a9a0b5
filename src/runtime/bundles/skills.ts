/** Skills: folders with a SKILL.md, whose instructions an agent loads when they fit its task. */
import fs from 'node:fs';
import path from 'node:path';
import { PlntError } from '../protocol/errors.ts';
import { decode, fileError, namesIn, readAuthored, refuseOutside } from '../tools/authored.ts';
import type { Skill } from '../tools/skill.ts';
import type { Bundle } from './bundle.ts';
import { firstLineOf, readMarkdown } from './front-matter.ts';
import { type Found, readShelves, type Shelf } from './shelves.ts';

const SKILL_FILE = 'skill.md';
const MAX_FILES = 100;

/** Undefined for a skill that is only for people to call. */
async function parseSkill(source: string, file: string): Promise<Omit<Skill, 'files'> | undefined> {
  const { body, text } = readMarkdown(source, file);
  if (/^(true|yes)$/i.test((await text('disable-model-invocation')) ?? '')) return undefined;
  if (!body) throw fileError(file, 'it has no instructions', 'Write them below the front matter.');
  const name = (await text('name')) ?? path.basename(path.dirname(file));
  return { name, description: (await text('description')) ?? firstLineOf(body), body };
}

export function findSkills(
  shelves: readonly Shelf[],
): ReturnType<typeof readShelves<Skill & Omit<Found, 'origin'>>> {
  return readShelves(shelves, async (dir, { project }) => {
    const name = namesIn(dir).find((name) => name.toLowerCase() === SKILL_FILE);
    if (!name) return undefined;
    const file = path.join(dir, name);
    const skill = await parseSkill(readAuthored(file, project), file);
    // A project's files are read through the private copy, which keeps out what the user has excluded.
    const files = project ? path.relative(project, dir).replaceAll(path.sep, '/') : filesOnDisk(dir, name);
    return skill && { ...skill, path: file, files };
  });
}

function filesOnDisk(dir: string, own: string): Skill['files'] {
  function list(folder: string, found: string[]): string[] {
    for (const entry of fs.readdirSync(path.join(dir, folder), { withFileTypes: true })) {
      if (found.length >= MAX_FILES || /^(\.|node_modules$|__pycache__$)/.test(entry.name)) continue;
      if (entry.isDirectory()) list(`${folder}${entry.name}/`, found);
      else if (folder + entry.name !== own) found.push(folder + entry.name);
    }
    return found;
  }
  return {
    list: () => list('', []).sort(),
    read(name) {
      refuseOutside(path.join(dir, name), dir);
      return readAuthored(path.join(dir, name));
    },
  };
}

/** Those in a bundle's `skills` folder. */
export async function skillsOf({ dir, files }: Bundle): Promise<Skill[]> {
  const skills: Skill[] = [];
  for (const [name, bytes] of files) {
    const [, folder] = /^(skills\/[^/]+\/)skill\.md$/i.exec(name) ?? [];
    if (!folder) continue;
    const file = path.join(dir, name);
    const skill = await parseSkill(decode(bytes, file), file);
    const others = [...files.keys()].filter((other) => other.startsWith(folder) && other !== name);
    const read = (other: string): string => {
      const content = files.get(folder + other);
      if (!content) throw new PlntError('not_found', `There is no file ${other}.`);
      return decode(content, other);
    };
    if (skill)
      skills.push({
        ...skill,
        files: { list: () => others.map((other) => other.slice(folder.length)), read },
      });
  }
  return skills;
}
