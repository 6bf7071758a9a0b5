import { scratch } from './scratch.ts';

/** A bundle's files. `runtime` and `more` are TOML: the body of that table, and whatever follows it. */
export function bundleFiles({
  name = 'helper',
  version = '1.0.0',
  runtime = 'tools = ["read_file"]',
  more = '',
  files = {},
} = {}) {
  return {
    'skill.toml': `[meta]\nname = "${name}"\nversion = "${version}"\ndescription = "Helps."\n\n[runtime]\n${runtime}\n\n${more}\n`,
    'prompt.md': 'You help.\n',
    ...files,
  };
}

export const bundleFolder = (options?) => scratch(bundleFiles(options));

/** Installs such a bundle, and returns the fields that make a session of it. */
export async function withBundle(runtime, options?, config?) {
  return { bundle: (await runtime.call('prepare_bundle', { bundle: bundleFolder(options), config })).name };
}
