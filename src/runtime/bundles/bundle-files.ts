import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { decode, fileError, refuseOutside } from '../tools/authored.ts';

const MAX_FILES = 2000;
const MAX_MB = 20;

/** A bundle's files, read once, by relative path with `/`. What is checked is then exactly what is installed. */
export type BundleFiles = ReadonlyMap<string, Buffer>;

/** Hidden files and Python's caches are no part of a bundle. Links are read through, unless `sealed` and they leave it. */
export function readBundleFiles(dir: string, sealed = false): BundleFiles {
  const files = new Map<string, Buffer>();
  let entries = 0;
  let bytes = 0;
  const visit = (folder: string): void => {
    for (const name of fs.readdirSync(path.join(dir, folder)).sort()) {
      if (name.startsWith('.') || name === '__pycache__') continue;
      const relative = folder + name;
      if (sealed) refuseOutside(path.join(dir, relative), dir);
      const stat = fs.statSync(path.join(dir, relative));
      bytes += stat.isFile() ? stat.size : 0;
      if (++entries > MAX_FILES || bytes > MAX_MB * 2 ** 20) {
        throw fileError(
          dir,
          `a bundle may hold at most ${MAX_FILES} files and ${MAX_MB} MB`,
          'Remove what its tools do not need.',
        );
      }
      if (stat.isDirectory()) visit(`${relative}/`);
      else if (stat.isFile()) files.set(relative, fs.readFileSync(path.join(dir, relative)));
    }
  };
  visit('');
  return files;
}

export function writeBundleFiles(dir: string, files: BundleFiles): void {
  for (const [name, bytes] of files) {
    fs.mkdirSync(path.dirname(path.join(dir, name)), { recursive: true });
    fs.writeFileSync(path.join(dir, name), bytes);
  }
}

export function digestOf(files: BundleFiles): string {
  const hash = createHash('sha256');
  for (const [name, bytes] of files) hash.update(`${name}\0${bytes.length}\0`).update(bytes);
  return hash.digest('hex');
}

/** The text of a file, in whichever letter case its name has, with LF line endings. */
export function textIn(files: BundleFiles, dir: string, name: string): string | undefined {
  const bytes =
    files.get(name) ?? [...files].find(([other]) => other.toLowerCase() === name.toLowerCase())?.[1];
  return bytes && decode(bytes, path.join(dir, name));
}
