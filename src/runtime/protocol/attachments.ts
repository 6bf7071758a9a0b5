import * as z from 'zod';
import { MAX_EXCERPT_LENGTH, MAX_IMAGE_BYTES } from './attachment-facts.ts';

export const ImageType = z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']);

const label = z.string().min(1).max(500);

/** Text that the sender has taken from somewhere. With a `path`, it is withheld if that is a secret file. */
export const Excerpt = z.object({
  /** Relative to the workspace, or absolute. */
  path: z.string().optional(),
  /** Of the text's first line, counted from 1. */
  line: z.int().positive().optional(),
  text: z.string().max(MAX_EXCERPT_LENGTH),
});
export type Excerpt = z.infer<typeof Excerpt>;

/** Something that goes to the agents with a message. */
export const Attachment = z.discriminatedUnion('kind', [
  /** Read or listed for each agent as it starts, from the private copy. */
  z.object({ kind: z.enum(['file', 'folder']), label, path: z.string() }),
  z.object({
    kind: z.enum(['selection', 'symbol', 'problems', 'diff', 'hunk', 'text']),
    label,
    excerpts: z.array(Excerpt).max(500),
  }),
  z.object({
    kind: z.literal('image'),
    label,
    media_type: ImageType,
    base64: z
      .base64()
      .min(1)
      .max(Math.ceil(MAX_IMAGE_BYTES / 3) * 4, 'an image may have at most 3.75 MB'),
  }),
]);
export type Attachment = z.infer<typeof Attachment>;

/** What the event log keeps of an attachment. */
export const AttachmentName = z.object({
  kind: z.string(),
  label: z.string(),
  path: z.string().optional(),
  line: z.number().optional(),
});
export type AttachmentName = z.infer<typeof AttachmentName>;
