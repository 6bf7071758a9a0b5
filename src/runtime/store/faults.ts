import { errnoOf, messageOf, PlntError } from '../protocol/errors.ts';

const NO_ROOM =
  'Free some room on that disk. The private copies in tenants/*/work/ can be deleted while no run is active.';

const FAULTS: [code: RegExp, cause: string, hint: string][] = [
  [/^(SQLITE_FULL|ENOSPC|EDQUOT)/, 'The disk is full', NO_ROOM],
  [/^SQLITE_IOERR/, 'The disk is full or failing', NO_ROOM],
  [/^SQLITE_BUSY/, 'Another program keeps it locked', 'Close or resume that program, then try again.'],
  [
    /^SQLITE_(CORRUPT|NOTADB)/,
    'It is damaged',
    'Restore it from a backup, or move it aside to start afresh.',
  ],
  [
    /^(SQLITE_(READONLY|CANTOPEN|PERM)|EACCES|EPERM|EROFS)/,
    'Access is denied',
    'Make it and its folder yours and writable, or point PLNT_HOME at another folder.',
  ],
];

/** SQLite and `write` name neither the file nor the fix. Any error that is not about storage stays as it is. */
export function storageFault(error: unknown, file: string): unknown {
  const [, cause, hint] = FAULTS.find(([code]) => code.test(errnoOf(error) ?? '')) ?? [];
  return cause
    ? new PlntError('unavailable', `plnt cannot use ${file}. ${cause} (${messageOf(error)}).`, hint)
    : error;
}
