import * as z from 'zod';
import { readJson, writeJson } from './json-file.ts';
import type { Exclusive } from './sqlite.ts';

export interface Secrets {
  get: (name: string) => string | undefined;
  /** Sorted. */
  names: () => string[];
  set: (name: string, value: string) => void;
  /** False if there was none. */
  remove: (name: string) => boolean;
}

export function openSecrets(file: string, exclusive: Exclusive): Secrets {
  const all = (): Map<string, string> =>
    new Map(Object.entries(readJson(file, z.record(z.string(), z.string())) ?? {}));
  return {
    get: (name) => all().get(name),
    names: () => [...all().keys()].sort(),
    set: (name, value) => exclusive(() => writeJson(file, Object.fromEntries(all().set(name, value)))),
    remove: (name) =>
      exclusive(() => {
        const secrets = all();
        if (!secrets.delete(name)) return false;
        writeJson(file, Object.fromEntries(secrets));
        return true;
      }),
  };
}
