import type fs from 'node:fs';
import path from 'node:path';
import { isEnvFile, isSecretName } from '../../protocol/secret-names.ts';
import { childOf, isGitName, nameOf, parentOf, relativeTo } from '../paths.ts';
import { entriesOf, lstat } from './disk.ts';
import { compile, ignoresRoot, isIgnored, type Layer, layerOf, seenBy, within } from './ignore-rules.ts';
import { findRepository, openRepository, readText, readUserExcludes, type Repository } from './repository.ts';

// The one place that decides what belongs to the workspace. File tools, search, the fill and the walk after a
// command all ask here, so they agree.

/** `dependency` is a folder such as `node_modules`, or an ignored lock file: commands get a copy of it, but it is never a change. */
export type Verdict = 'in' | 'dependency' | 'ignored' | 'secret' | 'home' | 'git';

export interface FilterOptions {
  /** The real path of the user's folder. */
  root: string;
  plntHome: string;
  env: NodeJS.ProcessEnv;
  /** Patterns, as in `.gitignore`, of ignored or secret files that the user wants in. */
  include: string[];
}

/** What holds inside one folder. */
export interface Scope {
  path: string;
  /** The verdict on the folder itself. */
  verdict: Verdict;
  /** The folder is ignored, and is entered only for what is tracked or included. */
  ignored: boolean;
  /** The strongest first. */
  layers: Layer[];
  git: { repository: Repository; lead: string; skip: number } | undefined;
}

/** One folder on a walk, with the verdict on each of its entries. */
export interface Visit {
  scope: Scope;
  entries: { entry: fs.Dirent; verdict: Verdict }[];
}

/** Whether a folder has an entry of this name. */
type Has = (name: string) => boolean;

export interface Filter {
  top: Scope;
  /** The verdict on an entry of a folder. With `quick`, the index is not read, so an ignored file is ignored. */
  judge: (scope: Scope, name: string, isFolder: boolean, quick?: boolean) => Verdict;
  /** Visits the user's folder from `start` on, parents first. Folders whose verdict is not that of `start` are not entered. */
  walk: (start: Scope) => Generator<Visit>;
  /** Whether the ignore rules alone cover a file, secret or not. */
  ignores: (scope: Scope, name: string) => boolean;
  /** The verdict on any workspace path. Its parents must not be links. */
  verdictOf: (file: string, isFolder: boolean) => Verdict;
  scopeOf: (folder: string) => Scope;
}

/** Ignored in every folder, so that one without a `.gitignore` gets no caches as changes. */
const ALWAYS_IGNORED =
  'node_modules\n__pycache__/\n*.egg-info/\n.pytest_cache/\n.mypy_cache/\n.ruff_cache/\n.tox/\n.DS_Store\n.hg/\n.svn/\n.jj/';

export const commonExcludes = (env: NodeJS.ProcessEnv): string =>
  `${ALWAYS_IGNORED}\n${readUserExcludes(env)}\n`;

/** Some projects ignore these, but without one a build would resolve its dependencies afresh. */
const LOCK_FILE =
  /^((Cargo|Gemfile|Pipfile|composer|poetry|pdm|uv|yarn|bun|pubspec)\.lock|package-lock\.json|pnpm-lock\.yaml)$/;

function readLayer(file: string, lead: string, skip: number): Layer[] {
  const text = readText(file);
  return text ? [layerOf(text, lead, skip)] : [];
}

const isDependency = (name: string, has: Has): boolean =>
  name === 'node_modules' ||
  name.endsWith('.egg-info') ||
  (name === 'vendor' && (has('autoload.php') || has('modules.txt'))) ||
  has('pyvenv.cfg');

/** The folders that the patterns lead through: `a/b/*.key` needs `a` and `a/b` entered. */
function waysTo(patterns: string[]): string[] {
  return patterns.flatMap((pattern) => {
    const names = pattern.split('/').filter(Boolean);
    const fixed = names.slice(0, names.includes('**') ? names.indexOf('**') : -1);
    return pattern.startsWith('!') ? [] : fixed.map((_, n) => `/${fixed.slice(0, n + 1).join('/')}/`);
  });
}

/**
 * `tree` is where `.gitignore` files are read. For what enters the copy that is the user's folder, so that no
 * edit by an agent can uncover a file. For what a command made, it is the copy.
 */
