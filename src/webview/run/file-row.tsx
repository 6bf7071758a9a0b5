import type { ComponentChildren, VNode } from 'preact';
import type { ChangedFile } from '../../runtime/protocol/changes.ts';
import type { FileUse } from '../../runtime/protocol/transcript.ts';
import { Icon } from '../ui/icon.tsx';
import { FileLink } from './links.tsx';

type Op = FileUse['op'] | ChangedFile['status'];

const LETTERS: Record<Op, string> = {
  read: '',
  created: 'A',
  added: 'A',
  modified: 'M',
  deleted: 'D',
  renamed: 'R',
};

interface Props {
  path: string;
  op: Op;
  conflict?: boolean;
  /** Shown before the letter. */
  children?: ComponentChildren;
}

/** A file as Source Control lists it: name, folder, and a letter for what happened to it. */
export function FileRow({ path, op, conflict, children }: Props): VNode {
  const cut = path.lastIndexOf('/');
  return (
    <li class={`file-row ${conflict ? 'conflict' : op}`}>
      <FileLink path={path}>
        <Icon name="file" />
        <span class="file-name">{path.slice(cut + 1)}</span>{' '}
        <span class="file-folder">{path.slice(0, Math.max(cut, 0))}</span>
      </FileLink>
      {children}
      {op !== 'read' && (
        <span
          class="file-letter"
          role="img"
          aria-label={conflict ? 'conflict' : op}
          title={conflict ? 'Conflicts with your edits' : op}
        >
          {conflict ? '!' : LETTERS[op]}
        </span>
      )}
    </li>
  );
}

export function LineCounts({ files }: { files: readonly ChangedFile[] }): VNode {
  const hunks = files.flatMap((file) => file.hunks);
  const added = hunks.reduce((sum, hunk) => sum + hunk.added, 0);
  const removed = hunks.reduce((sum, hunk) => sum + hunk.removed, 0);
  return (
    <span class="line-counts" role="img" aria-label={`${added} lines added, ${removed} removed`}>
      <span class="lines-added">+{added}</span> <span class="lines-removed">−{removed}</span>
    </span>
  );
}
