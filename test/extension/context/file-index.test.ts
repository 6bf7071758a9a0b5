import assert from 'node:assert/strict';
import { rgPath } from '@vscode/ripgrep';
import { createFileIndex } from '../../../src/extension/context/file-index.ts';
import { put, scratch, until } from '../../support/scratch.ts';

const listed = async (index, path, named = false) =>
  (await index.entries({ name: 'Shop', path }, named)).map(({ kind, lower }) => `${kind} ${lower}`).sort();

describe('the list of files to mention', () => {
  it('has files and their folders, hidden ones too, and nothing that is ignored', async () => {
    const folder = scratch({
      '.gitignore': 'out/\n',
      'out/a.js': '',
      'node_modules/x/i.js': '',
      'env/pyvenv.cfg': '',
      'env/lib/x.py': '',
      '.git/HEAD': '',
      'a/b/ü c.ts': '',
    });
    assert.deepEqual(
      await listed(
        createFileIndex(() => rgPath),
        folder,
      ),
      ['file .gitignore', 'file a/b/ü c.ts', 'folder a', 'folder a/b'],
    );
  });

  it("finds things by their folder's name when asked to, and sees a new file", async () => {
    const [index, folder] = [createFileIndex(() => rgPath), scratch()];
    assert.deepEqual(await listed(index, folder, true), ['folder shop']);
    put(folder, { 'new.ts': '' });
    index.expire();
    await until(async () => (await listed(index, folder, true)).includes('file shop/new.ts'));
  });

  it('fails when ripgrep is missing, and tries again', async () => {
    const programs = [`${scratch()}/rg`, rgPath];
    const [index, folder] = [createFileIndex(() => programs.shift()), scratch({ a: '' })];
    await assert.rejects(listed(index, folder), { code: 'ENOENT' });
    assert.deepEqual(await listed(index, folder), ['file a']);
  });
});
