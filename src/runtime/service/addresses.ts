import type { LookupAddress } from 'node:dns';
import { lookup } from 'node:dns/promises';
import { BlockList, isIP } from 'node:net';
import { PlntError } from '../protocol/errors.ts';

export type AddressKind = 'public' | 'private' | 'barred';

function listOf(...subnets: string[]): BlockList {
  const list = new BlockList();
  for (const subnet of subnets) {
    const [address = '', prefix] = subnet.split('/');
    list.addSubnet(address, Number(prefix), address.includes(':') ? 'ipv6' : 'ipv4');
  }
  return list;
}

// An IPv4 range also matches its addresses written as `::ffff:a.b.c.d`.
/** Link-local addresses, and the others where clouds hand out a machine's credentials. */
const BARRED = listOf(
  '169.254.0.0/16',
  'fe80::/10',
  'fd00:ec2::/32',
  '100.100.100.200/32',
  '168.63.129.16/32',
);
const PRIVATE = listOf(
  ...['0.0.0.0/8', '10.0.0.0/8', '100.64.0.0/10', '127.0.0.0/8', '172.16.0.0/12', '192.0.0.0/24'],
  ...['192.168.0.0/16', '198.18.0.0/15', '224.0.0.0/3'],
  // Unspecified, loopback, site-local and multicast, and the ranges that wrap an IPv4 address.
  ...['::/96', 'fc00::/7', 'fec0::/10', 'ff00::/8', '64:ff9b::/32', '2001::/32', '2002::/16'],
);

export function kindOfAddress(address: string): AddressKind {
  const family = isIP(address);
  if (!family) return 'barred';
  const type = family === 6 ? 'ipv6' : 'ipv4';
  return BARRED.check(address, type) ? 'barred' : PRIVATE.check(address, type) ? 'private' : 'public';
}

function check(host: string, address: string, allowPrivate: boolean): void {
  const kind = kindOfAddress(address);
  if (kind === 'barred')
    throw new PlntError('invalid', `${host} is a link-local or metadata address, which no tenant may use.`);
  if (kind === 'private' && !allowPrivate) {
    const hint = 'The operator can allow those with PLNT_ALLOW_PRIVATE_ADDRESSES=1.';
    throw new PlntError('invalid', `${host} is a private or loopback address.`, hint);
  }
}

/** Refuses what can be told from a URL's host name alone. It looks nothing up. */
export function checkHostName(hostname: string, allowPrivate: boolean): string {
  const host = hostname.replace(/^\[|\]$/g, '');
  if (isIP(host)) check(host, host, allowPrivate);
  else if (/(^|\.)localhost\.?$/i.test(host)) check(host, '127.0.0.1', allowPrivate);
  return host;
}

/** A host's addresses, if a tenant may use them all. Connect to these, since a second look-up may answer otherwise. */
export async function resolveForTenant(hostname: string, allowPrivate: boolean): Promise<LookupAddress[]> {
  const host = checkHostName(hostname, allowPrivate);
  const found = await lookup(host, { all: true }).catch(() => {
    throw new PlntError('invalid', `The host ${host} was not found.`, 'Check the address.');
  });
  for (const { address } of found) check(host, address, allowPrivate);
  return found;
}
