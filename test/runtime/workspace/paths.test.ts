import assert from 'node:assert/strict';
import path from 'node:path';
import * as fc from 'fast-check';
import { isGitName, parsePath, relativeTo } from '../../../src/runtime/workspace/paths.ts';

const onWindows = (given, root = 'D:\\p') => parsePath(given, [root], 'win32');
const onLinux = (given) => parsePath(given, ['/home/u/p', '/copy'], 'linux');

describe('path rules', () => {
  it('takes a drive letter in either case, and not a sibling with the same beginning', () => {
    assert.equal(onWindows('d:\\p\\a.ts'), 'a.ts');
    assert.throws(() => onWindows('D:\\p2\\a.ts'), /outside the workspace/);
  });

  it('reads every Windows spelling of a path inside', () => {
    for (const given of [
      'src\\A.ts',
      '.\\src/A.ts',
      'D:/P/src/A.ts',
      '\\p\\src\\A.ts',
      '\\\\?\\D:\\p\\src\\A.ts',
    ]) {
      assert.equal(onWindows(given), 'src/A.ts', given);
    }
    assert.equal(onWindows('\\\\?\\UNC\\host\\share\\p\\a', '\\\\HOST\\share\\p'), 'a');
    assert.equal(onWindows('D:\\a', 'D:\\'), 'a');
  });

  it('refuses every Windows way out', () => {
    const ways = [
      '..\\a',
      'a\\..\\..\\b',
      'C:\\p\\a',
      'C:a',
      'D:a',
      '\\a',
      '\\\\host\\share\\p\\a',
      '\\\\.\\pipe\\a',
      '~\\a',
    ];
    for (const given of ways) assert.throws(() => onWindows(given), /outside the workspace/, given);
  });

  it('refuses names that Windows reads as something else', () => {
    const names = [
      'NUL',
      'a/con.txt',
      'COM1',
      'lpt².c',
      'aux .js',
      'CONIN$',
      '.env.',
      '.env ',
      '.env::$DATA',
      'ab:s',
      'ENV~1',
      'SECRET~1.PEM',
      'a?',
      'a\tb',
    ];
    for (const given of names) assert.throws(() => onWindows(given), /cannot be a file's name/, given);
    for (const given of ['console.ts', 'null', 'com10', 'notes~', 'a-long-name~1.txt'])
      assert.equal(onWindows(given), given);
  });

  it('knows .git under every name, on every platform', () => {
    for (const name of ['.git', '.GIT', '.git.', '.git ', 'GIT~1', '.git::$INDEX_ALLOCATION', '.g\u200cit']) {
      for (const parse of [onWindows, onLinux])
        assert.throws(() => parse(`a/${name}/config`), /git's own data/, name);
    }
    assert.deepEqual(['.gitignore', '.github', 'git', 'a.git'].filter(isGitName), []);
  });

  it('keeps case, backslashes and device names elsewhere', () => {
    for (const given of ['a\\b', 'nul', 'a:b', '..a', '~a']) assert.equal(onLinux(given), given);
    assert.equal(relativeTo('/home/u/p', '/home/u/P/a', 'linux'), null);
  });

  it("takes an absolute path in the user's folder or in the copy for the same file", () => {
    for (const given of ['/home/u/p/a/b', '/copy/a/b', './a//b/', 'a/c/../b'])
      assert.equal(onLinux(given), 'a/b');
    for (const given of ['.', '', '/home/u/p/']) assert.equal(onLinux(given), '');
    for (const given of ['/home/u/p2/a', '..', '/home/u/p/../q', '~/a'])
      assert.throws(() => onLinux(given), /outside/);
    assert.throws(() => onLinux('a\0b'), /NUL/);
    assert.throws(() => onLinux('a'.repeat(256)), /too long/);
  });

  it('never lets a path that it accepts resolve outside the root', () => {
    const pieces = fc.constantFrom('..', '.', '/', '\\', 'a', 'p', 'D:', 'c:', '?', ' ', '/home/u/p');
    const accepted = (parse, given) => {
      try {
        return parse(given);
      } catch (error) {
        assert.ok(error.hint, error.stack);
        return '';
      }
    };
    fc.assert(
      fc.property(fc.array(pieces, { maxLength: 8 }), (parts) => {
        const given = parts.join('');
        assert.match(path.win32.resolve('D:\\p', accepted(onWindows, given)), /^D:\\p(\\|$)/);
        assert.match(path.posix.resolve('/home/u/p', accepted(onLinux, given)), /^\/home\/u\/p(\/|$)/);
      }),
      { seed: 1, numRuns: 3000 },
    );
  });
});
