import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import {
  decode,
  encode,
  textOf,
  withEdits,
  withText,
  withTyped,
} from '../../../src/runtime/workspace/text.ts';

const raw = (text) => Buffer.from(text, 'latin1');
const replace = (bytes, old, text) => {
  const start = textOf(bytes).indexOf(old);
  assert.notEqual(start, -1);
  return withEdits(bytes, [{ start, end: start + old.length, text }]);
};
const SAVED_AS = {
  'UTF-8': (text) => Buffer.from(text),
  'UTF-8 with a BOM': (text) => Buffer.from(`\ufeff${text}`),
  CRLF: (text) => Buffer.from(text.replaceAll('\n', '\r\n')),
  'UTF-16LE with CRLF': (text) => Buffer.from(`\ufeff${text.replaceAll('\n', '\r\n')}`, 'utf16le'),
  'UTF-16BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

describe('text', () => {
  for (const [name, save] of Object.entries(SAVED_AS)) {
    it(`reads and edits a file saved as ${name} like any other`, () => {
      const bytes = save('één\n😀\nthree\n');
      assert.equal(textOf(bytes), 'één\n😀\nthree\n');
      assert.deepEqual(replace(bytes, '😀\n', '😀\nnew\n'), save('één\n😀\nnew\nthree\n'));
      assert.deepEqual(withText(bytes, 'zero\r\néén\nthree'), save('zero\néén\nthree\n'));
    });
  }

  it('keeps the endings of untouched lines in a mixed file', () => {
    const bytes = raw('a\r\nb\nc\r\nd\r\n');
    assert.deepEqual(withText(bytes, 'a\nb\nx\nc\nd\n'), raw('a\r\nb\nx\r\nc\r\nd\r\n'));
    assert.deepEqual(replace(bytes, 'a\nb\nc', 'A\nb\nC'), raw('A\r\nb\nC\r\nd\r\n'));
  });

  it('keeps the lack of a final newline, and writes a new file as given', () => {
    assert.deepEqual(withText(raw('a\nb'), 'a\nb\nc\n'), raw('a\nb\nc'));
    assert.deepEqual(withText(raw('a\n'), ''), raw(''));
    assert.deepEqual(withText(null, 'a\r\nb\nc'), raw('a\r\nb\nc'));
  });

  it('takes several edits in any order', () => {
    const edits = [
      { start: 4, end: 5, text: 'C' },
      { start: 0, end: 1, text: 'A' },
    ];
    assert.deepEqual(withEdits(raw('a\r\nb\r\nc\r\n'), edits), raw('A\r\nb\r\nC\r\n'));
  });

  it('gives no text for a binary file, and refuses to edit it', () => {
    for (const bytes of [raw('a\0b'), raw('\xff\xfea'), raw('\xff\xfe\0\0a\0\0\0')])
      assert.equal(textOf(bytes), null);
    assert.throws(() => withEdits(raw('a\0b'), []), /binary/);
  });

  it('keeps a byte that is not UTF-8, on another line or on the edited one', () => {
    const bytes = raw('caf\xe9 = 1\nb\n');
    assert.equal(textOf(bytes), 'caf\ufffd = 1\nb\n');
    assert.deepEqual(replace(bytes, 'b', 'B'), raw('caf\xe9 = 1\nB\n'));
    assert.deepEqual(replace(bytes, 'caf\ufffd = 1', 'caf\ufffd = 2'), raw('caf\xe9 = 2\nb\n'));
    assert.deepEqual(withText(bytes, 'top\ncaf\ufffd = 1\nB\n'), raw('top\ncaf\xe9 = 1\nB\n'));
    assert.deepEqual(withTyped(bytes, 'caf\ufffd = 1\nb\nc'), raw('caf\xe9 = 1\nb\nc'));
  });

  it('refuses an edit that would write a replacement character or mix encodings', () => {
    const bytes = raw('caf\xe9 = 1\nb\n');
    assert.throws(() => replace(bytes, 'caf\ufffd = 1', 'my_caf\ufffd = 2'), /not UTF-8/);
    assert.throws(() => replace(bytes, 'b', 'ü'), /not UTF-8/);
    assert.throws(() => withText(null, 'half \ud83d'), /surrogate/);
  });

  it('gives any bytes back unchanged when the text is', () => {
    const pieces = [
      'a',
      '\n',
      '\r',
      '\r\n',
      '\xc3\xa9',
      '\xe9',
      '\xed\xb2\x80',
      '\xf0\x9f\x92\x80',
      '\xef\xbb\xbf',
      '\xff\xfe',
      '\xef\xbf\xbd',
    ];
    const files = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => raw(parts.join('')));
    const property = fc.property(files, (bytes) => {
      const text = textOf(bytes);
      fc.pre(text !== null);
      assert.deepEqual(encode(decode(bytes)), bytes);
      assert.deepEqual(withText(bytes, text), bytes);
      assert.deepEqual(withTyped(bytes, text), bytes);
      assert.deepEqual(withEdits(bytes, [{ start: 0, end: text.length, text }]), bytes);
    });
    fc.assert(property, { seed: 1, numRuns: 2000 });
  });
});
