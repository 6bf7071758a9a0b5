export type Redact = (text: string) => string;

/** Anything shorter occurs in ordinary text. */
export const MIN_SECRET_LENGTH = 6;

/** Replaces each value with its name, also where it is quoted, encoded or split into its lines. */
export function redactor(secrets: Iterable<readonly [name: string, value: string]>): Redact {
  const names = new Map<string, string>();
  for (const [name, value] of secrets) for (const form of formsOf(value)) if (form) names.set(form, name);
  if (!names.size) return (text) => text;
  const forms = [...names.keys()].sort((a, b) => b.length - a.length);
  const pattern = new RegExp(forms.map((form) => form.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')).join('|'), 'g');
  return (text) => text.replace(pattern, (form) => `[secret ${names.get(form)}]`);
}

function formsOf(value: string): string[] {
  const quote = (text: string): string => JSON.stringify(text).slice(1, -1);
  const ascii = quote(value).replace(
    /[^ -~]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const derived = [
    ...value.split('\n').map((line) => line.trim()),
    Buffer.from(value).toString('base64').replace(/=+$/, ''),
    Buffer.from(value).toString('base64url'),
  ];
  const encoded = [
    encodeURIComponent(value.toWellFormed()),
    new URLSearchParams({ v: value }).toString().slice(2),
  ];
  // A short derived form would match ordinary text.
  const long = derived.filter((form) => form.length >= 8);
  return [value, value.trim(), quote(value), quote(quote(value)), ascii, ...encoded, ...long];
}
