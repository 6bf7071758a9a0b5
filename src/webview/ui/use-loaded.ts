import { useEffect, useState } from 'preact/hooks';

/** Loads again when `inputs` change. The old value stays on show meanwhile, and a late answer is dropped. */
export function useLoaded<T>(load: () => Promise<T>, inputs: unknown[]): { value?: T; error?: unknown } {
  const [state, setState] = useState<{ value?: T; error?: unknown }>({});
  useEffect(() => {
    let current = true;
    load().then(
      (value) => current && setState({ value }),
      (error: unknown) => current && setState({ error }),
    );
    return () => void (current = false);
  }, inputs);
  return state;
}
