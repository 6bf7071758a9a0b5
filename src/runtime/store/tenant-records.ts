import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { messageOf, PlntError } from '../protocol/errors.ts';
import { isBuiltIn, TenantId, type TenantInfo } from '../protocol/tenants.ts';
import { now } from './ids.ts';
import { readJson, writeJson } from './json-file.ts';

export { DEV, isBuiltIn, LOCAL, PLAYGROUND } from '../protocol/tenants.ts';

const TenantFile = z.looseObject({
  name: z.string(),
  created_at: z.number(),
  api_key_sha256: z.string().nullable(),
  workspace_roots: z.array(z.string()).default([]),
});
type TenantFile = z.infer<typeof TenantFile>;

export type TenantFields = Partial<Pick<TenantFile, 'name' | 'workspace_roots' | 'api_key_sha256'>>;

/** Each tenant's `tenant.json`. Nothing is cached, so another process's change counts at once. */
export interface TenantRecords {
  dirOf: (id: string) => string;
  find: (id: string) => TenantInfo | undefined;
  list: () => TenantInfo[];
  /** Undefined if it exists. */
  add: (id: string, fields: TenantFields) => TenantInfo | undefined;
  update: (id: string, fields: TenantFields) => TenantInfo;
  ownerOfKey: (key: string) => string | undefined;
}

export const sha256 = (text: string): string => createHash('sha256').update(text).digest('hex');

/** Whether `secret` has this hash. It takes the same time wherever the two differ. */
export function matchesHash(secret: string, hash: string | null | undefined): boolean {
  return timingSafeEqual(Buffer.from(sha256(sha256(secret))), Buffer.from(sha256(hash ?? '')));
}

export const newSecret = (): string => randomBytes(24).toString('hex');

/** A key names its tenant, so checking one reads one file. */
export const newKey = (id: string): string => `pk_${id}_${newSecret()}`;

export function noTenantError(id: string): PlntError {
  return new PlntError('not_found', `There is no tenant "${id}".`, '"plnt tenants list" shows them.');
}

export function openTenantRecords(home: string): TenantRecords {
  const root = path.join(home, 'tenants');
  const dirOf = (id: string): string => path.join(root, id);
  const fileOf = (id: string): string => path.join(dirOf(id), 'tenant.json');
  const read = (id: string): TenantFile | undefined =>
    TenantId.safeParse(id).success ? readJson(fileOf(id), TenantFile) : undefined;
  const infoOf = (id: string, { name, created_at, workspace_roots }: TenantFile): TenantInfo => ({
    id,
    name,
    created_at,
    workspace_roots,
  });

  function find(id: string): TenantInfo | undefined {
    const record = read(id);
    return record && infoOf(id, record);
  }

  function add(
    id: string,
    { name = id, workspace_roots = [], api_key_sha256 = null }: TenantFields,
  ): TenantInfo | undefined {
    const record = { name, created_at: now(), api_key_sha256, workspace_roots };
    try {
      fs.mkdirSync(root, { recursive: true, mode: 0o700 });
      if (isBuiltIn(id) && fs.existsSync(dirOf(id)) && !fs.existsSync(fileOf(id))) {
        // The user has removed a broken record. The rest of the folder is still theirs.
        writeJson(fileOf(id), record);
        return infoOf(id, record);
      }
      // The folder appears with its record or not at all, and of two who race only one succeeds.
      const draft = fs.mkdtempSync(path.join(root, '.new-'));
      try {
        writeJson(path.join(draft, 'tenant.json'), record);
        fs.renameSync(draft, dirOf(id));
      } finally {
        fs.rmSync(draft, { recursive: true, force: true });
      }
      return infoOf(id, record);
    } catch (error) {
      if (fs.existsSync(fileOf(id))) return undefined;
      const hint = 'Point PLNT_HOME at a folder that you can write to.';
      throw new PlntError('unavailable', `plnt cannot keep its data in ${home}: ${messageOf(error)}.`, hint);
    }
  }

  function update(id: string, fields: TenantFields): TenantInfo {
    const before = read(id);
    if (!before) throw noTenantError(id);
    const record = {
      ...before,
      ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)),
    };
    writeJson(fileOf(id), record);
    return infoOf(id, record);
  }

  function ownerOfKey(key: string): string | undefined {
    const id = /^pk_(.+)_[0-9a-f]{48}$/.exec(key)?.[1] ?? '';
    return matchesHash(key, read(id)?.api_key_sha256) ? id : undefined;
  }

  const list = (): TenantInfo[] =>
    (fs.existsSync(root) ? fs.readdirSync(root).sort() : []).flatMap((id) => find(id) ?? []);

  return { dirOf, find, list, add, update, ownerOfKey };
}
