import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { gitDiff } from '../../../src/extension/context/git-diff.ts';
import { put, scratch } from '../../support/scratch.ts';

const env = { PATH: process.env.PATH, HOME: scratch() };

function repository(files) {
  const folder = scratch(files);
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=t', '-c', 'user.email=t@localhost', ...args], { cwd: folder, env });
  git('init', '-q');
  git('add', '-A');
  return { folder, git, commit: () => git('commit', '-qm', 'Start') };
}

describe('the git diff that a message can mention', () => {
  it('gives each file an excerpt under its own path, staged or not, and names new files', async () => {
    const names = ['a b.txt', 'keys/"odd".pem', 'keys/.env', 'ü.txt'];
    const { folder, git, commit } = repository({
      ...Object.fromEntries(names.map((name) => [name, 'old\n'])),
      same: 's\n',
    });
    commit();
    put(folder, {
      ...Object.fromEntries(names.map((name) => [name, 'x\rdiff --git y y\nnew\n'])),
      same: 's\n',
      fresh: 'f\n',
      'env/a': '',
      'env/b': '',
    });
    git('add', 'ü.txt');
    const excerpts = await gitDiff(folder, env);
    assert.deepEqual(
      excerpts.map((excerpt) => excerpt.path),
      ['a b.txt', 'keys/_odd_.pem', 'keys/.env', 'ü.txt', undefined],
    );
    for (const { text } of excerpts.slice(0, -1)) assert.match(text, /-old\n[^]*\+new\n$/);
    assert.match(excerpts.at(-1).text, /:\nenv\/\nfresh\n$/);
  });

  it('stays inside a subfolder of the repository', async () => {
    const { folder, commit } = repository({ 'app/a': '1\n', outside: '1\n' });
    commit();
    put(folder, { 'app/a': '2\n', outside: '2\n' });
    assert.deepEqual(
      (await gitDiff(path.join(folder, 'app'), env)).map((excerpt) => excerpt.path),
      ['a'],
    );
  });

  it("runs no program that the repository's config names, and leaves its index alone", async () => {
    const { folder, git, commit } = repository({ a: '1\n', '.gitattributes': '* filter=x diff=x\n' });
    commit();
    const marker = path.join(scratch(), 'ran');
    for (const key of [
      'core.fsmonitor',
      'diff.external',
      'diff.x.textconv',
      'filter.x.clean',
      'filter.x.process',
    ])
      git('config', key, `touch '${marker}' #`);
    git('config', 'filter.x.required', 'true');
    put(folder, { a: '2\n' });
    const index = fs.readFileSync(path.join(folder, '.git/index'));
    assert.match((await gitDiff(folder, env))[0].text, /-1\n\+2/);
    assert.ok(!fs.existsSync(marker));
    assert.deepEqual(fs.readFileSync(path.join(folder, '.git/index')), index);
  });

  it('copes with no commit and no change, and says when there is no repository or no git', async () => {
    const { folder, commit } = repository({ a: '1\n' });
    assert.match((await gitDiff(folder, env))[0].text, /New files.*\na\n/);
    commit();
    assert.deepEqual(await gitDiff(folder, env), [{ text: 'There are no uncommitted changes.' }]);
    await assert.rejects(gitDiff(scratch(), env), /not a git repository/);
    await assert.rejects(gitDiff(folder, { PATH: scratch() }), /git is not on PATH/);
  });
});
