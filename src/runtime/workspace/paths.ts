import path from 'node:path';
import { PlntError } from '../protocol/errors.ts';

// The rules for paths as pure functions. A workspace path is relative and uses `/`; the root itself is ''.

type Platform = NodeJS.Platform;

const rulesOf = (platform: Platform): path.PlatformPath => (platform === 'win32' ? path.win32 : path.posix);

export const childOf = (parent: string, name: string): string => (parent ? `${parent}/${name}` : name);
export const parentOf = (file: string): string => file.slice(0, Math.max(0, file.lastIndexOf('/')));
export const nameOf = (file: string): string => file.slice(file.lastIndexOf('/') + 1);

/** Whether one workspace path is `folder` or lies in it. */
export const isUnder = (file: string, folder: string): boolean =>
  folder === '' ||
  (file.startsWith(folder) && (file.length === folder.length || file[folder.length] === '/'));

/** Whether the platform's usual file system takes `A` and `a` for one name. */
export const foldsCase = (platform: Platform = process.platform): boolean =>
  platform === 'win32' || platform === 'darwin';

/** The workspace path of an absolute path, or null when it lies outside `root`. Links are not looked at. */
export function relativeTo(
  root: string,
  absolute: string,
  platform: Platform = process.platform,
): string | null {
  const rules = rulesOf(platform);
  const plain = (value: string): string =>
    platform === 'win32'
      ? value.replace(/^[\\/]{2}\?[\\/]UNC[\\/]/i, '\\\\').replace(/^[\\/]{2}\?[\\/](?=[a-z]:)/i, '')
      : value;
  const relative = rules.relative(plain(root), plain(absolute));
  const names = relative.split(rules.sep);
  return names[0] === '..' || rules.isAbsolute(relative) ? null : names.join('/');
}

/** Whether some file system would find `.git` on a path: in any case, short, padded or as a stream. */
export function isInGit(file: string): boolean {
  // HFS+ skips some format characters when it compares names.
  return /(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])/i.test(file.replace(/\p{Cf}/gu, ''));
}

/** `isInGit` for one name, quick enough for a walk. */
export const isGitName = (name: string): boolean =>
  (name[0] === '.' || name.charCodeAt(0) >= 128 || name.includes('~') || name.includes('\\')) &&
  isInGit(name);

/** Why Windows would not treat a name as the ordinary file that it seems to be. */
function windowsFault(name: string): string | undefined {
  if (name.includes(':')) return 'a colon names a drive or a stream';
  if (/[<>"|?*]/.test(name) || [...name].some((letter) => letter < ' ')) {
    return 'it holds a character that Windows forbids';
  }
  if (/[. ]$/.test(name)) return 'Windows drops a final dot or space';
  if (/^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9\xb9\xb2\xb3]) *(\.|$)/i.test(name))
    return 'it names a device';
  if (/^(?=[^.]{3,8}(\.|$))[^.]+~\d+(\.[^.]{1,3})?$/.test(name)) return "it may be another file's short name";
  return undefined;
}

export function outsideError(given: string, through?: string): PlntError {
  return new PlntError(
    'forbidden',
    `${given} is outside the workspace${through ? `: the link ${through} leads out of it` : ''}.`,
    'Use a path inside the workspace, relative to its root.',
  );
}

function gitError(given: string): PlntError {
  return new PlntError(
    'forbidden',
    `${given} is part of git's own data, which file tools do not touch.`,
    'Run git as a command to see history and status.',
  );
}

/**
 * The workspace path for a path as a model wrote it. An absolute path must lie in one of `roots`, which all
 * stand for the workspace. Throws for a way out, for `.git` and for a name that is not what it seems.
 */
export function parsePath(given: string, roots: string[], platform: Platform = process.platform): string {
  const rules = rulesOf(platform);
  if (given.includes('\0')) {
    throw new PlntError('invalid', 'The path holds a NUL character.', 'Give the plain name of the file.');
  }
  if (/^~([\\/]|$)/.test(given)) throw outsideError(given);
  let file: string | null = null;
  if (rules.isAbsolute(given)) {
    for (const root of roots) file ??= relativeTo(root, rules.resolve(root, given), platform);
  } else if (platform !== 'win32' || !/^[a-z]:/i.test(given)) {
    const names = rules.normalize(given).split(rules.sep);
    if (names[0] !== '..') file = names.filter((name) => name && name !== '.').join('/');
  }
  if (file === null) throw outsideError(given);
  for (const name of file.split('/')) {
    if (isGitName(name)) throw gitError(given);
    const fault =
      Buffer.byteLength(name) > 255
        ? 'it is too long'
        : platform === 'win32'
          ? windowsFault(name)
          : undefined;
    if (fault)
      throw new PlntError('invalid', `${name} cannot be a file's name: ${fault}.`, 'Use another name.');
  }
  return file;
}
