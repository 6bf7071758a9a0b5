import assert from 'node:assert/strict';
import * as fc from 'fast-check';
import { parseRef, resolvePath, splitRefs } from '../../../../src/webview/run/markdown/file-refs.ts';

const refsIn = (text) =>
  splitRefs(text).flatMap((piece) => (typeof piece === 'string' ? [] : [[piece.path, piece.line]]));

describe('file references', () => {
  for (const [text, path, line] of [
    ['See app/store.py:12.', 'app/store.py', 12],
    ['(store.py:12-20)', 'store.py', 12],
    ['at src/a.ts:3:14, then', 'src/a.ts', 3],
    ['src/a.ts#L7', 'src/a.ts', 7],
    ['app/store.py:3: class Store:', 'app/store.py', 3],
    ['src/a.c:9:int main', 'src/a.c', 9],
    ['“app/[id]/page.tsx:4”', 'app/[id]/page.tsx', 4],
    ['docs/größe.md:2', 'docs/größe.md', 2],
    ['Makefile:8', 'Makefile', 8],
    ['.github/ci.yml:1', '.github/ci.yml', 1],
    ['C:\\code\\a.cs:5', 'C:\\code\\a.cs', 5],
  ]) {
    it(`finds the one in ${text}`, () => assert.deepEqual(refsIn(text), [[path, line]]));
  }

  it('takes no address, time, ratio or version for one', () => {
    const text =
      'localhost:3000 127.0.0.1:8080 example.com:443 http://db.host:5432 12:30 3.5:1 node:22 v1.2:3';
    assert.deepEqual(refsIn(text), []);
    assert.equal(parseRef('command:workbench.action.quit'), null);
    assert.equal(parseRef('//host/share/a.txt'), null);
  });

  it('never loses or adds a character', () => {
    const word = fc.constantFrom('a.py:1', 'x/y.ts', ':', '2', ' ', '\n', '(', ')', '.', '[', '😀', '#L4');
    fc.assert(
      fc.property(fc.array(word), (words) => {
        const pieces = splitRefs(words.join('')).map((piece) =>
          typeof piece === 'string' ? piece : piece.text,
        );
        assert.equal(pieces.join(''), words.join(''));
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it('completes a shortened path only when one file fits', () => {
    assert.equal(resolvePath('store.py', ['app/store.py', 'tests/test_store.py']), 'app/store.py');
    assert.equal(resolvePath('index.ts', ['a/index.ts', 'b/index.ts']), 'index.ts');
    assert.equal(resolvePath('index.ts', ['index.ts', 'b/index.ts']), 'index.ts');
  });
});
