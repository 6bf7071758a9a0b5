import path from 'node:path';
import type { Attachment, Excerpt } from '../protocol/attachments.ts';
import { isSecretName } from '../protocol/secret-names.ts';
import { INCLUDE_HINT, type PrivateCopy } from '../workspace/private-copy.ts';

/**
 * The editor attaches the selection by itself, and a diff or a list of problems spans many files. None of them
 * may carry the text of a `.env` or key file that agents could not read.
 */
export function withoutSecrets(
  attachments: readonly Attachment[],
  copy: PrivateCopy | undefined,
): Promise<Attachment[]> {
  async function screen(excerpt: Excerpt): Promise<Excerpt> {
    if (excerpt.path === undefined || !isSecretName(path.win32.basename(excerpt.path))) return excerpt;
    const included = await copy?.read(excerpt.path).catch(() => undefined);
    return included?.bytes
      ? excerpt
      : { ...excerpt, text: `(Withheld: this is a .env or key file. ${INCLUDE_HINT})` };
  }
  return Promise.all(
    attachments.map(async (item) =>
      'excerpts' in item ? { ...item, excerpts: await Promise.all(item.excerpts.map(screen)) } : item,
    ),
  );
}
