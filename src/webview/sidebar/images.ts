import { PlntError } from '../../runtime/protocol/errors.ts';
import type { ComposerActions } from '../../runtime/protocol/sidebar.ts';

type Added = ComposerActions['add_image']['input'];

const TYPES = ['image/png', 'image/jpeg', 'image/gif', 'image/webp'];
/** Providers scale a larger image down themselves, or refuse it. */
const MAX_SIDE = 2000;
/** Of the `data:` address. It keeps an image under the runtime's limit. */
const MAX_LENGTH = 4_000_000;
const THUMBNAIL_SIDE = 48;

/** The images of a paste or a drop. A spreadsheet offers its cells as a picture too, and there the text is meant. */
export function imagesIn(data: DataTransfer | null): File[] {
  const images = [...(data?.files ?? [])].filter(({ type }) => type.startsWith('image/'));
  const text = data?.getData('text/plain').trim();
  return text && data?.types.includes('text/html') ? [] : images;
}

function addressOf(file: File): Promise<string> {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(reader.result as string);
    reader.onerror = () => reject(new PlntError('invalid', `"${file.name}" could not be read.`));
    reader.readAsDataURL(file);
  });
}

function scaled(image: ImageBitmap, side: number, type: string): string {
  const scale = Math.min(1, side / Math.max(image.width, image.height));
  const [width, height] = [Math.ceil(image.width * scale), Math.ceil(image.height * scale)];
  const canvas = Object.assign(document.createElement('canvas'), { width, height });
  const pen = canvas.getContext('2d') as CanvasRenderingContext2D;
  if (type === 'image/jpeg') {
    pen.fillStyle = 'white';
    pen.fillRect(0, 0, width, height);
  }
  pen.imageSmoothingQuality = 'high';
  pen.drawImage(image, 0, 0, width, height);
  return canvas.toDataURL(type, 0.85);
}

/** An image as every provider takes it. One that is too large, or of another type, is drawn anew. */
export async function readImage(file: File): Promise<Added> {
  const label = file.name || 'Pasted image';
  const image = await createImageBitmap(file).catch(() => {
    throw new PlntError(
      'invalid',
      `"${label}" could not be read as an image.`,
      'Use PNG, JPEG, GIF or WebP.',
    );
  });
  const fits = TYPES.includes(file.type) && Math.max(image.width, image.height) <= MAX_SIDE;
  let address = fits ? await addressOf(file) : scaled(image, MAX_SIDE, 'image/png');
  if (address.length > MAX_LENGTH) address = scaled(image, MAX_SIDE, 'image/jpeg');
  const [head = '', base64 = ''] = address.split(';base64,');
  const media_type = head.slice('data:'.length) as Added['image']['media_type'];
  return { image: { label, media_type, base64 }, thumbnail: scaled(image, THUMBNAIL_SIDE, 'image/webp') };
}
