import { createHash, randomBytes, timingSafeEqual } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { explain, messageOf, PlntError } from '../protocol/errors.ts';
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

/** Each tenant's `tenant.json`. Each use reads it anew, so another process's change counts at once. */
export interface TenantRecords {
  dirOf: (id: string) => string;
  find: (id: string) => TenantInfo | undefined;
  /** A tenant whose record is broken is listed with its `error`. */
  list: () => TenantInfo[];
  /** The roots of all tenants but this one. Throws if a record is broken that this process has never read. */
  rootsBeside: (id: string) => string[];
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

function howToMend(id: string): string {
  const blank: Partial<TenantFile> = { name: id, created_at: 0, api_key_sha256: null };
  return `Restore it, or write ${JSON.stringify(blank)} into it and run "plnt tenants update ${id} --new-key --root DIR".`;
}

export function openTenantRecords(home: string): TenantRecords {
  const root = path.join(home, 'tenants');
  const dirOf = (id: string): string => path.join(root, id);
  const fileOf = (id: string): string => path.join(dirOf(id), 'tenant.json');
  /** As last read, so that a tenant's folders stay hidden from the others when its record breaks. */
  const lastRoots = new Map<string, string[]>();
  const infoOf = (id: string, { name, created_at, workspace_roots }: TenantFile): TenantInfo => ({
    id,
    name,
    created_at,
    workspace_roots,
  });

  function read(id: string): TenantFile | undefined {
    if (!TenantId.safeParse(id).success) return undefined;
    try {
      const record = readJson(fileOf(id), TenantFile);
      if (record) lastRoots.set(id, record.workspace_roots);
      return record;
    } catch (error) {
      if (!(error instanceof PlntError) || error.code !== 'invalid') throw error;
      throw new PlntError('unavailable', error.message, isBuiltIn(id) ? error.hint : howToMend(id));
    }
  }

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
      if (fs.existsSync(dirOf(id))) {
        // Its data may be that of a deleted tenant, which a new one must not inherit.
        const hint = `${howToMend(id)} To start afresh, remove its folder.`;
        throw new PlntError(
          'conflict',
          `${fileOf(id)} is missing, and the tenant's data is still there.`,
          hint,
        );
      }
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
    try {
      return matchesHash(key, read(id)?.api_key_sha256) ? id : undefined;
    } catch {
      // The caller is not yet known, and so is not told where the home is.
      const hint = 'Its operator sees the cause and the fix in "plnt tenants list".';
      throw new PlntError('unavailable', `The server cannot read tenants/${id}/tenant.json.`, hint);
    }
  }

  function listed(id: string): TenantInfo | undefined {
    try {
      return find(id);
    } catch (error) {
      return { id, name: id, created_at: 0, workspace_roots: lastRoots.get(id) ?? [], error: explain(error) };
    }
  }

  const list = (): TenantInfo[] =>
    (fs.existsSync(root) ? fs.readdirSync(root).sort() : []).flatMap((id) => listed(id) ?? []);

  function rootsBeside(own: string): string[] {
    const others = list().filter(({ id }) => id !== own);
    if (others.every(({ id }) => lastRoots.has(id))) return others.flatMap((other) => other.workspace_roots);
    const cause =
      "Commands are off: another tenant's record cannot be read, so its folders cannot be hidden.";
    throw new PlntError(
      'unavailable',
      cause,
      'The operator sees the cause and the fix in "plnt tenants list".',
    );
  }

  return { dirOf, find, list, rootsBeside, add, update, ownerOfKey };
}
