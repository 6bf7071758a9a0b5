/** Apart from the schemas, so that the extension starts without loading zod. */
import type { Attachment, AttachmentName } from './attachments.ts';

export const MAX_ATTACHMENTS = 30;
export const MAX_EXCERPT_LENGTH = 200_000;
/** What every provider takes, once it is in base64. */
export const MAX_IMAGE_BYTES = 3_750_000;

export function nameOf(attachment: Attachment): AttachmentName {
  const { kind, label } = attachment;
  if ('path' in attachment) return { kind, label, path: attachment.path };
  const [only, ...more] = 'excerpts' in attachment ? attachment.excerpts : [];
  return only && !more.length ? { kind, label, path: only.path, line: only.line } : { kind, label };
}
