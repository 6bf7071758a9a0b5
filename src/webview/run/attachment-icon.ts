import type { Attachment } from '../../runtime/protocol/attachments.ts';

const ICONS: Record<Attachment['kind'], string> = {
  file: 'file',
  folder: 'folder',
  selection: 'selection',
  symbol: 'symbol-method',
  problems: 'warning',
  diff: 'git-compare',
  hunk: 'diff',
  text: 'note',
  image: 'file-media',
};

/** The codicon for a kind of attachment. The event log keeps the kind as any string. */
export function attachmentIcon(kind: string): string {
  return Object.hasOwn(ICONS, kind) ? ICONS[kind as Attachment['kind']] : 'attach';
}
