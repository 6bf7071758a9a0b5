/** Pending changes in git's patch format. Strings here are Latin-1, one character for each byte. */
import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';
import type { Content, Entry } from '../content.ts';
import { diffLines, type LineEdit, splitLines } from './diff.ts';
import type { PendingFile } from './pending.ts';
import { baseOf, contentOf, proposalOf } from './weave.ts';

const CONTEXT = 3;
const BASE85 = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';
const BINARY_LINE_BYTES = 52;

/**
 * `prefix` goes before every path. A conflicted file is given against its base, so that git refuses it rather than
 * undo the user's edit.
 */
export function patchOf(files: PendingFile[], prefix: string): Buffer {
  const sections = files.map((file) => {
    const [old, side] = [file.from ?? file, file.conflict ? 'stored' : 'weave'] as const;
    const [before, after] = [contentOf(baseOf(old[side])), contentOf(proposalOf(file[side]))];
    const [from, to] = [prefix + old.path, prefix + file.path];
    if (!before || !after || before.kind === after.kind) return section(from, to, before, after);
    return section(from, from, before, null) + section(to, to, null, after);
  });
  return Buffer.from(sections.join(''), 'latin1');
}

const modeOf = (entry: Entry): string =>
  entry.kind === 'link' ? '120000' : entry.mode & 0o100 ? '100755' : '100644';

function bytesOf(content: Content): Buffer {
  return content?.kind === 'file' ? content.bytes : Buffer.from(content?.target ?? '');
}

function blobId(content: Content): string {
  if (!content) return '0'.repeat(40);
  const bytes = bytesOf(content);
  return createHash('sha1').update(`blob ${bytes.length}\0`).update(bytes).digest('hex');
}

function quote(name: string): string {
  const raw = Buffer.from(name).toString('latin1');
  const escaped = raw.replace(/["\\]|[^ -~]/g, (char) =>
    '"\\'.includes(char) ? `\\${char}` : `\\${char.charCodeAt(0).toString(8).padStart(3, '0')}`,
  );
  return escaped === raw && raw === raw.trim() ? raw : `"${escaped}"`;
}

function section(from: string, to: string, before: Content, after: Content): string {
  const [a, b] = [quote(`a/${from}`), quote(`b/${to}`)];
  const [old, now] = [bytesOf(before), bytesOf(after)];
  const sameMode = before && after && modeOf(before) === modeOf(after);
  const head = [`diff --git ${a} ${b}`];
  if (!before) head.push(`new file mode ${modeOf(after!)}`);
  else if (!after) head.push(`deleted file mode ${modeOf(before)}`);
  else if (!sameMode) head.push(`old mode ${modeOf(before)}`, `new mode ${modeOf(after)}`);
  if (from !== to) head.push(`rename from ${quote(from)}`, `rename to ${quote(to)}`);
  if (before && after && old.equals(now)) return head.length > 1 ? `${head.join('\n')}\n` : '';

  head.push(`index ${blobId(before)}..${blobId(after)}${sameMode ? ` ${modeOf(before)}` : ''}`);
  if (old.equals(now)) return `${head.join('\n')}\n`;
  if (old.includes(0) || now.includes(0))
    return [...head, 'GIT binary patch', literal(now), literal(old), ''].join('\n');
  const label = (content: Content, name: string): string =>
    !content ? '/dev/null' : name.includes(' ') ? `${name}\t` : name;
  head.push(`--- ${label(before, a)}`, `+++ ${label(after, b)}`);
  return `${head.join('\n')}\n${hunks(splitLines(old.toString('latin1')), splitLines(now.toString('latin1')))}`;
}

function hunks(old: string[], now: string[]): string {
  const groups: LineEdit[][] = [];
  for (const edit of diffLines(old, now)) {
    const group = groups.at(-1);
    if (group && edit.start - group.at(-1)!.end <= 2 * CONTEXT) group.push(edit);
    else groups.push([edit]);
  }
  const signed = (sign: string, lines: string[]): string =>
    lines
      .map((line) => sign + line + (line.endsWith('\n') ? '' : '\n\\ No newline at end of file\n'))
      .join('');
  const range = (start: number, end: number): string => `${start + Number(end > start)},${end - start}`;

  let text = '';
  for (const group of groups) {
    const [first, last] = [group[0]!, group.at(-1)!];
    const [lead, trail] = [Math.min(CONTEXT, first.start), Math.min(CONTEXT, old.length - last.end)];
    text += `@@ -${range(first.start - lead, last.end + trail)} +${range(first.from - lead, last.to + trail)} @@\n`;
    let at = first.start - lead;
    for (const { start, end, from, to } of group) {
      text +=
        signed(' ', old.slice(at, start)) +
        signed('-', old.slice(start, end)) +
        signed('+', now.slice(from, to));
      at = end;
    }
    text += signed(' ', old.slice(at, at + trail));
  }
  return text;
}

/** Deflated, then base 85 in lines whose first letter counts their bytes. */
function literal(bytes: Buffer): string {
  const packed = deflateSync(bytes);
  const lines = [`literal ${bytes.length}`];
  for (let at = 0; at < packed.length; at += BINARY_LINE_BYTES) {
    const count = Math.min(BINARY_LINE_BYTES, packed.length - at);
    const padded = Buffer.concat([packed.subarray(at, at + count)], Math.ceil(count / 4) * 4);
    const chars = [BASE85[9 + count]];
    for (let word = 0; word < padded.length; word += 4) {
      const value = padded.readUInt32BE(word);
      for (let place = 4; place >= 0; place--) chars.push(BASE85[Math.floor(value / 85 ** place) % 85]);
    }
    lines.push(chars.join(''));
  }
  return `${lines.join('\n')}\n`;
}
