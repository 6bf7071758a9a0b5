import path from 'node:path';
import type { BundleSummary, Config } from '../protocol/bundles.ts';
import { messageOf } from '../protocol/errors.ts';
import { BUILTIN_TOOLS } from '../tools/builtin.ts';
import { type BundleFiles, digestOf, readBundleFiles, textIn } from './bundle-files.ts';
import { bundleError, type Manifest, MANIFEST_FILE, parseManifest } from './manifest.ts';

const PLACEHOLDER = /\{\{\s*config\.([\w-]+)\s*\}\}/g;

export interface Bundle {
  dir: string;
  files: BundleFiles;
  digest: string;
  manifest: Manifest;
  /** With its examples, and its placeholders still in it. */
  prompt: string;
  configSchema: Config | null;
}

/** Reads a bundle and checks all but its schemas, which `checkSchemas` does at the cost of loading a validator. */
export function readBundle(dir: string, files = readBundleFiles(dir)): Bundle {
  const at = (name: string): string => path.join(dir, name);
  const need = (name: string, hint: string): string => {
    const text = textIn(files, name);
    if (!text?.trim())
      throw bundleError(at(name), text === undefined ? 'there is no such file' : 'it is empty', hint);
    return text;
  };
  const manifest = parseManifest(need(MANIFEST_FILE, 'A bundle needs a manifest.'), at(MANIFEST_FILE));

  const { tools, require_tool } = manifest.runtime;
  const unknown = tools.find((tool) => !(BUILTIN_TOOLS as readonly string[]).includes(tool));
  if (unknown !== undefined) {
    const hint = `The tools are ${BUILTIN_TOOLS.join(', ')}.`;
    throw bundleError(at(MANIFEST_FILE), `runtime.tools: there is no tool "${unknown}"`, hint);
  }
  if (require_tool !== undefined && !tools.includes(require_tool)) {
    throw bundleError(at(MANIFEST_FILE), `runtime.require_tool: "${require_tool}" is not in runtime.tools`);
  }

  const schemaFile = schemaFileOf(manifest);
  const schemaText = manifest.install.config_schema
    ? need(schemaFile, `${MANIFEST_FILE} names it as install.config_schema.`)
    : textIn(files, schemaFile);
  const configSchema = schemaText === undefined ? null : parseSchema(schemaText, at(schemaFile));

  const texts = {
    'prompt.md': need('prompt.md', "It holds the agent's instructions."),
    'examples.md': textIn(files, 'examples.md') ?? '',
  };
  for (const [name, text] of Object.entries(texts)) {
    for (const { 0: placeholder, 1: key = '', index } of text.matchAll(PLACEHOLDER)) {
      if (Object.hasOwn(configSchema?.properties ?? {}, key)) continue;
      const place = `${at(name)}:${text.slice(0, index).split('\n').length}`;
      throw bundleError(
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
  return { dir, files, digest: digestOf(files), manifest, prompt, configSchema };
}

export function schemaFileOf(manifest: Manifest): string {
  return path.posix.normalize(manifest.install.config_schema ?? 'config_schema.json');
}

function parseSchema(text: string, file: string): Config {
  let schema: unknown;
  try {
    schema = JSON.parse(text);
  } catch (error) {
    throw bundleError(file, messageOf(error));
  }
  if (typeof schema !== 'object' || schema === null || Array.isArray(schema)) {
    throw bundleError(file, 'a schema must be a JSON object');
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
    config_schema: configSchema,
  };
}
