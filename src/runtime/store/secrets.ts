import * as z from 'zod';
import { readJson, writeJson } from './json-file.ts';

export interface Secrets {
  get: (name: string) => string | undefined;
  set: (name: string, value: string) => void;
}

export function openSecrets(file: string, exclusive: (work: () => void) => void): Secrets {
  const all = (): Map<string, string> =>
    new Map(Object.entries(readJson(file, z.record(z.string(), z.string())) ?? {}));
  return {
    get: (name) => all().get(name),
    set: (name, value) => exclusive(() => writeJson(file, Object.fromEntries(all().set(name, value)))),
  };
}
