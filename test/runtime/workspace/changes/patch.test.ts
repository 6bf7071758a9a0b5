import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import * as fc from 'fast-check';
import { EVERY_KIND_APPLIED, everyKind, file, numbered, project, snapshot } from './fixture.ts';

function gitApply(root, input, ...flags) {
  const umask = process.umask(0o022);
  const env = { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: '1' };
  try {
    execFileSync('git', ['apply', ...flags], { cwd: root, input, env, stdio: 'pipe' });
  } finally {
    process.umask(umask);
  }
}

/** Git must make of the patch what apply makes of the changes, and be able to reverse it. */
async function assertLikeApply(p) {
  const [before, patch] = [snapshot(p.root), (await p.review()).patch()];
  gitApply(p.root, patch);
  const patched = snapshot(p.root);
  gitApply(p.root, patch, '--reverse');
  assert.deepEqual(snapshot(p.root), before);
  await p.apply();
  assert.deepEqual(patched, snapshot(p.root));
}

describe('patch', () => {
  it('carries every kind of change', async () => {
    const p = await everyKind();
    gitApply(p.root, (await p.review()).patch());
    assert.deepEqual([snapshot(p.root), await p.files()], [EVERY_KIND_APPLIED, []]);
  });

  it('carries odd names', async () => {
    const p = project();
    for (const [index, name] of ['a b', 'é😀', 'q"\\', 'tab\t', 'new\nline', ' edge ', '-x'].entries()) {
      for (const role of ['edit', 'old', 'mode', 'gone']) p.save(`${role}/${name}`, `${role} ${index}\n`);
      await p.write('a', `edit/${name}`, 'edited\n');
      await p.move('a', `old/${name}`, `new/${name}`);
      await p.write('a', `mode/${name}`, file(`mode ${index}\n`, 0o755));
      await p.write('a', `gone/${name}`, null);
      await p.write('a', name, index % 2 ? '' : `\0${index}`);
    }
    await assertLikeApply(p);
  });

  it('carries exact bytes', async () => {
    const noise = Buffer.concat(
      Array.from({ length: 40 }, (_, i) => createHash('sha256').update(`${i}`).digest()),
    );
    const pairs = [
      ['a\r\nb\r\n', 'a\r\nB\r\n'],
      ['a\nb', 'A\nb'],
      ['a\nb', 'a\nb\n'],
      ['a\n', 'a\nb'],
      ['a\n', ''],
      ['', 'a\n'],
      ['\ufeffa\n', '\ufeffb\n'],
      [Buffer.from('\xe9\na\n', 'latin1'), Buffer.from('\xe9\nb\n', 'latin1')],
      [Buffer.from('\ufeffa\n', 'utf16le'), Buffer.from('\ufeffb\n', 'utf16le')],
      ['\0', noise],
      [numbered(60), numbered(60, { 1: null, 8: 'near', 16: 'far', 60: 'line 60\nmore' })],
    ];
    const p = project(Object.fromEntries(pairs.map(([before], index) => [`f${index}`, before])));
    for (const [index, [, after]] of pairs.entries()) await p.write('a', `f${index}`, after);
    await assertLikeApply(p);
  });

  it('carries any edit among repeated lines', async () => {
    const texts = fc.array(fc.constantFrom('\n', 'x\n', 'y\n', 'z\r\n', '-- a', '\\'), {
      maxLength: 30,
      size: 'max',
    });
    const pairs = await fc.sample(fc.tuple(texts, texts), { seed: 1, numRuns: 150 });
    const p = project(Object.fromEntries(pairs.map(([before], index) => [`f${index}`, before.join('')])));
    for (const [index, [, after]] of pairs.entries()) await p.write('a', `f${index}`, after.join(''));
    await assertLikeApply(p);
  });

  it("fits the user's current text, and never replaces an edit that clashes", async () => {
    const p = project({ f: numbered(9) });
    await p.write('a', 'f', numbered(9, { 5: 'agent' }));
    p.save('f', numbered(9, { 5: 'user' }));
    const patch = (await p.review()).patch();
    assert.throws(() => gitApply(p.root, patch), /does not apply/);
    p.save('f', numbered(9, { 3: 'user' }));
    await assertLikeApply(p);
  });
});
