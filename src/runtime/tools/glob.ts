/**
 * The `glob` of a search. ripgrep's own --glob would bring ignored files back, and would not apply
 * to files that are named one by one.
 */
import ignore from 'ignore';
import { PlntError } from '../protocol/errors.ts';

const MAX_LENGTH = 1000;
const MAX_ALTERNATIVES = 200;

export interface Glob {
  matches: (path: string) => boolean;
  /** Lets ripgrep skip files that can't match. */
  flags: string[];
}

/** A pattern applies at any depth. `{a,b}` gives alternatives, and a leading `!` excludes. */
export function parseGlob(glob: string): Glob {
  if (glob.length > MAX_LENGTH)
    throw new PlntError('invalid', `The glob has over ${MAX_LENGTH} characters.`, 'Use a shorter one.');
  const negated = glob.startsWith('!');
  const patterns = alternatives(glob.replace(/^!?(\.?\/)?/, ''));
  const rules = ignore({ ignorecase: false }).add(patterns.map((pattern) => `**/${pattern}`));
  const endings = patterns.map((pattern) => /(?:^|\/)(\*\.[\w.]+)$/.exec(pattern)?.[1]);
  const narrows = !negated && endings.every(Boolean);
  return {
    matches: (path) => rules.ignores(path) !== negated,
    flags: narrows ? [...endings.map((ending) => `--type-add=wanted:${ending}`), '--type=wanted'] : [],
  };
}

function alternatives(glob: string): string[] {
  const done: string[] = [];
  for (const open = [glob]; open.length && done.length < MAX_ALTERNATIVES;) {
    const pattern = open.pop() as string;
    const [, before, choices, after] = /^(.*?)\{([^{}]*)\}(.*)$/.exec(pattern) ?? [];
    if (choices === undefined) done.push(...pattern.split(/,\s*/));
    else open.push(...choices.split(',').map((choice) => `${before}${choice.trim()}${after}`));
  }
  return done.filter(Boolean);
}
