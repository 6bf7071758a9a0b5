import type { Environment } from './editor.ts';

/** The provider that an environment names, and which variables hold its address and key. */
export function modelVariables(env: Environment): Record<'provider' | 'url' | 'key', string> | undefined {
  const provider =
    env.PLNT_MODEL_PROVIDER?.trim().toLowerCase() || (env.ANTHROPIC_API_KEY?.trim() && 'anthropic');
  if (!provider) return undefined;
  const variable = (ours: string, anthropics: string): string =>
    provider === 'anthropic' && !env[ours]?.trim() ? anthropics : ours;
  return {
    provider,
    url: variable('PLNT_MODEL_URL', 'ANTHROPIC_BASE_URL'),
    key: variable('PLNT_MODEL_API_KEY', 'ANTHROPIC_API_KEY'),
  };
}
