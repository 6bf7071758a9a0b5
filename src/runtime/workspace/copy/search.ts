import fs from 'node:fs';
import path from 'node:path';
import { setImmediate as yieldTurn } from 'node:timers/promises';
import type { Content } from '../content.ts';
import { parentsOf, readContent, sameContent } from '../folder.ts';
import { childOf, isUnder, parentOf } from '../paths.ts';
import type { SearchScope } from '../private-copy.ts';
import { entriesOf, ifThere, makeFolders, MAX_FILE_BYTES, removeTree } from './disk.ts';
import type { Scope } from './filter.ts';
import { literalPattern, seenBy } from './ignore-rules.ts';
import type { Repository } from './repository.ts';
import { checkReadable, isCovered, type Place, type View, visibleBuffers } from './view.ts';

// ripgrep's own reading of ignore files misses tracked and included files and runs on into nested repositories.
// So it is turned off, and ripgrep is handed exact paths to skip.

/** A hit in a path with a line break would read as one in another file, which `shows` might let through. */
const FLAGS = ['--hidden', '--no-ignore', `--max-filesize=${MAX_FILE_BYTES}`, '--glob=!*\n*'];
const BUSY_MS = 10;
/** How many entries the walk looks at after the last folder that it found to skip. */
const PATIENCE = 4000;
/** Judging a folder takes about as long as judging this many files. */
const FOLDER_COST = 10;

/** Large ignored folders, such as dependencies and build output, stand beside one of these. */
const PROJECT_FILE =
  /(^|\/)(\.gitignore|(package|composer|deno)\.json|(Cargo|pyproject)\.toml|setup\.py|requirements\.txt|go\.mod|pom\.xml|build\.gradle(\.kts)?|CMakeLists\.txt|Gemfile|Podfile|mix\.exs|pubspec\.yaml|Package\.swift)$|\.[cf]sproj$/;

/**
 * Paths under a folder that agents do not see, as an ignore file. Reading every folder would take a third as long
 * as the search, so the walk goes level by level while it keeps finding folders to skip, and after that only to
 * the projects that git tracks. What it misses costs time and no more, since `shows` drops the hits.
 */
async function patternsToSkip({ filter, folder: { root } }: View, start: Scope): Promise<string> {
  const patterns: string[] = [];
  const ways = new Map<Repository, Set<string>>();
  function leadsToProject({ path: folder, git }: Scope): boolean {
    if (!git) return false;
    const { repository } = git;
    if (!ways.has(repository)) {
      ways.set(repository, new Set(['', ...repository.index().matching(PROJECT_FILE).flatMap(parentsOf)]));
    }
    return ways.get(repository)!.has(seenBy(git, folder));
  }

  let patience = PATIENCE;
  let since = performance.now();
  const open = [start];
  for (const scope of open) {
    if (patience <= 0 && !leadsToProject(scope)) continue;
    for (const entry of entriesOf(path.join(root, scope.path))) {
      const file = childOf(scope.path, entry.name);
      const inner = entry.isDirectory() ? filter.scopeOf(file) : undefined;
      patience -= inner ? FOLDER_COST : 1;
      if ((inner?.verdict ?? filter.judge(scope, entry.name, false)) === start.verdict) {
        if (inner) open.push(inner);
      } else if (!/[\r\n]/.test(entry.name)) {
        patterns.push(literalPattern(file));
        if (inner) patience = PATIENCE;
      }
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

  /** One walk serves all of a run's searches of a folder. Files that come later are caught by `shows`. */
  function skipFileFor(start: Scope): Promise<string> {
    if (skipFiles.has(start.path)) return skipFiles.get(start.path)!;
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
