import path from 'node:path';
import type { BundleSummary, Config } from '../protocol/bundles.ts';
import { fileError, lineAt, parseJson, type Place } from '../tools/authored.ts';
import { BUILTIN_TOOLS } from '../tools/builtin.ts';
import { languageOf } from '../tools/custom/programs.ts';
import { SKILL_TOOL } from '../tools/skill.ts';
import { type BundleFiles, digestOf, readBundleFiles, textIn } from './bundle-files.ts';
import { type Manifest, MANIFEST_FILE, manifestLineOf, parseManifest } from './manifest.ts';

export const PLACEHOLDER = /\{\{\s*config\.([\w-]+)\s*\}\}/g;

export interface Bundle {
  dir: string;
  files: BundleFiles;
  digest: string;
  manifest: Manifest;
  /** With its examples, and its placeholders still in it. */
  prompt: string;
  configSchema: Config | null;
  /** The names in `runtime.tools` that are its own code, and the files that define tools. */
  ownTools: string[];
  toolFiles: string[];
}

/** Reads a bundle and checks all but its schemas, which `checkSchemas` does at the cost of loading a validator. */
export function readBundle(dir: string, files = readBundleFiles(dir)): Bundle {
  const at = (name: string): string => path.join(dir, name);
  const need = (name: string, hint: string): string => {
    const text = textIn(files, dir, name);
    if (!text?.trim())
      throw fileError(at(name), text === undefined ? 'there is no such file' : 'it is empty', hint);
    return text;
  };
  const manifest = parseManifest(need(MANIFEST_FILE, 'A bundle needs a manifest.'), at(MANIFEST_FILE));

  const { tools, require_tool } = manifest.runtime;
  const ownTools = [...new Set(tools)].filter((tool) => ![...BUILTIN_TOOLS, SKILL_TOOL].includes(tool));
  const sources = ownTools.length ? toolSourcesOf(files) : new Map<string, string>();
  // Loading runs no code, so only a name that no file mentions is known to be wrong. The rest show when they start.
  const words = new Set(
    [...sources.values()].flatMap((source) =>
      [/\w+/g, /[\w-]+/g].flatMap((word) => source.match(word) ?? []),
    ),
  );
  const unknown = ownTools.find((tool) => tool.length > 64 || !words.has(tool));
  if (unknown !== undefined) {
    const hint = `Built in are ${BUILTIN_TOOLS.join(', ')}. Define any other in a file in tools/ that imports plnt.`;
    throw fileError(
      placeInManifest({ dir, files }, 'runtime', 'tools'),
      `runtime.tools: there is no tool "${unknown}"`,
      hint,
    );
  }
  if (require_tool !== undefined && !tools.includes(require_tool)) {
    throw fileError(
      placeInManifest({ dir, files }, 'runtime', 'require_tool'),
      `runtime.require_tool: "${require_tool}" is not in runtime.tools`,
      'Add it there.',
    );
  }

  const schemaFile = schemaFileOf(manifest);
  const schemaText = manifest.install.config_schema
    ? need(schemaFile, `${MANIFEST_FILE} names it as install.config_schema.`)
    : textIn(files, dir, schemaFile);
  const configSchema = schemaText === undefined ? null : parseSchema(schemaText, at(schemaFile));

  const texts = {
    'prompt.md': need('prompt.md', "It holds the agent's instructions."),
    'examples.md': textIn(files, dir, 'examples.md') ?? '',
  };
  for (const [name, text] of Object.entries(texts)) {
    for (const { 0: placeholder, 1: key = '', index } of text.matchAll(PLACEHOLDER)) {
      if (Object.hasOwn(configSchema?.properties ?? {}, key)) continue;
      const place = { file: at(name), line: lineAt(text, index) };
      throw fileError(
        place,
        `${placeholder} names no setting`,
        `Add "${key}" to the properties in ${schemaFile}.`,
      );
    }
  }
  const prompt = Object.values(texts)
    .map((text) => text.trim())
    .filter(Boolean)
    .join('\n\n');
  return {
    dir,
    files,
    digest: digestOf(files),
    manifest,
    prompt,
    configSchema,
    ownTools,
    toolFiles: [...sources.keys()],
  };
}

/** The files directly in `tools/` that import plnt. The others are only there to be imported. */
function toolSourcesOf(files: BundleFiles): Map<string, string> {
  const candidates = [...files].filter(([name]) => /^tools\/[^/]+$/i.test(name) && languageOf(name));
  const sources = candidates.map(([name, bytes]) => [name, bytes.toString()] as const);
  return new Map(sources.filter(([, source]) => /\b(from|import)\s*['"]?plnt\b/.test(source)));
}

export function placeInManifest({ dir, files }: Pick<Bundle, 'dir' | 'files'>, ...steps: string[]): Place {
  return {
    file: path.join(dir, MANIFEST_FILE),
    line: manifestLineOf(textIn(files, dir, MANIFEST_FILE) ?? '', steps),
  };
}

export function schemaFileOf(manifest: Manifest): string {
  return path.posix.normalize(manifest.install.config_schema ?? 'config_schema.json');
}

function parseSchema(text: string, file: string): Config {
  const schema = parseJson(text, file);
  if (typeof schema !== 'object' || schema === null || Array.isArray(schema)) {
    throw fileError(
      file,
      'a schema must be a JSON object',
      'Write it as {"type": "object", "properties": {}}.',
    );
  }
  return schema as Config;
}

/** Strings go in as they are, other values as JSON, and an unset one as nothing. */
export function renderPrompt(bundle: Bundle, config: Config): string {
  return bundle.prompt.replace(PLACEHOLDER, (_, key: string) => {
    const value = Object.hasOwn(config, key) ? config[key] : '';
    return typeof value === 'string' ? value : JSON.stringify(value);
  });
}

export function summarizeBundle({ manifest, configSchema }: Bundle): BundleSummary {
  const { name, version, description, tags } = manifest.meta;
  const { tools } = manifest.runtime;
  return {
    name,
    version,
    description,
    tags,
    tools,
    required_secrets: manifest.secrets.required,
    required_servers: manifest.mcp.servers,
    config_schema: configSchema,
  };
}
