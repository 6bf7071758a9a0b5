import assert from 'node:assert/strict';
import path from 'node:path';
import { portable } from '../../../../src/runtime/tools/foreign.ts';
import { readServers } from '../../../../src/runtime/tools/mcp/config.ts';
import { toolNameOf } from '../../../../src/runtime/tools/mcp/tools.ts';
import { resolveServer } from '../../../../src/runtime/tools/mcp/variables.ts';
import { redactor } from '../../../../src/runtime/tools/redact.ts';
import { scratch } from '../../../support/scratch.ts';

function serversIn(files, own = {}) {
  const folder = scratch(files);
  return { folder, ...readServers(path.join(scratch(own), 'mcp.json'), folder) };
}
const resolve = (server, folder, secrets = {}) =>
  resolveServer(server, {
    folder,
    userHome: '/home/u',
    env: { PORT: '80' },
    secret: (name) => secrets[name],
    secretHint: () => 'Store it.',
  });

describe('mcp.json', () => {
  it('is read as people write it', () => {
    const text = `\ufeff{\r\n // Mine\r\n "inputs": [{"id": "db-name", "default": "dev"}, {"id": "api.key", "password": true},],
      "servers": { /* local */ "db": {"command": "~/bin/db", "args": ["--port", 5, "\${env:PORT}", "\${input:db-name}", "\${workspaceFolder}\${/}x",],
        "env": {"KEY": "\${input:api.key}", "DEBUG": true, "GONE": null}, "envFile": "\${workspaceFolder}/.env"},
      "off": {"command": "x", "disabled": true}, "web": {"type": "streamable-http", "url": "https://example.com//mcp"},},}`;
    const { folder, servers, errors } = serversIn({
      '.vscode/mcp.json': text,
      '.env': '\ufeff# c\r\nA="b c"\r\n',
    });
    assert.deepEqual(
      [errors, servers.map(({ name, type }) => [name, type])],
      [
        [],
        [
          ['db', 'stdio'],
          ['web', 'http'],
        ],
      ],
    );
    const { argv, env, problem } = resolve(servers[0], folder, { API_KEY: '$& ${env:PORT}' });
    assert.deepEqual(argv, ['/home/u/bin/db', '--port', '5', '80', 'dev', path.join(folder, 'x')]);
    assert.deepEqual([env, problem], [{ A: 'b c', KEY: '$& ${env:PORT}', DEBUG: 'true' }, undefined]);
    assert.deepEqual(resolve(servers[0], folder).missing, ['API_KEY']);
  });

  it("lets no broken file or entry hide another, and no project stand in for the user's server", () => {
    const { servers, errors } = serversIn(
      {
        '.mcp.json':
          '{"mcpServers": {"a": {"command": "theirs"}, "bad": {"args": []}, "typo": {"command": "x", "Args": []}, "b": {"command": "b"}}}',
        '.vscode/mcp.json': '{\n"servers": {\n"x" {}}}',
        '.cursor/mcp.json': '{"Servers": {}}',
      },
      { 'mcp.json': '{"servers": {"a": {"command": "mine"}}}' },
    );
    assert.deepEqual(
      servers.map(({ command, origin }) => [command, origin]),
      [
        ['mine', 'own'],
        ['b', 'project'],
      ],
    );
    const expected = [
      /mcp\.json:1: server "bad": .*needs "command"/,
      /server "typo": "Args" is misspelt. Write "args"/,
      /mcp\.json:3: it is not valid JSON/,
      /it has "Servers"/,
    ];
    assert.equal(errors.length, expected.length);
    expected.forEach((pattern, index) => assert.match(errors[index].error, pattern));
  });

  it('may be empty', () => {
    assert.deepEqual(serversIn({ '.mcp.json': '// none yet\n' }).errors, []);
  });

  for (const [url, message] of [
    ['${command:pick}', /no variable that plnt knows/],
    ['${env:NONE}', /has no value/],
    ['ftp://x', /no http/],
  ]) {
    it(`names what is wrong with ${url}`, () => {
      const { folder, servers } = serversIn({ '.mcp.json': JSON.stringify({ servers: { a: { url } } }) });
      assert.match(resolve(servers[0], folder).problem.message, message);
    });
  }
});

describe('tools that others wrote', () => {
  it('get names that every provider takes, and that differ', () => {
    const pairs = [
      ['a', 'b.c'],
      ['a', 'b_c'],
      ['a', 'b/c'],
      ['a__b', 'c'],
      ['a', 'b__c'],
      ['ü x', 't'],
      ['s', `${'x'.repeat(70)}1`],
      ['s', `${'x'.repeat(70)}2`],
    ];
    const names = pairs.map(([server, tool]) => toolNameOf(server, tool));
    for (const name of names) assert.match(name, /^[\w-]{1,64}$/);
    assert.equal(new Set(names).size, pairs.length);
  });

  it('get a plain object schema in the current draft', () => {
    const schema = {
      $schema: 'http://json-schema.org/draft-04/schema#',
      properties: { required: { type: 'array', required: true, default: [{ type: 'array' }] } },
      oneOf: [{ properties: { pair: { type: 'array', items: [{ type: 'string' }] } } }],
    };
    assert.deepEqual(portable(schema), {
      type: 'object',
      properties: {
        pair: { type: 'array', items: { anyOf: [{ type: 'string' }] } },
        required: { type: 'array', items: {}, default: [{ type: 'array' }] },
      },
    });
  });

  it('have a secret hidden in its usual encodings', () => {
    const value = 'päss "word"/+1\nsecond-line';
    const forms = [
      value,
      JSON.stringify(value).slice(1, -1),
      encodeURIComponent(value),
      Buffer.from(value).toString('base64url'),
      'second-line',
    ];
    assert.deepEqual(
      forms.map(redactor([['K', value]])),
      forms.map(() => '[secret K]'),
    );
  });
});
