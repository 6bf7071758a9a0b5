/** The fields of a settings form, from a bundle's config_schema.json. The runtime alone validates. */
import type { Config } from '../../runtime/protocol/bundles.ts';
import { isObject } from '../../runtime/protocol/json.ts';

const MAX_DEPTH = 8;

export interface Choice {
  label: string;
  value: unknown;
}

export interface Field {
  key: string;
  label: string;
  description: string | undefined;
  required: boolean;
  /** Undefined when the schema has none. */
  fallback: unknown;
  /** `json` is for whatever no plainer control can hold. */
  control: 'text' | 'paragraph' | 'number' | 'switch' | 'one' | 'several' | 'lines' | 'json';
  choices: Choice[];
}

const objectOf = (value: unknown): Config => (isObject(value) ? value : {});
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);
const textOf = (value: unknown): string | undefined => (typeof value === 'string' ? value : undefined);

const labelOf = (value: unknown): string => textOf(value) || JSON.stringify(value);
export const isSame = (a: unknown, b: unknown): boolean => JSON.stringify(a) === JSON.stringify(b);

/** With a local `$ref` followed, and "this or null", as generators write an optional value, read as "this". */
function flatten(node: unknown, root: Config, depth = 0): Config {
  const { $ref, ...own } = objectOf(node);
  const options = listOf(own.anyOf ?? own.oneOf ?? own.allOf).filter((one) => objectOf(one).type !== 'null');
  const steps = textOf($ref)?.startsWith('#/') ? String($ref).split('/').slice(1) : undefined;
  const base = steps
    ? steps.reduce<unknown>((at, step) => objectOf(at)[step], root)
    : options.length === 1 && options[0];
  return base && depth < MAX_DEPTH ? { ...flatten(base, root, depth + 1), ...own } : own;
}

function choicesOf(schema: Config): Choice[] {
  if (Array.isArray(schema.enum))
    return schema.enum.map((value: unknown) => ({ label: labelOf(value), value }));
  const options = listOf(schema.oneOf ?? schema.anyOf).map(objectOf);
  if (!options.every((option) => 'const' in option)) return [];
  return options.map((option) => ({
    label: textOf(option.title) ?? labelOf(option.const),
    value: option.const,
  }));
}

function typeOf(schema: Config): unknown {
  const types = [schema.type].flat().filter((type) => type !== 'null');
  return types.length === 1 ? types[0] : undefined;
}

/** `values` are those that it will show, none of which it may distort. */
function controlOf(schema: Config, root: Config, values: unknown[]): Pick<Field, 'control' | 'choices'> {
  const choices = choicesOf(schema);
  if (choices.length) return { control: 'one', choices };
  switch (typeOf(schema)) {
    case 'boolean':
      return { control: 'switch', choices };
    case 'integer':
    case 'number':
      return { control: 'number', choices };
    case 'string':
      return {
        control: values.some((value) => textOf(value)?.includes('\n')) ? 'paragraph' : 'text',
        choices,
      };
    case 'array': {
      const item = flatten(schema.items, root);
      if (choicesOf(item).length) return { control: 'several', choices: choicesOf(item) };
      const fitsLines = values.flatMap(listOf).every((value) => /^\S(.*\S)?$/.test(textOf(value) ?? ''));
      if (typeOf(item) === 'string' && fitsLines) return { control: 'lines', choices };
    }
  }
  return { control: 'json', choices };
}

/** `max_words` and `maxWords` read "Max words". */
function wordsOf(key: string): string {
  const words = key
    .replace(/(?<=[a-z])[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`)
    .replace(/[_-]+/g, ' ');
  return words.trim().replace(/^./, (letter) => letter.toUpperCase()) || key;
}

export function fieldsOf(schema: Config | null, given: Config): Field[] {
  const root = schema ?? {};
  const { properties, required } = flatten(root, root);
  return Object.entries(objectOf(properties)).map(([key, node]) => {
    const property = flatten(node, root);
    return {
      key,
      label: textOf(objectOf(node).title) ?? wordsOf(key),
      description: textOf(property.description),
      required: listOf(required).includes(key) && property.default === undefined,
      fallback: property.default,
      ...controlOf(property, root, [property.default, given[key]]),
    };
  });
}

/** A value as it stands in a field that is typed into. */
export function spell({ control }: Field, value: unknown): string {
  if (value === undefined || (value === null && control !== 'json')) return '';
  if (control === 'lines') return listOf(value).join('\n');
  return control !== 'json' && typeof value === 'string' ? value : JSON.stringify(value, null, 2);
}

/** What was typed, as a value. Undefined leaves the setting unset. Throws what the user must mend. */
export function parse({ control, fallback }: Field, text: string): unknown {
  const empty = text.trim() === '';
  switch (control) {
    case 'number':
      if (empty) return undefined;
      if (/^\s*[-+]?[\d.]+(e[-+]?\d+)?\s*$/i.test(text) && Number.isFinite(Number(text))) return Number(text);
      throw new Error('Write a number, such as 1500 or 0.5.');
    case 'lines':
      if (empty && fallback === undefined) return undefined;
      return text.split('\n').flatMap((line) => line.trim() || []);
    case 'json':
      try {
        return empty ? undefined : JSON.parse(text);
      } catch {
        throw new Error('Write it as JSON, with text in double quotes.');
      }
    default:
      return text === '' && typeof fallback !== 'string' ? undefined : text;
  }
}
