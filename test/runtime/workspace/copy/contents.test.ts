import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import * as fc from 'fast-check';
import { put, scratch } from '../../../support/scratch.ts';
import { closeCopies, commitAll, git, message, needsPosix, tenant } from './setup.ts';

const marked = (...files) => Object.fromEntries(files.map((file) => [file, 'mark\n']));

/** Listing, search and the copy on disk must all show exactly these files, ignore files apart. */
async function assertShows(run, files) {
  const plain = (names) => names.filter((name) => !/\/$|\.git(ignore|modules)$/.test(name)).sort();
  assert.deepEqual(plain(await run.list()), plain(files));
  assert.deepEqual(plain((await run.search('^mark')).map((hit) => hit.replace(/:mark$/, ''))), plain(files));
  assert.deepEqual(plain(await run.files()), plain(files));
  for (const file of files) assert.equal(await run.read(file), 'mark\n', file);
}

describe('what the private copy holds', () => {
  needsPosix();
  afterEach(closeCopies);

  const indexes = {
    'version 2': [],
    'version 4': ['update-index', '--index-version', '4'],
    split: ['update-index', '--split-index'],
  };
  for (const [kind, args] of Object.entries(indexes)) {
    it(`has files that are tracked but ignored, with an index that is ${kind}`, async () => {
      const tracked = ['a.txt', 'dist/kept.js', 'dist/kept2.js', 'é [1].log'];
      const root = commitAll(scratch({ '.gitignore': 'dist/\n*.log\n', ...marked(...tracked) }));
      if (args.length) git(root, ...args);
      put(root, marked('dist/built.js', 'dist/deep/built.js', 'b [2].log', 'untracked.txt'));
      await assertShows(await message(root), [...tracked, 'untracked.txt']);
    });
  }

  it('gives a nested repository and a submodule their own rules', async () => {
    const library = commitAll(scratch({ '.gitignore': '*.tmp\n', ...marked('lib.txt') }));
    const root = commitAll(scratch({ '.gitignore': '*.log\n' }));
    git(root, 'submodule', '-q', 'add', library, 'sub');
    put(root, marked('nested/a.txt'));
    commitAll(path.join(root, 'nested'));
    put(root, marked('top.log', 'nested/in.log', 'sub/dirty.txt', 'sub/x.tmp'));
    await assertShows(await message(root), ['nested/a.txt', 'nested/in.log', 'sub/dirty.txt', 'sub/lib.txt']);
  });

  it("honours the rules above a subfolder, info/exclude and the user's own, with CRLF or a BOM", async () => {
    const repository = commitAll(
      scratch({ '.gitignore': '\ufeff/pkg/app/out\r\n*.log\r\n', 'pkg/.gitignore': 'app/*.bak\n' }),
    );
    put(repository, { '.git/info/exclude': 'mine.txt\n' });
    const root = path.join(repository, 'pkg/app');
    put(root, marked('a.txt', 'out/a', 'a.log', 'a.bak', 'mine.txt', 'a.swp'));
    const { env, message } = tenant();
    put(env.HOME, { '.gitconfig': '[core]\n\texcludesFile = "~/ignore me" # why\n', 'ignore me': '*.swp\n' });
    await assertShows(await message(root), ['a.txt']);
  });

  it('shows a folder that a repository above it ignores altogether', async () => {
    const home = commitAll(scratch({ '.gitignore': '*\n' }));
    put(home, marked('project/a.txt'));
    const run = await message(path.join(home, 'project'));
    await assertShows(run, ['a.txt']);
    assert.deepEqual((await run.sh('true')).place.readable, []);
  });

  it('ignores what git ignores', async () => {
    const name = fc.constantFrom('a', 'b', 'c.x', 'D');
    const file = fc
      .array(name, { maxLength: 3 })
      .chain((folders) => fc.constantFrom('f', 'g.x').map((last) => [...folders, last].join('/')));
    const piece = fc.constantFrom('a', 'b', 'd', 'f', '*', '*.x', '**', '[ab]', 'g?x', '\\f', 'c*');
    const pattern = fc
      .tuple(
        fc.constantFrom('', '', '!'),
        fc.constantFrom('', '/'),
        fc.array(piece, { minLength: 1, maxLength: 2 }),
        fc.constantFrom('', '/'),
      )
      .map(([not, anchor, pieces, end]) => not + anchor + pieces.join('/') + end);
    const rules = fc.array(pattern, { maxLength: 4 }).map((lines) => lines.join('\n'));
    const root = scratch();
    git(root, 'init', '-q');
    const { message } = tenant();
    await fc.assert(
      fc.asyncProperty(
        fc.array(file, { minLength: 12, maxLength: 20 }),
        rules,
        rules,
        async (files, outer, inner) => {
          for (const name of fs.readdirSync(root))
            if (name !== '.git') fs.rmSync(path.join(root, name), { recursive: true });
          put(root, { ...marked(...files), '.gitignore': outer, 'a/.gitignore': inner });
          const listed = (await (await message(root)).list()).filter((entry) => !entry.endsWith('/'));
          assert.deepEqual(
            listed,
            git(root, 'ls-files', '-o', '--exclude-standard').split('\n').filter(Boolean).sort(),
          );
        },
      ),
      { seed: 1, numRuns: Number(process.env.RUNS ?? 100) },
    );
  });

  it('leaves out secrets, tracked or not, and ignored files, and says how to include them', async () => {
    const secrets = [
      '.env',
      '.ENV.local',
      'api/prod.env',
      'certs/server.key',
      'a.pem',
      'id_ed25519',
      '.netrc',
    ];
    const harmless = [
      '.env.example',
      '.env.local.sample',
      'env.ts',
      'id_ed25519.pub',
      'keys.ts',
      '.environment/a',
    ];
    const root = commitAll(scratch({ '.gitignore': 'data/\n', ...marked(...secrets, ...harmless) }));
    put(root, marked('data/big.csv'));
    const run = await message(root);
    await assertShows(run, harmless);
    const refusal = {
      code: 'forbidden',
      message: /was left out/,
      hint: /plnt.workspace.include.*PLNT_WORKSPACE_INCLUDE/,
    };
    for (const file of [...secrets, 'data/big.csv']) {
      await assert.rejects(run.read(file), refusal);
      await assert.rejects(run.search('mark', file), refusal);
      await assert.rejects(run.write(file, 'x'), refusal);
    }
    await assert.rejects(run.list('data'), refusal);
    await assert.rejects(run.search('mark', 'data'), refusal);
    assert.deepEqual(run.ready().left_out.at(-1), { path: 'data', reason: 'ignored' });
  });

  it('tells a command of the .env that it lacks, and never shows one in a diff', async () => {
    const run = await message(
      scratch({ '.env': 'KEY=dummy\n', '.env.example': 'KEY=\n', '.gitignore': '.env.local\n' }),
    );
    const { code, place } = await run.sh('cat .env');
    assert.deepEqual([code, place.secretsLeftOut], [1, ['.env']]);
    const { changed } = await run.sh('cp .env.example .env; cp .env .env.local; echo k > fixture.key');
    assert.deepEqual(changed, ['created fixture.key']);
  });

  it('lets in what the user includes, and nothing beside it', async () => {
    const included = ['.env', 'api/.env', 'gen/a/b.ts', 'build/lib/x.so'];
    const root = scratch({
      '.gitignore': 'gen\nbuild\n.env\n',
      ...marked(...included, '.env.prod', 'build/lib/x.o', 'build/y.so'),
    });
    await assertShows(await message(root, { include: ['.env', './gen/**', 'build/lib/*.so'] }), included);
  });

  it('uncovers nothing when an agent edits .gitignore', async () => {
    const root = scratch({ '.gitignore': 'private.txt\n', ...marked('private.txt') });
    const { message } = tenant();
    const first = await message(root);
    await first.write('.gitignore', '');
    await first.close();
    const run = await message(root);
    await assertShows(run, []);
    await assert.rejects(run.read('private.txt'), /left out/);
    assert.deepEqual((await run.sh('echo x > private.txt')).changed, []);
  });

  it('makes a change of a new file that a file tool writes at an ignored path', async () => {
    const root = scratch({ '.gitignore': 'dist\n', ...marked('dist/old.js') });
    const run = await message(root);
    for (const file of ['dist/new.js', '.env']) assert.equal((await run.write(file, 'mark\n')).op, 'created');
    await assertShows(run, ['.env', 'dist/new.js']);
    assert.deepEqual(await run.search('mark', 'dist'), ['dist/new.js:mark']);
    assert.deepEqual((await run.sh('echo x >> dist/new.js; echo x > dist/old.js')).changed, [
      'modified dist/new.js',
    ]);
  });

  it('keeps PLNT_HOME out when it lies inside the folder, whatever is included', async () => {
    const root = scratch(marked('a.txt', 'state/secrets.json'));
    const run = await tenant(path.join(root, 'state')).message(root, { include: ['*'] });
    await assertShows(run, ['a.txt']);
    await assert.rejects(run.read('state/secrets.json'), /plnt's own data/);
    await assert.rejects(run.write('state/new.json', ''), /plnt's own data/);
  });

  it('leaves out and lists a 5 GB sparse file, a pipe and a link that leaves', async () => {
    const root = scratch({ 'huge.img': '', ...marked('a.txt') });
    fs.truncateSync(path.join(root, 'huge.img'), 5 * 2 ** 30);
    execFileSync('mkfifo', [path.join(root, 'pipe')]);
    fs.symlinkSync(scratch(), path.join(root, 'out'));
    const run = await message(root);
    await assert.rejects(run.read('huge.img'), /larger than 256 MB/);
    for (const use of [() => run.read('pipe'), () => run.search('x', 'pipe')])
      await assert.rejects(use, /not a regular file/);
    assert.deepEqual(await run.search('mark'), ['a.txt:mark']);
    assert.deepEqual(await run.files(), ['a.txt']);
    assert.deepEqual(run.ready().left_out, [
      { path: 'huge.img', reason: 'larger than 256 MB' },
      { path: 'out', reason: 'a link that leaves the folder' },
      { path: 'pipe', reason: 'not a regular file' },
    ]);
  });

  it('skips the output of tracked projects in a folder too large to walk, and hides what it passes', async () => {
    const many = Array.from({ length: 4100 }, (_, n) => [`f${n}`, '']);
    const shown = ['apps/web/ui/index.js', 'deep/er/dist/tracked.js', 'deep/er/plain.js'];
    const ignoreFile = { '.gitignore': 'dist/\n' };
    const root = commitAll(scratch({ ...ignoreFile, ...marked(...shown), 'apps/web/ui/package.json': '{}' }));
    put(root, Object.fromEntries(many));
    put(root, marked('apps/web/ui/dist/a.js', 'apps/web/ui/node_modules/x/a.js'));
    put(root, marked('deep/er/.env', 'deep/er/dist/a.js', 'deep/er/dist/two\nlines.js'));
    const run = await message(root);
    assert.deepEqual(
      await run.search('mark'),
      shown.map((file) => `${file}:mark`),
    );
    const skipped = async (at) => {
      const [{ flags }] = await run.copy.searchScopes(at);
      return fs.readFileSync(flags.at(-1).replace('--ignore-file=', ''), 'utf8').split('\n').sort();
    };
    assert.deepEqual(await skipped('.'), ['/.git', '/apps/web/ui/dist', '/apps/web/ui/node_modules']);
    assert.deepEqual(await skipped('deep'), ['/deep/er/.env', '/deep/er/dist/a.js']);
  });

  it('never tells an agent of a write that the change set drops as part of .git', async () => {
    const run = await message(scratch());
    const names = ['.git\\config', 'sub\\.git', '.g\u00adit/config'];
    for (const name of names) await assert.rejects(run.write(name, 'x'), /git's own data/);
    assert.deepEqual((await run.sh(`touch '${names[0]}' '${names[1]}'`)).changed, []);
  });

  it('refuses a folder over the size limit before it copies anything, and file tools still work', async () => {
    const { message, workDir } = tenant();
    const run = await message(scratch({ 'a.txt': 'a', 'b.bin': Buffer.alloc(2 ** 21) }), { maxMb: 1 });
    await assert.rejects(run.sh('true'), { code: 'limit', hint: /PLNT_WORKSPACE_MAX_MB/ });
    assert.deepEqual(fs.readdirSync(path.join(workDir, 's1')), []);
    assert.equal(await run.read('a.txt'), 'a');
  });
});
