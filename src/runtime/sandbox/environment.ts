import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { Environment } from '../protocol/editor.ts';
import type { Command, Host } from './command.ts';
import { entriesOf, intoCopy, isWithin } from './paths.ts';
import { CERTIFICATE_VARIABLES, TOOLCHAIN_VARIABLES, URL_WITH_LOGIN } from './toolchains.ts';

/** Compared in upper case: Windows ignores case, and proxies and npm's settings are spelled both ways. */
const ALLOWED = new Set([
  ...TOOLCHAIN_VARIABLES,
  ...CERTIFICATE_VARIABLES,
  ...`PATH USER LOGNAME SHELL LANG LANGUAGE LC_ALL LC_CTYPE LC_COLLATE LC_MESSAGES TZ TMPDIR
    CC CXX CFLAGS CXXFLAGS CPPFLAGS LDFLAGS CPATH LIBRARY_PATH LD_LIBRARY_PATH PKG_CONFIG_PATH SDKROOT DEVELOPER_DIR
    NODE_PATH PYTHONPATH PYENV_VERSION CONDA_DEFAULT_ENV RBENV_VERSION GEM_PATH RUSTUP_TOOLCHAIN RUSTFLAGS
    GOFLAGS GOTOOLCHAIN GOPROXY GOPRIVATE GOSUMDB GONOSUMDB CGO_ENABLED
    NPM_CONFIG_REGISTRY COREPACK_NPM_REGISTRY PIP_INDEX_URL PIP_EXTRA_INDEX_URL UV_INDEX_URL UV_DEFAULT_INDEX
    SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT TEMP TMP USERNAME USERPROFILE HOMEDRIVE HOMEPATH APPDATA
    LOCALAPPDATA PROGRAMDATA PROGRAMFILES PROGRAMFILES(X86) PROGRAMW6432 PROCESSOR_ARCHITECTURE NUMBER_OF_PROCESSORS
    OS PSMODULEPATH INCLUDE LIB`.split(/\s+/),
]);
const PROXY = /^(HTTPS?|ALL|NO)_PROXY$/;

const UNATTENDED = {
  TERM: 'dumb',
  PAGER: 'cat',
  GIT_PAGER: 'cat',
  EDITOR: 'true',
  GIT_EDITOR: ':',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  PIP_NO_INPUT: '1',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  COREPACK_ENABLE_DOWNLOAD_PROMPT: '0',
  COREPACK_ENABLE_AUTO_PIN: '0',
  npm_config_update_notifier: 'false',
  PYTHONUNBUFFERED: '1',
  // Python trusts its bytecode while the source keeps its size and second, as a quick edit often does.
  PYTHONDONTWRITEBYTECODE: '1',
};

/** Package managers then use what they have, or fail at once. */
const OFFLINE = {
  CARGO_NET_OFFLINE: 'true',
  UV_OFFLINE: '1',
  PIP_RETRIES: '0',
  npm_config_fetch_retries: '0',
};

/** A file and not variables, so that a project's tests can still set an identity of their own. */
const GIT_CONFIG = '[user]\n\tname = plnt\n\temail = agent@plnt.invalid\n[gc]\n\tauto = 0\n';

/** Makes what commands keep in their scratch folder. A sandbox lets them write inside `tmp` and `cache` only. */
export function prepareScratch(scratch: string): { tmp: string; cache: string; gitconfig: string } {
  const tmp = path.join(scratch, 'tmp');
  const cache = path.join(scratch, 'cache');
  const gitconfig = path.join(scratch, 'gitconfig');
  for (const dir of [tmp, cache]) fs.mkdirSync(dir, { recursive: true });
  if (!fs.existsSync(gitconfig)) fs.writeFileSync(gitconfig, GIT_CONFIG);
  return { tmp, cache, gitconfig };
}

/** The user's variables that a command gets. Windows' names come back in upper case. */
export function allowedVariables(
  env: Environment,
  network: boolean,
  platform: NodeJS.Platform = process.platform,
): Record<string, string> {
  const allowed: Record<string, string> = {};
  for (const [name, value] of Object.entries(env)) {
    const upper = name.toUpperCase();
    const listed = ALLOWED.has(upper) || (network && PROXY.test(upper));
    if (listed && value !== undefined && !URL_WITH_LOGIN.test(value)) {
      allowed[platform === 'win32' ? upper : name] = value;
    }
  }
  return allowed;
}

