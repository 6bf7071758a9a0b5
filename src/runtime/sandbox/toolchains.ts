/** What a sandboxed command may read of the user's home, and of other places outside the system's folders. */
import fs from 'node:fs';
import path from 'node:path';
import type { Host } from './command.ts';
import { entriesOf, isWithin, spellings } from './paths.ts';

const words = (text: string): string[] => text.trim().split(/\s+/);

/** Programs and downloaded packages. A folder that may also hold a login is listed by its parts. */
const IN_HOME = words(`
  .nvm .volta .fnm .local/share/fnm .nodenv .bun/bin .deno/bin .local/share/pnpm Library/pnpm .yarn/berry/cache
  .cache/node/corepack .cache/ms-playwright Library/Caches/ms-playwright .cache/puppeteer
  .pyenv .virtualenvs .local/share/virtualenvs .cache/pypoetry/virtualenvs .local/share/pypoetry/venv .local/lib
  .local/pipx .local/share/pipx .local/share/uv/python .local/share/uv/tools .rye/py Library/Python
  .conda/envs miniconda3 anaconda3 miniforge3 mambaforge micromamba .pixi/envs
  .rustup .cargo/bin .cargo/registry .cargo/git go/pkg/mod sdk .goenv
  .sdkman/candidates .jdks .jenv .m2/repository .m2/wrapper .gradle/jdks .gradle/caches/modules-2
  .rbenv .rvm .gem/ruby .local/share/gem/ruby .nuget/packages .ghcup .opam .pub-cache/hosted
  .asdf .local/share/mise .tool-versions .python-version .nix-profile .local/state/nix/profiles
`);

/** Settings that name a mirror or a version. Each is shown only while it holds nothing like a login. */
const SETTINGS = words(`
  .npmrc .yarnrc .yarnrc.yml .config/pip/pip.conf .pip/pip.conf .config/uv/uv.toml .condarc
  .cargo/config.toml .cargo/config .config/go/env .m2/settings.xml .config/mise/config.toml
`);

/** Variables that move a toolchain, each with the parts of that folder to show. */
const MOVED: Record<string, string[]> = {
  ...Object.fromEntries(
    words(`
      NVM_DIR VOLTA_HOME FNM_DIR PNPM_HOME COREPACK_HOME PLAYWRIGHT_BROWSERS_PATH PYENV_ROOT VIRTUAL_ENV CONDA_PREFIX
      RUSTUP_HOME GOROOT GOMODCACHE JAVA_HOME MAVEN_HOME RBENV_ROOT GEM_HOME DOTNET_ROOT ANDROID_HOME
      ASDF_DIR ASDF_DATA_DIR MISE_DATA_DIR
    `).map((name) => [name, ['.']]),
  ),
  CARGO_HOME: ['bin', 'registry', 'git'],
  GOPATH: ['pkg/mod'],
};
export const TOOLCHAIN_VARIABLES = Object.keys(MOVED);

export const CERTIFICATE_VARIABLES = words(`
  SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS REQUESTS_CA_BUNDLE CURL_CA_BUNDLE GIT_SSL_CAINFO PIP_CERT
  CARGO_HTTP_CAINFO NIX_SSL_CERT_FILE
`);

/** A folder with one of these is an installation as a whole: a virtualenv, conda, Node, a JDK, Go, Homebrew. */
const MARKS = words('pyvenv.cfg conda-meta include/node lib/modules pkg/tool Cellar');
const BESIDE_BIN = words('lib lib64 libexec include');

/** Never shown, even when PATH or a variable leads into them. */
const LOGINS = words('.ssh .gnupg .aws .azure .kube .config/gcloud .config/gh .password-store');

export const URL_WITH_LOGIN = /:\/\/[^/\s]*@/;

export function holdsLogin(file: string): boolean {
  try {
    const text = fs.readFileSync(file, 'utf8');
    return URL_WITH_LOGIN.test(text) || /token|passw|passphrase|secret|auth|(api|private).?key/i.test(text);
  } catch {
    return false;
  }
}

/** Existing folders and files. They come from the user's environment alone, never from a command or the copy. */
export function toolchainsOf({ env, home }: Host, hidden: string[]): string[] {
  const settings = [
    ...SETTINGS.map((name) => path.join(home, name)),
    ...entriesOf(env.CARGO_HOME).map((dir) => path.join(dir, 'config.toml')),
  ];
  const wanted = [
    ...IN_HOME.map((name) => path.join(home, name)),
    ...settings.filter((file) => fs.existsSync(file) && !holdsLogin(file)),
    ...Object.entries(MOVED).flatMap(([name, parts]) =>
      entriesOf(env[name]).flatMap((dir) => parts.map((part) => path.join(dir, part))),
    ),
    ...[...CERTIFICATE_VARIABLES, 'LD_LIBRARY_PATH'].flatMap((name) => entriesOf(env[name])),
    // WSL puts Windows' folders on PATH. They are slow to reach, and their programs can't run in the sandbox.
    ...spellings(entriesOf(env.PATH).filter((dir) => !/^\/mnt\/[a-z]\//.test(dir))).flatMap(installationOf),
  ];
  const homes = spellings([home]);
  const holdsHome = (dir: string): boolean => homes.some((each) => isWithin(dir, each));
  const closed = spellings([...hidden, ...LOGINS.map((name) => path.join(home, name))]).filter(
    (dir) => !holdsHome(dir),
  );
  const shared = spellings(['/tmp', '/run', '/var', path.join(home, '.config'), path.join(home, '.local')]);
  const isFit = (file: string): boolean =>
    !holdsHome(file) && !shared.includes(file) && !closed.some((dir) => `${file}/`.startsWith(`${dir}/`));
  return wanted.map((file) => spellings([file])).flatMap((both) => (both.every(isFit) ? both : []));
}

function installationOf(entry: string): string[] {
  if (path.basename(entry) !== 'bin') return [entry];
  const prefix = path.dirname(entry);
  const whole = MARKS.some((mark) => fs.existsSync(path.join(prefix, mark)));
  return [entry, ...(whole ? [prefix] : []), ...BESIDE_BIN.map((name) => path.join(prefix, name))];
}
