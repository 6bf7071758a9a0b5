import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { ROOT } from '../../scripts/toolchain.mjs';
import { scratch } from '../support/scratch.ts';

const EDITOR = JSON.stringify(pathToFileURL(path.join(ROOT, 'test/support/editor.ts')));
const NEEDS_A_BROWSER = `
  import { openEditor } from ${EDITOR};
  it('passes', () => {});
  describe('a view', () => {
    before(function () { return openEditor(this); });
    it('one', () => {});
    it('two', () => {});
  });`;

function runMocha(source, env = {}) {
  const file = path.join(scratch({ 'sample.mjs': source }), 'sample.mjs');
  const { status, stdout } = spawnSync(process.execPath, ['node_modules/mocha/bin/mocha.js', file], {
    cwd: ROOT,
    env: { PATH: '', ...env },
    encoding: 'utf8',
  });
  return { status, stdout, totals: stdout.trim().split('\n').at(-1) };
}

describe('the test run', () => {
  const noBrowser = { PLNT_TEST_BROWSER: path.join(ROOT, 'no-such-browser') };

  it('counts a suite whose browser is missing as skipped, with the reason', () => {
    const { status, stdout, totals } = runMocha(NEEDS_A_BROWSER, noBrowser);
    assert.match(stdout, /Skipped 2: .*PLNT_TEST_BROWSER/);
    assert.deepEqual([status, totals], [0, '1 passed, 0 failed, 2 skipped']);
  });

  it('fails on a skip where none is allowed', () => {
    assert.notEqual(runMocha(NEEDS_A_BROWSER, { ...noBrowser, PLNT_TEST_NO_SKIPS: '1' }).status, 0);
  });

  it('fails when a test does', () => {
    const { status, totals } = runMocha(`it('fails', () => { throw new Error('no'); });`);
    assert.deepEqual([status, totals], [1, '0 passed, 1 failed, 0 skipped']);
  });
});
