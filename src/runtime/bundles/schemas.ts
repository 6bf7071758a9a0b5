import path from 'node:path';
import type { ErrorObject } from 'ajv';
import type { Ajv2020 } from 'ajv/dist/2020.js';
import type { Config } from '../protocol/bundles.ts';
import { describeIssues, messageOf, PlntError } from '../protocol/errors.ts';
import { fileError, jsonLineOf } from '../tools/authored.ts';
import { textIn } from './bundle-files.ts';
import { type Bundle, placeInManifest, schemaFileOf } from './bundle.ts';

const HINT = 'Write it as JSON Schema, draft 2020-12.';

const NOT_KNOWN = 'not known';

interface Issue {
  path: string[];
  message: string;
}

/** Fills in defaults, and throws an error that names each field that does not fit. Its `cause` lists them. */
export type Validate = (value: unknown) => void;

let loading: Promise<Ajv2020> | undefined;

async function loadAjv(): Promise<Ajv2020> {
  const { Ajv2020 } = await import('ajv/dist/2020.js');
  return new Ajv2020({
    allErrors: true,
    useDefaults: true,
    strict: false,
    validateFormats: false,
    addUsedSchema: false,
  });
}

function toIssue({ instancePath, params, message }: ErrorObject): Issue {
  const path = instancePath.split('/').slice(1);
  const stray = (params.additionalProperty ?? params.unevaluatedProperty) as string | undefined;
  if (stray !== undefined) return { path: [...path, stray], message: NOT_KNOWN };
  if ('missingProperty' in params)
    return { path: [...path, String(params.missingProperty)], message: 'required' };
  if ('allowedValues' in params)
    return { path, message: `must be one of ${JSON.stringify(params.allowedValues)}` };
  return { path, message: message ?? 'not valid' };
}

/** `refuse` gets the steps to the fault, as far as they are known. */
async function compile(
  schema: Config,
  refuse: (steps: string[], problem: string) => PlntError,
): Promise<Validate> {
  const ajv = await (loading ??= loadAjv());
  // Editors write older `$schema` addresses by habit. Every schema is read as draft 2020-12.
  const draft = { ...schema, $schema: undefined };
  const fault = ajv.validateSchema(draft) === false ? ajv.errors?.map(toIssue)[0] : undefined;
  if (fault) throw refuse(fault.path, describeIssues([fault]));
  try {
    const validate = ajv.compile(draft);
    return (value) => {
      if (validate(value)) return;
      const issues = (validate.errors ?? []).map(toIssue);
      throw new Error(describeIssues(issues), { cause: issues });
    };
  } catch (error) {
    throw refuse([], messageOf(error));
  } finally {
    ajv.removeSchema(draft);
  }
}

export async function responseValidator(bundle: Bundle): Promise<Validate | undefined> {
  const schema = bundle.manifest.response_schema;
  const refuse = (steps: string[], problem: string): PlntError =>
    fileError(placeInManifest(bundle, 'response_schema', ...steps), `response_schema: ${problem}`, HINT);
  return schema && (await compile(schema, refuse));
}

function configValidator({ dir, files, manifest, configSchema }: Bundle): Promise<Validate> {
  const name = schemaFileOf(manifest);
  return compile(configSchema ?? { type: 'object', additionalProperties: false }, (steps, problem) => {
    const line = steps.length ? jsonLineOf(textIn(files, dir, name) ?? '', steps) : undefined;
    return fileError({ file: path.join(dir, name), line }, problem, HINT);
  });
}

export async function checkSchemas(bundle: Bundle): Promise<void> {
  await responseValidator(bundle);
  await configValidator(bundle);
}

/** `given`, less the settings that the bundle's schema has no place for. */
export async function knownSettings(bundle: Bundle, given: Config): Promise<Config> {
  const validate = await configValidator(bundle);
  try {
    validate(structuredClone(given));
    return given;
  } catch (error) {
    const issues = (error as { cause?: Issue[] }).cause ?? [];
    const unknown = issues.flatMap(({ path, message }) =>
      message === NOT_KNOWN && path.length === 1 ? path : [],
    );
    return Object.fromEntries(Object.entries(given).filter(([key]) => !unknown.includes(key)));
  }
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
