import assert from 'node:assert/strict';
import { execFile, spawnSync } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { skip } from '../support/needs.ts';

describe('a short soak', () => {
  it('loses nothing to killed processes, a full disk and a failing model', async function () {
    if (spawnSync('unshare', ['--map-root-user', '--mount-proc', '--pid', '--fork', 'true']).status !== 0)
      skip(this, 'The soak needs Linux with user namespaces.');
    this.timeout(600_000);
    const { stdout } = await promisify(execFile)(process.execPath, [
      path.join(import.meta.dirname, 'main.ts'),
      '--runs=40',
    ]);
    const { struck, outcomes, real, pending } = JSON.parse(stdout);
    assert.ok(struck.kill && struck.fill && outcomes.ok && real && pending, stdout);
  });
});
