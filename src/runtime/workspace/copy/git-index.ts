import type crypto from 'node:crypto';
import { createRequire } from 'node:module';

/** A repository's index, in versions 2 to 4 of the format. */
export interface GitIndex {
  /** Whether git tracks a file, or with a final `/` anything in a folder. */
  tracks: (path: string) => boolean;
  /** The tracked paths that a pattern of ASCII characters matches. */
  matching: (pattern: RegExp) => string[];
  /**
   * The files, by name, of an equal index in which git overlooks the paths that `absent` names, so that a file
   * missing from the copy does not show as deleted.
   */
  rewrite: (absent: (path: string) => boolean) => Map<string, Buffer>;
}

interface Parsed {
  bytes: Buffer;
  /** In git's order, one character for each byte. */
  names: string[];
  /** Where each entry starts. */
  starts: number[];
  extensions: Map<string, Buffer>;
}

const STAT_BYTES = 40;
const EXTENDED = 0x4000;
const SKIP_WORKTREE = 0x4000;

const isAscii = (text: string): boolean => !/[\u0080-\uffff]/.test(text);
const toRaw = (path: string): string => (isAscii(path) ? path : Buffer.from(path).toString('latin1'));
const fromRaw = (name: string): string => (isAscii(name) ? name : Buffer.from(name, 'latin1').toString());

/** Undefined for a missing or damaged index. */
function parse(bytes: Buffer | undefined, hashBytes: number): Parsed | undefined {
  if (!bytes || bytes.length < 12 || bytes.toString('latin1', 0, 4) !== 'DIRC') return undefined;
  const compressed = bytes.readUInt32BE(4) === 4;
  const text = bytes.toString('latin1');
  const parsed: Parsed = { bytes, names: [], starts: [], extensions: new Map() };
  let at = 12;
  let name = '';
  for (let count = bytes.readUInt32BE(8); count > 0; count--) {
    const start = at;
    at += STAT_BYTES + hashBytes;
    if (at + 4 > bytes.length) return undefined;
    at += bytes.readUInt16BE(at) & EXTENDED ? 4 : 2;
    let kept = '';
    if (compressed) {
      let dropped = -1;
      do dropped = (dropped + 1) * 128 + (text.charCodeAt(at) & 127);
      while (text.charCodeAt(at++) & 128);
      kept = name.slice(0, name.length - dropped);
    }
    const end = text.indexOf('\0', at);
    if (end < 0) return undefined;
    name = kept + text.slice(at, end);
    at = compressed ? end + 1 : start + ((end - start + 8) & ~7);
    parsed.names.push(name);
    parsed.starts.push(start);
  }
  while (at + 8 <= bytes.length - hashBytes) {
    const end = at + 8 + bytes.readUInt32BE(at + 4);
    parsed.extensions.set(text.slice(at, at + 4), bytes.subarray(at + 8, end));
    at = end;
  }
  return parsed;
}

function serialize(
  { bytes, names, starts, extensions }: Parsed,
  skips: boolean[],
  hashBytes: number,
): Buffer {
  const head = STAT_BYTES + hashBytes;
  const out = Buffer.alloc(names.reduce((size, name) => size + head + 12 + name.length, 20 + hashBytes));
  out.write('DIRC');
  out.writeUInt32BE(3, 4);
  let at = out.writeUInt32BE(names.length, 8);
  names.forEach((name, n) => {
    const start = starts[n]!;
    const flags = bytes.readUInt16BE(start + head);
    const more =
      (flags & EXTENDED ? bytes.readUInt16BE(start + head + 2) : 0) | (skips[n] ? SKIP_WORKTREE : 0);
    bytes.copy(out, at, start, start + head);
    let end = out.writeUInt16BE(more ? flags | EXTENDED : flags & ~EXTENDED, at + head);
    if (more) end = out.writeUInt16BE(more, end);
    end += out.write(name, end, 'latin1');
    at += (end - at + 8) & ~7;
  });
  // The other extensions are caches. This one, which is empty, allows whole folders as entries.
  if (extensions.has('sdir')) at += out.write('sdir', at) + 4;
  // Most indexes are passed on as they are, and loading this would slow the start of every worker.
  const { createHash } = createRequire(process.execPath)('node:crypto') as typeof crypto;
  const hash = createHash(hashBytes === 32 ? 'sha256' : 'sha1').update(out.subarray(0, at));
  return out.subarray(0, at + hash.digest().copy(out, at));
}

function holds(names: string[], path: string): boolean {
  let low = 0;
  for (let high = names.length; low < high;) {
    const middle = (low + high) >>> 1;
    if (names[middle]! < path) low = middle + 1;
    else high = middle;
  }
  const found = names[low];
  if (!path.endsWith('/')) return found === path;
  // A submodule is one entry, named like a file.
  return found?.startsWith(path) === true || holds(names, path.slice(0, -1));
}

/** `read` gives a file of the git folder by name. */
export function parseIndex(read: (name: string) => Buffer | undefined, hashBytes: number): GitIndex {
  const index = parse(read('index'), hashBytes);
  // A split index keeps most of its entries in a second file.
  const link = index?.extensions.get('link');
  const sharedName = `sharedindex.${link?.toString('hex', 0, hashBytes)}`;
  const shared = link && parse(read(sharedName), hashBytes);
  return {
    tracks: (path) => [index, shared].some((part) => part && holds(part.names, toRaw(path))),
    matching: (pattern) =>
      [index, shared].flatMap((part) => part?.names.filter((name) => pattern.test(name)) ?? []).map(fromRaw),
    rewrite(absent) {
      const files = new Map<string, Buffer>();
      if (!index) return files;
      if (shared) return files.set(sharedName, shared.bytes).set('index', index.bytes);
      const skips = index.names.map((name) => absent(fromRaw(name)));
      return files.set('index', skips.includes(true) ? serialize(index, skips, hashBytes) : index.bytes);
    },
  };
}
