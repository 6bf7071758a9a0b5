/**
 * The little of the Fetch API that Anthropic's SDK uses. Touching Node's own `Headers` loads all of undici, which
 * takes longer than the rest of plnt's start-up, so the build hands the SDK these instead.
 */
import type { HttpResponse } from './http.ts';

export class Headers extends Map<string, string> {
  constructor(entries: Iterable<readonly [string, string]> = []) {
    super();
    for (const [name, value] of entries) this.append(name, value);
  }
  override has(name: string): boolean {
    return super.has(name.toLowerCase());
  }
  override get(name: string): string | undefined {
    return super.get(name.toLowerCase());
  }
  override set(name: string, value: string): this {
    return super.set(name.toLowerCase(), value);
  }
  override delete(name: string): boolean {
    return super.delete(name.toLowerCase());
  }
  append(name: string, value: string): void {
    this.set(name, this.has(name) ? `${this.get(name)}, ${value}` : value);
  }
}

/** The SDK only asks whether a body is one. plnt's are all JSON. */
export class FormData {}

export function responseOf({ status, headers, chunks, text }: HttpResponse): Response {
  return {
    status,
    ok: status < 300,
    headers: new Headers(Object.entries(headers).map(([name, value]) => [name, String(value)])),
    body: chunks,
    text,
    json: async (): Promise<unknown> => JSON.parse(await text()),
  } as unknown as Response;
}
