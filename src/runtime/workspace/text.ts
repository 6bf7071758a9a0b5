/** Between a file's bytes and its text, such that whatever an edit does not touch stays byte for byte. */
import { isUtf8 } from 'node:buffer';
import { editorLines } from '../protocol/editor-lines.ts';
import { PlntError } from '../protocol/errors.ts';
import { diffLines, splitLines } from './changes/diff.ts';

const BOMS = {
  utf8bom: Buffer.of(0xef, 0xbb, 0xbf),
  utf16le: Buffer.of(0xff, 0xfe),
  utf16be: Buffer.of(0xfe, 0xff),
  utf8: Buffer.of(),
};
export type Encoding = keyof typeof BOMS;

/** Text with its own line endings. A byte that is not UTF-8 is the lone surrogate U+DC00 plus its value. */
export interface ExactText {
  encoding: Encoding;
  text: string;
}

/** Replaces the characters from `start` up to `end` of what `textOf` gives. */
export interface TextEdit {
  start: number;
  end: number;
  text: string;
}

const STRAY_BYTE = /([\udc80-\udcff])/u;
const BEYOND_ASCII = /[\x80-\ud7ff\ue000-\u{10ffff}]/u;

/** How each reader divides a text into lines, and what it takes for a line's end. */
const MODEL = { split: splitLines, end: /\r*\n$/ };
const EDITOR = { split: editorLines, end: /\r\n?$/ };

/** Null for a binary file. `encode` gives the same bytes back. */
export function decode(bytes: Buffer): ExactText | null {
  const encoding = (Object.keys(BOMS) as Encoding[]).find((name) =>
    BOMS[name].equals(bytes.subarray(0, BOMS[name].length)),
  )!;
  const body = bytes.subarray(BOMS[encoding].length);
  if (encoding === 'utf8' || encoding === 'utf8bom') {
    return body.includes(0) ? null : { encoding, text: isUtf8(body) ? body.toString() : escapeStrays(body) };
  }
  if (body.length % 2) return null;
  const text = (encoding === 'utf16be' ? Buffer.from(body).swap16() : body).toString('utf16le');
  return text.includes('\0') ? null : { encoding, text };
}

function escapeStrays(body: Buffer): string {
  const sequence = /[\xc0-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf7][\x80-\xbf]{3}|[\x80-\xff]/g;
  return body.toString('latin1').replace(sequence, (found) => {
    const bytes = Buffer.from(found, 'latin1');
    return isUtf8(bytes) ? bytes.toString() : String.fromCharCode(...[...bytes].map((byte) => 0xdc00 + byte));
  });
}

export function encode({ encoding, text }: ExactText): Buffer {
  if (encoding === 'utf16le') return Buffer.from(`\ufeff${text}`, 'utf16le');
  if (encoding === 'utf16be') return Buffer.from(`\ufeff${text}`, 'utf16le').swap16();
  const parts = (text.isWellFormed() ? [text] : text.split(STRAY_BYTE)).map((part, index) =>
    index % 2 ? Buffer.of(part.charCodeAt(0) - 0xdc00) : Buffer.from(part),
  );
  return Buffer.concat([BOMS[encoding], ...parts]);
}

/** The ending that most lines have. */
export function endingOf(text: string): '\n' | '\r\n' {
  if (!text.includes('\r\n')) return '\n';
  return 2 * (text.split('\r\n').length - 1) >= text.split('\n').length ? '\r\n' : '\n';
}

export function withEnding(text: string, ending: string): string {
  return ending === '\n' ? text.replaceAll('\r\n', '\n') : text.replace(/\r?\n/g, ending);
}

const shown = (text: string): string => withEnding(text, '\n').toWellFormed();

/** What a model sees: no BOM, LF endings, and U+FFFD for a byte that is not UTF-8. Null for a binary file. */
export function textOf(bytes: Buffer): string | null {
  const file = decode(bytes);
  return file && shown(file.text);
}

/**
 * Replaces a whole file's text. Its encoding, BOM and final newline (or lack of one) stay, untouched lines
 * keep their bytes, and new lines take the file's ending. A new, empty or binary file is written as given.
 */
export function withText(bytes: Buffer | null, text: string): Buffer {
  checkWhole(text);
  const file = bytes && decode(bytes);
  if (!file?.text) return encode({ encoding: file?.encoding ?? 'utf8', text });
  let wanted = file.encoding === 'utf8' ? text : text.replace(/^\ufeff/, '');
  if (!file.text.endsWith('\n')) wanted = wanted.replace(/\r?\n$/, '');
  else if (wanted && !wanted.endsWith('\n')) wanted += '\n';
  return encodeEdited(file, rewrite(file.text, wanted, endingOf(file.text)));
}

