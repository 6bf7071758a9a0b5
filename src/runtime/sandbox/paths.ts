import fs from 'node:fs';
import path from 'node:path';

export type PathRules = typeof path.posix;

/** True for `dir` itself too. */
export function isWithin(dir: string, file: string, rules: PathRules = path): boolean {
  const relative = rules.relative(dir, file);
  return relative !== '..' && !relative.startsWith(`..${rules.sep}`) && !rules.isAbsolute(relative);
}

/** The same place in the copy, for an absolute path inside the user's folder. Any other text stays as it is. */
export function intoCopy(
  file: string,
  { folder, dir }: { folder: string | null; dir: string },
  rules: PathRules = path,
): string {
  const moves =
    folder !== null && rules.isAbsolute(file) && isWithin(folder, file, rules) && !isWithin(dir, file, rules);
  return moves ? rules.join(dir, rules.relative(folder, file)) : file;
}

/** Each path that exists, as given and with its links resolved. */
export function spellings(paths: string[]): string[] {
  return [
    ...new Set(paths.flatMap((file) => (fs.existsSync(file) ? [file, fs.realpathSync.native(file)] : []))),
  ];
}

/** Drops each POSIX path that lies under another. */
export function outermost(paths: string[]): string[] {
  const unique = [...new Set(paths)];
  return unique.filter((file) => !unique.some((other) => file.startsWith(`${other}/`)));
}

/** The absolute entries of a list such as PATH. */
export function entriesOf(list: string | undefined): string[] {
  return (list ?? '')
    .split(path.delimiter)
    .filter((entry) => path.isAbsolute(entry))
    .map((entry) => path.resolve(entry));
}
