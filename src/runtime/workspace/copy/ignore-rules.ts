import ignore, { type Ignore } from 'ignore';
import { foldsCase } from '../paths.ts';

/** One ignore file. Its patterns see `lead` followed by a workspace path less its first `skip` characters. */
export interface Layer {
  rules: Ignore;
  /** Rules out, in one test, most of the paths that no pattern names. */
  sieve: RegExp;
  lead: string;
  skip: number;
}

export const escapeRegExp = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&');

/** A pattern that matches exactly this path. */
export const literalPattern = (file: string): string => `/${file.replace(/[\\*?[\]{} ]/g, '\\$&')}`;

export const compile = (patterns: string | string[]): Ignore =>
  ignore({ ignoreCase: foldsCase(), allowRelativePaths: true }).add(patterns);

/** Some plain text that a path must hold for the pattern to match it, and not merely one of its parents. */
function clueOf(pattern: string): string {
  const longest = (text: string): string =>
    escapeRegExp(text.split(/[*?/]/).reduce((best, run) => (run.length > best.length ? run : best)));
  const body = pattern.replace(/^!/, '').replace(/\/$/, '');
  const plain = body.replace(/[\\[].*/s, '');
  const inName = plain === body && longest(body.slice(body.lastIndexOf('/') + 1));
  return inName ? `${inName}[^/]*/?$` : longest(plain);
}

export function layerOf(text: string, lead: string, skip: number): Layer {
  const patterns = text.split('\n').flatMap((line) => (line.trim() && line[0] !== '#' ? [line.trim()] : []));
  const sieve = new RegExp(patterns.length ? patterns.map(clueOf).join('|') : '^$', foldsCase() ? 'i' : '');
  return { rules: compile(text), sieve, lead, skip };
}

export const seenBy = ({ lead, skip }: Pick<Layer, 'lead' | 'skip'>, file: string): string =>
  lead + file.slice(skip);

/** `layers` has the strongest first. `file` ends in `/` for a folder, and its parents must not be ignored. */
export function isIgnored(layers: Layer[], file: string): boolean {
  for (const layer of layers) {
    const seen = seenBy(layer, file);
    if (!layer.sieve.test(seen)) continue;
    const { ignored, unignored } = layer.rules.test(seen);
    if (ignored || unignored) return ignored;
  }
  return false;
}

/** Whether the workspace itself is ignored, or a folder above it. */
export const ignoresRoot = (layers: Layer[]): boolean =>
  isIgnored(
    layers.map((layer) => ({ ...layer, sieve: /^/ })),
    '',
  );

/** A layer as it holds inside a folder that is not ignored. If it was overruled, it must not ignore all within. */
export function within(layer: Layer, folder: string): Layer {
  if (!isIgnored([layer], `${folder}/`)) return layer;
  return {
    ...layer,
    rules: compile([])
      .add(layer.rules)
      .add(`!${literalPattern(seenBy(layer, folder))}/`),
  };
}