export function createFilter(options: FilterOptions, tree = options.root): Filter {
  const { root, plntHome } = options;
  const home = relativeTo(root, plntHome);
  const patterns = options.include.map((pattern) => pattern.replace(/^\.\//, ''));
  const included = patterns.length ? compile(patterns) : undefined;
  const ways = compile(waysTo(patterns));
  const everywhere = layerOf(commonExcludes(options.env), '', 0);

  const probing =
    (folder: string): Has =>
    (name) =>
      lstat(`${tree}/${folder}/${name}`) !== undefined;
  const ownLayer = (folder: string, skip: number, has: Has): Layer[] => {
    if (has('.gitignore')) return readLayer(path.join(tree, folder, '.gitignore'), '', skip);
    // A `.gitignore` that ignores itself is not in the copy, but holds there all the same.
    return tree === root ? [] : readLayer(path.join(root, folder, '.gitignore'), '', skip);
  };
  const baseLayers = (repository: Repository | undefined, lead: string, skip: number): Layer[] => [
    ...(repository ? readLayer(path.join(repository.commonDir, 'info', 'exclude'), lead, skip) : []),
    { ...everywhere, lead, skip },
  ];
  const isTracked = ({ git }: Scope, file: string): boolean =>
    git !== undefined && git.repository.index().tracks(seenBy(git, file));

  function judgeFolder(
    scope: Scope,
    name: string,
    quick: boolean,
    has: Has,
  ): Pick<Scope, 'verdict' | 'ignored'> {
    const folder = childOf(scope.path, name);
    if (folder === home) return { verdict: 'home', ignored: true };
    if (isGitName(name)) return { verdict: 'git', ignored: true };
    if (scope.verdict !== 'in') return scope;
    // Virtualenvs and caches are known by a file inside, whatever their name.
    const ignored = ignores(scope, `${name}/`) || has('pyvenv.cfg') || has('CACHEDIR.TAG');
    if (!ignored || (!quick && isTracked(scope, `${folder}/`))) return { verdict: 'in', ignored };
    if (isDependency(name, has)) return { verdict: 'dependency', ignored };
    const wanted = included?.ignores(`${folder}/`) || ways.ignores(`${folder}/`);
    return { verdict: wanted ? 'in' : 'ignored', ignored };
  }

  const ignores = (scope: Scope, name: string): boolean =>
    scope.ignored || isIgnored(scope.layers, childOf(scope.path, name));

  function judge(scope: Scope, name: string, isFolder: boolean, quick = false): Verdict {
    if (isFolder) return judgeFolder(scope, name, quick, probing(childOf(scope.path, name))).verdict;
    if (isGitName(name)) return 'git';
    if (scope.verdict !== 'in' && scope.verdict !== 'dependency') return scope.verdict;
    const file = childOf(scope.path, name);
    if (included?.ignores(file)) return scope.verdict;
    // Packages ship certificates and test keys that they need.
    if (scope.verdict === 'dependency') return isEnvFile(name) ? 'secret' : 'dependency';
    if (isSecretName(name)) return 'secret';
    if (!ignores(scope, name)) return 'in';
    if (!quick && isTracked(scope, file)) return 'in';
    return !scope.ignored && LOCK_FILE.test(name) ? 'dependency' : 'ignored';
  }

  function enter(scope: Scope, name: string, has = probing(childOf(scope.path, name))): Scope {
    const folder = childOf(scope.path, name);
    const { verdict, ignored } = judgeFolder(scope, name, false, has);
    if (verdict !== 'in') return { path: folder, verdict, ignored, layers: [], git: undefined };
    const skip = folder.length + 1;
    const own = ownLayer(folder, skip, has);
    const repository = (tree !== root || has('.git')) && openRepository(root + path.sep + folder);
    if (repository) {
      const layers = [...own, ...baseLayers(repository, '', skip)];
      return { path: folder, verdict, ignored: false, layers, git: { repository, lead: '', skip } };
    }
    const outer = ignored ? scope.layers : scope.layers.map((layer) => within(layer, folder));
    return { path: folder, verdict, ignored, layers: [...own, ...outer], git: scope.git };
  }

  function* walk(start: Scope): Generator<Visit> {
    const open: [Scope, fs.Dirent[] | undefined][] = [[start, undefined]];
    for (let next; (next = open.pop());) {
      const [scope, listed = entriesOf(`${tree}/${scope.path}`)] = next;
      const entries = listed.map((entry) => {
        if (!entry.isDirectory()) return { entry, verdict: judge(scope, entry.name, false) };
        // The listing that the walk needs anyway saves a look on disk for each name that the rules ask about.
        let inside: fs.Dirent[] | undefined;
        const inner = enter(scope, entry.name, (name) =>
          (inside ??= entriesOf(`${tree}/${scope.path}/${entry.name}`)).some((each) => each.name === name),
        );
        if (inner.verdict === start.verdict) open.push([inner, inside]);
        return { entry, verdict: inner.verdict };
      });
      yield { scope, entries };
    }
  }

  function topScope(): Scope {
    const own = ownLayer('', 0, probing(''));
    const plain: Scope = {
      path: '',
      verdict: 'in',
      ignored: false,
      layers: [...own, ...baseLayers(undefined, '', 0)],
      git: undefined,
    };
    // A demo or a clone lives in PLNT_HOME, and is no part of a repository around that.
    const repository = relativeTo(plntHome, root) === null ? findRepository(root) : openRepository(root);
    if (!repository) return plain;
    const leadFrom = (folder: string): string => (folder === root ? '' : `${relativeTo(folder, root)}/`);
    const lead = leadFrom(repository.root);
    const above: Layer[] = [];
    for (let at = root; at !== repository.root;) {
      at = path.dirname(at);
      above.push(...readLayer(path.join(at, '.gitignore'), leadFrom(at), 0));
    }
    above.push(...baseLayers(repository, lead, 0));
    const git = { repository, lead, skip: 0 };
    if (!lead || !ignoresRoot(above)) return { ...plain, layers: [...own, ...above], git };
    // The repository above ignores this folder, as one for dotfiles does. The user opened it, so it counts.
    return repository.index().tracks(lead) ? { ...plain, git } : plain;
  }

  const top = topScope();
  const scopes = new Map([['', top]]);
  function scopeOf(folder: string): Scope {
    let scope = scopes.get(folder);
    if (!scope) scopes.set(folder, (scope = enter(scopeOf(parentOf(folder)), nameOf(folder))));
    return scope;
  }
  const verdictOf = (file: string, isFolder: boolean): Verdict =>
    isFolder ? scopeOf(file).verdict : judge(scopeOf(parentOf(file)), nameOf(file), false);

  return { top, judge, walk, ignores, verdictOf, scopeOf };
}
