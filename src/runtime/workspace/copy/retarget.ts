import path from 'node:path';
import { escapeRegExp } from './ignore-rules.ts';

/** The files in which installers record the project's absolute path. */
const RECORDS_PATHS =
  /(^|\/)(\.bin|bin|Scripts)\/[^/]+$|\.(pth|egg-link)$|\/(pyvenv\.cfg|direct_url\.json|\.modules\.yaml|\.pnpm-workspace-state[^/]*|_*editable[^/]*\.py)$/;

const MAX_BYTES = 4 * 1024 * 1024;

export const mayRecordPaths = (file: string, size: number): boolean =>
  size <= MAX_BYTES && RECORDS_PATHS.test(file);

const raw = (text: string): string => Buffer.from(text).toString('latin1');

/** The ways in which a path is spelled: as it is, in a string literal, with `/`, and in a URL. */
const SPELLINGS = [
  (folder: string): string => folder,
  (folder: string): string => folder.replaceAll('\\', '\\\\'),
  (folder: string): string => folder.replaceAll('\\', '/'),
  (folder: string): string => encodeURI(folder.replaceAll('\\', '/')),
];

/**
 * pnpm refuses to add a package if the store that it recorded is not the one in use, and the sandbox gives
 * commands a store of their own.
 */
export function withPnpmStore(bytes: Buffer, store: string): Buffer {
  const moved = bytes
    .toString()
    .replace(
      /^(\s*"?storeDir"?: *)["']?.*[\\/](v\d+)["']?/m,
      (_, key: string, version: string) => key + JSON.stringify(path.join(store, version)),
    );
  return Buffer.from(moved);
}

/** A file's bytes with each mention of the folder `from` turned into `to`, or null if it has none. */
export function retarget(file: string, bytes: Buffer, from: string, to: string): Buffer | null {
  // Windows launchers end in a plain `#!` line and a zip file, and find both from the end, so they may grow.
  if (bytes.includes(0) && !/\/Scripts\/[^/]+\.exe$/.test(file)) return null;
  const spellings = new Map(SPELLINGS.toReversed().map((spell) => [raw(spell(from)), raw(spell(to))]));
  const escaped = [...spellings.keys()].map(escapeRegExp);
  // The whole name only: `/src/app` is no part of `/usr/src/app` or of `/src/app-2`.
  const mentions = new RegExp(`(?<![\\w.-])(?:${escaped.join('|')})(?![\\w-]|\\.\\w)`, 'g');
  const before = bytes.toString('latin1');
  let text = before.replace(mentions, (old) => spellings.get(old)!);
  if (text === before) return null;
  // The kernel splits a `#!` line at a space and cuts a long one, so such a Python script starts through sh.
  const [line, python, flags] = /^#!(\/.*\/python[\d.]*)( -\w+)?\n/.exec(text) ?? [];
  if (line && python && (python.includes(' ') || line.length > 127)) {
    const quoted = `"${python.replace(/["$`\\]/g, '\\$&')}"`;
    text = `#!/bin/sh\n'''exec' ${quoted}${flags ?? ''} "$0" "$@"\n' '''\n${text.slice(line.length)}`;
  }
  return Buffer.from(text, 'latin1');
}
