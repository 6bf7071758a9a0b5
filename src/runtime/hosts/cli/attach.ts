import fs from 'node:fs';
import path from 'node:path';
import { MAX_IMAGE_BYTES } from '../../protocol/attachment-facts.ts';
import { type Attachment, ImageType } from '../../protocol/attachments.ts';
import { PlntError } from '../../protocol/errors.ts';

/** An image is found from the current folder, and anything else in the workspace's `folder`. */
export function attachmentFor(name: string, cwd: string, folder: string): Attachment {
  const media_type = ImageType.safeParse(
    `image/${path.extname(name).slice(1).toLowerCase().replace('jpg', 'jpeg')}`,
  ).data;
  const file = path.resolve(media_type ? cwd : folder, name);
  const stat = fs.statSync(file, { throwIfNoEntry: false });
  if (!stat) throw new PlntError('invalid', `${file} does not exist, so it cannot be attached.`);
  if (stat.isDirectory() || !media_type) {
    const inside = path.relative(folder, fs.realpathSync.native(file));
    if (inside.split(path.sep)[0] === '..' || path.isAbsolute(inside)) {
      const hint = 'Copy it into the workspace, or put its text into the message.';
      throw new PlntError('invalid', `${file} is outside ${folder}, so agents cannot read it.`, hint);
    }
    return {
      kind: stat.isDirectory() ? 'folder' : 'file',
      label: name,
      path: inside.replaceAll(path.sep, '/') || '.',
    };
  }
  if (stat.size > MAX_IMAGE_BYTES) {
    throw new PlntError(
      'limit',
      `${file} is larger than ${MAX_IMAGE_BYTES / 1e6} MB.`,
      'Crop it or scale it down.',
    );
  }
  return { kind: 'image', label: path.basename(name), media_type, base64: fs.readFileSync(file, 'base64') };
}
