import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { stageExtension } from '../../scripts/vsix.ts';
import { read, scratch } from '../support/scratch.ts';

describe('the extension as it is packaged', () => {
  let dist;

  before(async () => {
    const folder = scratch();
    assert.deepEqual(await stageExtension(folder, { portable: true }), []);
    dist = path.join(folder, 'dist');
  });

  for (const platform of [
    'linux-x64',
    'linux-arm64',
    'darwin-x64',
    'darwin-arm64',
    'win32-x64',
    'win32-arm64',
  ]) {
    it(`carries SQLite and ripgrep for ${platform}`, () => {
      const rg = platform.startsWith('win32') ? 'rg.exe' : 'rg';
      for (const file of [
        `better-sqlite3/prebuilds/${platform}.node`,
        `@vscode/ripgrep-${platform}/bin/${rg}`,
      ]) {
        assert.ok(fs.statSync(path.join(dist, 'node_modules', file)).size > 1e6, file);
      }
    });
  }

  it('runs both with no other modules in reach', () => {
    const script = `
      console.log(require('better-sqlite3')(':memory:').prepare('select 6 * 7').pluck().get());
      import('@vscode/ripgrep').then(({ rgPath }) => child_process.execFileSync(rgPath, ['-V'], { stdio: 'inherit' }));`;
    assert.match(
      execFileSync(process.execPath, ['-e', script], { cwd: dist, encoding: 'utf8' }),
      /^42\s+ripgrep \d/,
    );
  });

  it('gives the licences of what is bundled', () => {
    const notices = read(dist, 'THIRD-PARTY-NOTICES.txt');
    for (const name of ['@anthropic-ai/sdk', '@vscode/codicons', 'preact', 'zod']) {
      assert.match(notices, new RegExp(`^${name} \\d.*\\n\\n[^-]`, 'm'));
    }
  });
});
