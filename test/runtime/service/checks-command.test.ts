import assert from 'node:assert/strict';
import { detectTestCommand } from '../../../src/runtime/service/checks-command.ts';
import { scratch } from '../../support/scratch.ts';
import { closeCopies, message, needsPosix } from '../workspace/copy/setup.ts';

const npm = (fields = {}) => ({ 'package.json': JSON.stringify({ scripts: { test: 'mocha' }, ...fields }) });
const CASE = 'import unittest\nclass A(unittest.TestCase):\n    def test_a(self): pass\n';

describe("a project's test command", () => {
  needsPosix();
  afterEach(closeCopies);

  for (const [files, command] of [
    [npm(), 'npm test'],
    [{ 'package.json': `\ufeff${npm()['package.json']}\r\n`, 'yarn.lock': '' }, 'yarn test'],
    [{ ...npm(), 'pnpm-lock.yaml': '', '.gitignore': 'pnpm-lock.yaml' }, 'pnpm test'],
    [{ ...npm({ packageManager: 'bun@1.2.0' }), 'yarn.lock': '' }, 'bun run test'],
    [{ 'package.json': '{ broken' }, 'npm test'],
    [
      { ...npm({ scripts: { test: 'echo "Error: no test specified" && exit 1' } }), 'go.mod': '' },
      'go test ./...',
    ],
    [{ 'Cargo.toml': '', 'scripts/test_x.py': CASE }, 'cargo test'],
    [{ 'pyproject.toml': '[tool.pytest.ini_options]', 'test_a.py': CASE }, 'python3 -m pytest'],
    [{ 'tests/test_a.py': 'def test_a(): pass' }, 'python3 -m pytest'],
    [{ 'tests/test_a.py': `${CASE}def test_b(): pass` }, 'python3 -m pytest'],
    [{ 'tests/test_a.py': CASE, 'more/test_b.py': CASE }, 'python3 -m pytest'],
    [{ 'tests/test_a.py': CASE, 'tests/__init__.py': '' }, 'python3 -m unittest'],
    [{ 'tests/test_a.py': CASE }, 'python3 -m unittest discover -s tests'],
    [{ 'manage.py': '' }, 'python3 manage.py test'],
    [{ gradlew: '', 'build.gradle': '' }, './gradlew test'],
    [{ Makefile: 'test := 1\r\ncheck: all\r\n' }, 'make check'],
    [{ Makefile: 'all:\n', 'sub/go.mod': '' }, undefined],
  ]) {
    it(`is ${command ?? 'unknown'} with ${Object.keys(files).join(', ')}`, async () => {
      assert.equal(await detectTestCommand((await message(scratch(files))).copy), command);
    });
  }
});
