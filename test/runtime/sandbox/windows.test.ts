import assert from 'node:assert/strict';
import { win32 } from 'node:path';
import { allowedVariables } from '../../../src/runtime/sandbox/environment.ts';
import { intoCopy } from '../../../src/runtime/sandbox/paths.ts';
import {
  findProgram,
  invocationOf,
  quoteForBatch,
  startWindows,
  treeKill,
} from '../../../src/runtime/sandbox/windows.ts';

describe('the rules for commands on Windows', () => {
  const files = [
    ...[
      'C:\\Program Files\\nodejs\\npm',
      'C:\\Program Files\\nodejs\\npm.cmd',
      'C:\\Program Files\\nodejs\\node.exe',
    ],
    ...['C:\\tools\\node.cmd', 'C:\\tools\\python3.12.exe', 'C:\\tools\\both.cmd', 'C:\\tools\\both.exe'],
    ...['C:\\tools\\script.js', 'D:\\copy\\npm.exe', 'D:\\copy\\gradlew.bat'],
  ];
  const env = { PATH: '.;;"C:\\Program Files\\nodejs";C:\\tools\\', PATHEXT: '.COM;.EXE;.BAT;.CMD;.JS' };
  const find = (name) => findProgram(name, { cwd: 'D:\\copy', env }, (file) => files.includes(file));

  it('finds a program by the order of PATH, then of PATHEXT', () => {
    assert.equal(find('node'), 'C:\\Program Files\\nodejs\\node.exe');
    assert.equal(find('both'), 'C:\\tools\\both.exe');
    assert.equal(find('both.cmd'), 'C:\\tools\\both.cmd');
    assert.equal(find('python3.12'), 'C:\\tools\\python3.12.exe');
    assert.equal(find('script'), undefined);
  });

  it('takes a program from the working folder only when it is named as a path', () => {
    assert.equal(find('npm'), 'C:\\Program Files\\nodejs\\npm.cmd');
    assert.equal(find('gradlew'), undefined);
    assert.equal(find('./gradlew'), 'D:\\copy\\gradlew.bat');
  });

  it('passes over a folder on PATH that cannot be looked into', async () => {
    const launch = { argv: ['npm'], cwd: 'D:\\copy', env: { PATH: `C:\\${'x'.repeat(300)}` } };
    await assert.rejects(startWindows(launch, false), /no program named npm/);
  });

  it('starts an .exe directly, and a .cmd through the system’s cmd.exe', () => {
    assert.deepEqual(invocationOf('C:\\a.exe', ['x & y'], {}), {
      file: 'C:\\a.exe',
      args: ['x & y'],
      verbatim: false,
    });
    assert.deepEqual(
      invocationOf('C:\\Program Files\\npm.CMD', ['run', 'x & y'], { SYSTEMROOT: 'E:\\Win' }),
      {
        file: 'E:\\Win\\System32\\cmd.exe',
        args: ['/d', '/e:on', '/v:off', '/s', '/c', '""C:\\Program Files\\npm.CMD" run "x & y""'],
        verbatim: true,
      },
    );
  });

  it('quotes whatever cmd.exe would act on', () => {
    const quoted = {
      'src\\a.ts': 'src\\a.ts',
      '': '""',
      'src\\': '"src\\\\"',
      '--name=a,b': '"--name=a,b"',
      '" & calc & "': '""" & calc & """',
      '%PATH%': '"%%cd:~,%PATH%%cd:~,%"',
      'a^b!c': '"a^b!c"',
      'my dir\\': '"my dir\\\\"',
      'a\\"b': '"a\\\\""b"',
    };
    for (const [arg, expected] of Object.entries(quoted)) assert.equal(quoteForBatch(arg), expected);
    assert.throws(() => quoteForBatch('a\nb'), /line break/);
  });

  it('ends the whole tree with the system’s taskkill', () => {
    const { file, args } = treeKill(42, {});
    assert.deepEqual([file, ...args], ['C:\\Windows\\System32\\taskkill.exe', '/pid', '42', '/t', '/f']);
  });

  it('reads variables in any letter case', () => {
    assert.deepEqual(allowedVariables({ Path: 'C:\\a', SystemRoot: 'C:\\W', Api_Key: 'k' }, true, 'win32'), {
      PATH: 'C:\\a',
      SYSTEMROOT: 'C:\\W',
    });
  });

  it('moves a path into the copy whatever its case, and leaves a sibling folder alone', () => {
    const move = (file) => intoCopy(file, { folder: 'D:\\p', dir: 'C:\\copy' }, win32);
    assert.equal(move('d:/P/src/a.ts'), 'C:\\copy\\src\\a.ts');
    for (const other of ['D:\\p2\\a.ts', 'E:\\p\\a.ts', 'src\\a.ts']) assert.equal(move(other), other);
  });
});
