import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { connect } from '../web/page.tsx';
import { type Account, accountOf, savedToken } from './account.ts';
import { Loaded, useData } from './parts.tsx';
import { Shell } from './shell.tsx';
import { SignIn } from './sign-in.tsx';

export function App(): VNode {
  const [changed, setChanged] = useState<Account | null>();
  const start = useData(async () => {
    const health = await connect()('health', {});
    const token = health.dev ? undefined : savedToken();
    return { ...health, saved: health.dev || token ? await accountOf(token) : null };
  }, []);
  if (!start.value) {
    return (
      <main class="gate">
        <Loaded data={start}>{() => null}</Loaded>
      </main>
    );
  }
  const { saved, version } = start.value;
  const account = changed === undefined ? saved : changed;
  return account ? (
    <Shell account={account} version={version} onRefused={() => setChanged(null)} />
  ) : (
    <SignIn refused={changed === null} onSignIn={setChanged} />
  );
}
