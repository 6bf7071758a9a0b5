import fs from 'node:fs';
import path from 'node:path';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Content } from '../content.ts';
import { readContent, sameContent } from '../folder.ts';
import { childOf, isUnder, parentOf } from '../paths.ts';
import type { SearchScope } from '../private-copy.ts';
import { ifThere, makeFolders, MAX_FILE_BYTES, removeTree } from './disk.ts';
import type { Scope } from './filter.ts';
import { literalPattern } from './ignore-rules.ts';
import { checkReadable, isCovered, type Place, type View, visibleBuffers } from './view.ts';

// ripgrep's own reading of ignore files misses tracked and included files and runs on into nested repositories.
// So it is turned off, and ripgrep is handed the exact paths to skip.

const FLAGS = ['--hidden', '--no-ignore', `--max-filesize=${MAX_FILE_BYTES}`];
const BUSY_MS = 10;

/** The paths under a folder that agents do not see, as an ignore file. */
async function patternsToSkip({ filter }: View, start: Scope): Promise<string> {
  const patterns: string[] = [];
  let since = performance.now();
  for (const { scope, entries } of filter.walk(start)) {
    for (const { entry, verdict } of entries) {
      if (verdict === start.verdict || /[\r\n]/.test(entry.name)) continue;
      patterns.push(literalPattern(childOf(scope.path, entry.name)));
    }
    if (performance.now() - since < BUSY_MS) continue;
    await yieldTurn();
    since = performance.now();
  }
  return patterns.join('\n');
}

/**
 * Gives the scopes that search a place: the user's folder, and `scratch` for the files whose text is not what
 * the user's disk has.
 */
export function createSearch(view: View, scratch: string): (place: Place) => Promise<SearchScope[]> {
  const { folder, filter, versions, changed } = view;
  const texts = path.join(scratch, 'texts');
  const written = new Map<string, Content>();
  const skipFiles = new Map<string, Promise<string>>();
  removeTree(scratch);
  fs.mkdirSync(texts, { recursive: true });

  /** One walk serves all of a run's searches at or under a folder. Files that come later are caught by `shows`. */
  function skipFileFor(start: Scope): Promise<string> {
    for (const [walked, file] of skipFiles) {
      if (isUnder(start.path, walked) && filter.scopeOf(walked).verdict === start.verdict) return file;
    }
    const name = path.join(scratch, `skip-${skipFiles.size}`);
    const file = patternsToSkip(view, start).then((patterns) => {
      fs.writeFileSync(name, patterns);
      return name;
    });
    skipFiles.set(start.path, file);
    return file;
  }

  function differing(root: string): Map<string, Content> {
    const found = new Map<string, Content>();
    for (const file of visibleBuffers(view))
      if (isUnder(file, root)) found.set(file, versions.get(file) ?? folder.read(file));
    for (const [file, version] of versions) {
      if (!isUnder(file, root)) continue;
      if (changed.has(file) || !sameContent(version, ifThere(() => readContent(folder.root, file)) ?? null)) {
        found.set(file, version);
      }
    }
    return found;
  }

  function write(file: string, content: Content): void {
    if (content?.kind !== 'file' || written.get(file) === content) return;
    makeFolders(texts, parentOf(file));
    removeTree(path.join(texts, file));
    fs.writeFileSync(path.join(texts, file), content.bytes);
    written.set(file, content);
  }

  return async (place) => {
    const { path: root, kind, stat } = place;
    const verdict = filter.verdictOf(root, kind === 'folder');
    const onDisk = (root === '' || stat) && (verdict === 'in' || verdict === 'dependency');
    if (onDisk && kind === 'file') checkReadable(place);
    const skip =
      onDisk && kind === 'folder' ? [`--ignore-file=${await skipFileFor(filter.scopeOf(root))}`] : [];
    const own = differing(root);
    for (const [file, content] of own) write(file, content);
    const paths = [root || '.'];
    const scopes: SearchScope[] = [];
    if (onDisk) {
      const shows = (file: string): boolean =>
        !own.has(file) && !isCovered(view, file) && filter.verdictOf(file, false) === verdict;
      scopes.push({ cwd: folder.root, paths, flags: [...FLAGS, ...skip], shows });
    }
    if ([...own.values()].some((content) => content?.kind === 'file')) {
      scopes.push({ cwd: texts, paths, flags: FLAGS, shows: (file) => own.get(file)?.kind === 'file' });
    }
    return scopes;
  };
}