/** Edits may come in any order and must not overlap. */
export function withEdits(bytes: Buffer, edits: readonly TextEdit[]): Buffer {
  const file = decode(bytes);
  if (!file) throw new PlntError('invalid', 'The file is binary.', 'Change it with a command.');
  const ending = endingOf(file.text);
  let [exact, seen] = [0, 0];
  const takeUpTo = (offset: number): string => {
    const start = exact;
    for (; seen < offset; seen++) exact += file.text.startsWith('\r\n', exact) ? 2 : 1;
    return file.text.slice(start, exact);
  };
  let text = '';
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    checkWhole(edit.text);
    text += takeUpTo(edit.start);
    text += rewrite(takeUpTo(edit.end), edit.text, ending);
  }
  return encodeEdited(file, text + file.text.slice(exact));
}

/** The bytes of text that the user typed over the file `saved`. Lines that they left alone keep theirs. */
export function withTyped(saved: Buffer | null, text: string): Buffer {
  const file = saved && decode(saved);
  if (!file) return Buffer.from(text);
  const ending = endingOf(file.text.includes('\n') ? file.text : text);
  return encode({ ...file, text: rewrite(file.text, text.toWellFormed(), ending) });
}

/** The bytes of a merge of two texts that the user typed in an editor. A line from either side keeps its own. */
export function withMerged(mine: Buffer | undefined, theirs: Buffer | undefined, typed: string): Buffer {
  const sides = [theirs, mine].flatMap((bytes) => (bytes && decode(bytes)) ?? []);
  const { encoding, text: saved } = sides.at(-1) ?? { encoding: 'utf8', text: '' };
  const ending = endingOf(saved.includes('\n') ? saved : typed);
  const text = sides.reduce(
    (merged, side) => rewrite(side.text, merged, ending, EDITOR),
    typed.toWellFormed(),
  );
  if (!text.isWellFormed() && saved.isWellFormed() && (encoding !== 'utf8' || BEYOND_ASCII.test(saved))) {
    throw new PlntError(
      'invalid',
      "Your file is now Unicode, and the agents' lines have bytes of another encoding, shown as \ufffd.",
      'Type the right characters in their place.',
    );
  }
  return encodeEdited({ encoding, text: sides.map((side) => side.text).join('') }, text);
}

/** The text of `bytes` for an editor buffer that now holds `like`. Null for a binary file. */
export function bufferText(bytes: Buffer, like: string): string | null {
  const text = textOf(bytes);
  return text && withEnding(text, endingOf(like));
}

/** `wanted`, spelled with the exact characters of `old` wherever the two read the same. */
function rewrite(old: string, wanted: string, ending: string, { split, end } = MODEL): string {
  const [oldLines, lines] = [split(old), split(wanted)];
  const key = (line: string): string => line.replace(end, '\n').toWellFormed();
  const parts: string[] = [];
  let at = 0;
  for (const { start, end, from, to } of diffLines(oldLines.map(key), lines.map(key))) {
    const added = joinLines(lines.slice(from, to).map((line) => withEnding(line, ending)));
    parts.push(oldLines.slice(at, start).join(''), keepStrays(oldLines.slice(start, end).join(''), added));
    at = end;
  }
  return joinLines([...parts, oldLines.slice(at).join('')].filter(Boolean));
}

/** An empty line after a lone carriage return ends in CRLF, or the two would read as one line's end. */
function joinLines(parts: string[]): string {
  return parts
    .map((part, index) => (part.startsWith('\n') && parts[index - 1]?.endsWith('\r') ? `\r${part}` : part))
    .join('');
}

/** Puts back the stray bytes in the start and the end that a changed stretch shares with the old one. */
function keepStrays(old: string, text: string): string {
  if (old.isWellFormed()) return text;
  const read = old.toWellFormed();
  const most = Math.min(old.length, text.length);
  let [head, tail] = [0, 0];
  while (head < most && read[head] === text[head]) head++;
  while (head + tail < most && read.at(-1 - tail) === text.at(-1 - tail)) tail++;
  return old.slice(0, head) + text.slice(head, text.length - tail) + old.slice(old.length - tail);
}

function checkWhole(text: string): void {
  if (text.isWellFormed()) return;
  throw new PlntError('invalid', 'The text holds half of a surrogate pair.', 'Write the whole character.');
}

function encodeEdited(file: ExactText, text: string): Buffer {
  if (file.text.isWellFormed()) checkWhole(text);
  else {
    if (text.split('\ufffd').length > file.text.split('\ufffd').length) {
      throw new PlntError(
        'invalid',
        'The file has bytes that are not UTF-8, shown as \ufffd, and this edit would overwrite one.',
        'Edit the text on either side of that character, and leave the character out of the edit.',
      );
    }
    if (!text.isWellFormed() && BEYOND_ASCII.test(text) && !BEYOND_ASCII.test(file.text)) {
      throw new PlntError(
        'invalid',
        'The file is not UTF-8, so characters beyond ASCII would be written in a second encoding.',
        'Use ASCII or escape sequences in this file.',
      );
    }
  }
  return encode({ ...file, text });
}
