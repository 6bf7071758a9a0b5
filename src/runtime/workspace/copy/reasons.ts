import { PlntError } from '../../protocol/errors.ts';
import { INCLUDE_HINT } from '../private-copy.ts';
import { MAX_FILE_BYTES } from './disk.ts';

/** Why something is left out of the copy, the most surprising first. Each can follow "It is". */
export const REASONS = {
  dependencies: 'a folder of dependencies that does not fit in PLNT_WORKSPACE_MAX_MB',
  large: `larger than ${MAX_FILE_BYTES / 2 ** 20} MB`,
  secret: 'a .env or key file',
  link: 'a link that leaves the folder',
  unreadable: 'unreadable',
  special: 'not a regular file',
  home: "plnt's own data",
  ignored: 'ignored',
};

export type Reason = keyof typeof REASONS;

export function leftOutError(file: string, reason: Reason): PlntError {
  return new PlntError(
    'forbidden',
    `${file} was left out of the private copy: it is ${REASONS[reason]}.`,
    reason === 'secret' || reason === 'ignored'
      ? INCLUDE_HINT
      : 'Do without it, and tell the user if it matters.',
  );
}
