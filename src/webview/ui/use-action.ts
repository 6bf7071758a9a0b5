import { useState } from 'preact/hooks';

export interface Action {
  busy: boolean;
  /** What the last attempt threw. */
  error: unknown;
  /** Resolves to whether the work succeeded. */
  run: (work: () => Promise<unknown>) => Promise<boolean>;
  dismiss: () => void;
}

export function useAction(): Action {
  const [state, setState] = useState<{ busy: boolean; error?: unknown }>({ busy: false });
  const run: Action['run'] = async (work) => {
    setState({ busy: true });
    try {
      await work();
      setState({ busy: false });
      return true;
    } catch (error) {
      setState({ busy: false, error });
      return false;
    }
  };
  return { busy: state.busy, error: state.error, run, dismiss: () => setState({ busy: false }) };
}
