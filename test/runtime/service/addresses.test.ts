import assert from 'node:assert/strict';
import path from 'node:path';
import { checkHostName, kindOfAddress } from '../../../src/runtime/service/addresses.ts';
import { isWithinReach } from '../../../src/runtime/service/folder-access.ts';

// These are pure functions: nothing is looked up or contacted.
describe("the rule for a tenant's addresses", () => {
  const kinds = {
    public: ['192.0.2.1', '172.32.0.1', '100.128.0.1', '2001:db8::1', '::ffff:192.0.2.1'],
    private: [
      '127.0.0.1',
      '127.9.9.9',
      '0.0.0.0',
      '10.1.2.3',
      '172.31.0.1',
      '192.168.1.1',
      '100.64.0.1',
      '255.255.255.255',
      '::',
      '::1',
      'fd12::1',
      '::ffff:10.0.0.1',
      '::ffff:7f00:1',
      '64:ff9b::a00:1',
      '2002:7f00:1::',
    ],
    barred: ['169.254.0.7', 'fe80::1', '::ffff:169.254.0.7', 'not an address'],
  };
  for (const [kind, addresses] of Object.entries(kinds)) {
    it(`knows which are ${kind}`, () =>
      assert.deepEqual(
        addresses.filter((address) => kindOfAddress(address) !== kind),
        [],
      ));
  }

  it('sees loopback however a URL spells it', () => {
    for (const host of [
      '0x7f.1',
      '2130706433',
      '017700000001',
      '[::ffff:127.0.0.1]',
      'LOCALHOST.',
      'app.localhost',
      'site.example@127.1',
    ]) {
      const { hostname } = new URL(`http://${host}/`);
      assert.throws(() => checkHostName(hostname, false), /private or loopback/, host);
      checkHostName(hostname, true);
    }
  });

  it('bars a link-local address even when private ones are allowed', () => {
    assert.throws(() => checkHostName('169.254.0.7', true), /no tenant may use/);
  });
});

describe("the reach of a personal server's tenant", () => {
  const within = (cwd, folder) =>
    isWithinReach(path.resolve(folder), {
      roots: [],
      personal: { cwd: path.resolve(cwd), userHome: path.resolve('/home/u') },
    });

  it('gains nothing from a working folder that holds the home', () => {
    for (const cwd of ['/', '/home', '/home/u'])
      assert.deepEqual(
        ['/etc', '/home/u', '/home/u/.ssh', '/home/u2/x', '/home/u/src'].map((folder) => within(cwd, folder)),
        [false, false, false, false, true],
      );
  });

  it('includes a working folder that lies in a hidden one, and no more of that', () => {
    assert.deepEqual(
      ['/home/u/.work/app/src', '/home/u/.work'].map((folder) => within('/home/u/.work/app', folder)),
      [true, false],
    );
  });
});