/** The environment of a command that runs without a sandbox. */
export function plainEnvironment(host: Host, command: Command): Environment {
  return { ...common(host, command, true), ...command.env };
}

/** Adds what a command needs when the user's home is read-only or absent. `tmp` is as the command sees it. */
export function confinedEnvironment(host: Host, command: Command, tmp: string): Environment {
  const env = common(host, command, command.network ?? false);
  const cache = (name: string): string => path.join(command.scratch, 'cache', name);
  const atHome = (name: string): string | undefined =>
    fs.existsSync(path.join(host.home, name)) ? path.join(host.home, name) : undefined;
  // The user's package stores are read-only. A download starts a private one, which later commands keep using.
  const privateStore = (name: string): string | undefined =>
    command.network || fs.existsSync(cache(name)) ? cache(name) : undefined;
  const goModules =
    env.GOMODCACHE ?? path.join(entriesOf(env.GOPATH)[0] ?? path.join(host.home, 'go'), 'pkg/mod');

  return {
    PLAYWRIGHT_BROWSERS_PATH: atHome('.cache/ms-playwright'),
    ...env,
    ...(!command.network && { ...OFFLINE, GOPROXY: `${pathToFileURL(goModules).href}/cache/download,off` }),
    TMPDIR: tmp,
    XDG_CACHE_HOME: cache(''),
    npm_config_cache: cache('npm'),

    PIP_CACHE_DIR: cache('pip'),
    GOCACHE: cache('go-build'),
    GOMODCACHE: privateStore('go-modules') ?? goModules,
    // Go would write its modules read-only, and the scratch folder could not be removed.
    GOFLAGS: `${env.GOFLAGS ?? ''} -modcacherw`.trim(),
    COREPACK_HOME: privateStore('corepack') ?? env.COREPACK_HOME ?? atHome('.cache/node/corepack'),
    CARGO_HOME: privateStore('cargo') ?? env.CARGO_HOME,
    GRADLE_USER_HOME: cache('gradle'),
    GRADLE_RO_DEP_CACHE: atHome('.gradle/caches'),
    ...command.env,
  };
}

function common(host: Host, command: Command, network: boolean): Environment {
  const env = allowedVariables(host.env, network);
  // When the user's whole home is the workspace, the toolchains in it are not in the copy.
  if (command.folder !== null && !isWithin(command.folder, host.home)) {
    for (const [name, value] of Object.entries(env)) {
      env[name] = value
        .split(path.delimiter)
        .map((entry) => intoCopy(entry, command))
        .join(path.delimiter);
    }
  }
  const existing = (names: string[]): string[] =>
    names.map((name) => path.join(command.dir, name)).filter((file) => fs.existsSync(file));
  // An editor seldom starts with the project's virtualenv active.
  const [venv] = existing(['.venv/pyvenv.cfg', 'venv/pyvenv.cfg']).map((file) => path.dirname(file));
  const first = venv && path.join(venv, process.platform === 'win32' ? 'Scripts' : 'bin');
  return {
    ...env,
    ...UNATTENDED,
    ...(venv && { VIRTUAL_ENV: venv }),
    ...(existing(['pnpm-lock.yaml']).length > 0 && pnpmSettings(command.scratch)),
    PATH: [first, env.PATH, ...existing(['node_modules/.bin'])].filter(Boolean).join(path.delimiter),
    HOME: host.home,
    GIT_CONFIG_GLOBAL: path.join(command.scratch, 'gitconfig'),
    // In a copy without history, git must not find a repository of the user's further up.
    GIT_CEILING_DIRECTORIES: host.plntHome,
  };
}

/** Only for a pnpm project: npm warns about settings that it doesn't know. */
function pnpmSettings(scratch: string): Environment {
  const settings = {
    // Packages are hard links into the store, so an edit in the copy would alter the user's own.
    store_dir: path.join(scratch, 'cache', 'pnpm-store'),
    // pnpm takes a moved node_modules for a stale one, and would reinstall it before every script.
    verify_deps_before_run: 'false',
    confirm_modules_purge: 'false',
  };
  // The prefix changed in pnpm 11.
  return Object.fromEntries(
    Object.entries(settings).flatMap(([name, value]) =>
      ['npm', 'pnpm'].map((prefix) => [`${prefix}_config_${name}`, value]),
    ),
  );
}
