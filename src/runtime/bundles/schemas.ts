import path from 'node:path';
import type { ErrorObject } from 'ajv';
import type { Config } from '../protocol/bundles.ts';
import { describeIssues, messageOf, PlntError } from '../protocol/errors.ts';
import { fileError } from '../tools/authored.ts';
import { type Bundle, schemaFileOf } from './bundle.ts';
import { MANIFEST_FILE } from './manifest.ts';

/** Fills in defaults, and throws an error that names each field that does not fit. */
export type Validate = (value: unknown) => void;

let compiler: Promise<(schema: Config) => Validate> | undefined;

async function loadCompiler(): Promise<(schema: Config) => Validate> {
  const { Ajv2020 } = await import('ajv/dist/2020.js');
  const options = {
    allErrors: true,
    useDefaults: true,
    strict: false,
    validateFormats: false,
    addUsedSchema: false,
  };
  const ajv = new Ajv2020(options);
  return (schema) => {
    // Editors write older `$schema` addresses by habit. Every schema is read as draft 2020-12.
    const draft = { ...schema, $schema: undefined };
    const validate = ajv.compile(draft);
    ajv.removeSchema(draft);
    return (value) => {
      if (!validate(value)) throw new Error(describeIssues((validate.errors ?? []).map(toIssue)));
    };
  };
}

function toIssue({ instancePath, params, message }: ErrorObject): { path: string[]; message: string } {
  const path = instancePath.split('/').slice(1);
  if ('additionalProperty' in params)
    return { path: [...path, String(params.additionalProperty)], message: 'not known' };
  if ('missingProperty' in params)
    return { path: [...path, String(params.missingProperty)], message: 'required' };
  if ('allowedValues' in params)
    return { path, message: `must be one of ${JSON.stringify(params.allowedValues)}` };
  return { path, message: message ?? 'not valid' };
}

async function compile(schema: Config, place: string): Promise<Validate> {
  const build = await (compiler ??= loadCompiler());
  try {
    return build(schema);
  } catch (error) {
    throw fileError(place, messageOf(error), 'Write it as JSON Schema, draft 2020-12.');
  }
}

export async function responseValidator({ dir, manifest }: Bundle): Promise<Validate | undefined> {
  const place = `${path.join(dir, MANIFEST_FILE)}: response_schema`;
  return manifest.response_schema && (await compile(manifest.response_schema, place));
}

function configValidator({ dir, manifest, configSchema }: Bundle): Promise<Validate> {
  const noSettings = { type: 'object', additionalProperties: false };
  return compile(configSchema ?? noSettings, path.join(dir, schemaFileOf(manifest)));
}

export async function checkSchemas(bundle: Bundle): Promise<void> {
  await responseValidator(bundle);
  await configValidator(bundle);
}

/** The given config with the schema's defaults filled in. */
export async function completeConfig(bundle: Bundle, given: Config): Promise<Config> {
  const validate = await configValidator(bundle);
  const config = structuredClone(given);
  try {
    validate(config);
  } catch (error) {
    const settings = Object.keys(bundle.configSchema?.properties ?? {}).join(', ');
    const hint = settings ? `Its settings are ${settings}.` : 'It has no settings.';
    throw new PlntError(
      'invalid',
      `The config of ${bundle.manifest.meta.name} is wrong. ${messageOf(error)}.`,
      hint,
    );
  }
  return config;
}
