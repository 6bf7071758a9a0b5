import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { WebLink } from '../run/links.tsx';
import { Button } from '../ui/button.tsx';
import { Failure } from '../ui/notice.tsx';
import { Progress } from '../ui/progress.tsx';
import { useAction } from '../ui/use-action.ts';
import type { ScreenProps } from './screen.ts';
import { Page } from './welcome.tsx';

const KEYS_URL = 'https://console.anthropic.com/settings/keys';

/** The first-run screen. The key is never put into the view's saved state. */
export function Connect({ client, command }: ScreenProps): VNode {
  const [key, setKey] = useState('');
  const connecting = useAction();
  const submit = (event: Event): void => {
    event.preventDefault();
    void connecting.run(() => client('connect', { key: key.trim() }));
  };
  return (
    <Page
      icon="plug"
      title="Connect a model"
      text="plnt’s agents work in a private copy of your folder, and you review every change."
    >
      <form class="connect" onSubmit={submit}>
        <label for="key">Anthropic API key</label>
        <input
          id="key"
          type="password"
          placeholder="sk-ant-…"
          autocomplete="off"
          required
          aria-describedby="key-note"
          aria-invalid={connecting.error !== undefined}
          value={key}
          onInput={(event) => setKey(event.currentTarget.value)}
        />
        <Failure error={connecting.error} />
        <Button look="primary" disabled={connecting.busy}>
          Connect
        </Button>
        {connecting.busy ? (
          <Progress>Checking the key…</Progress>
        ) : (
          <p id="key-note" class="muted small">
            Kept in VS Code’s secret storage. <WebLink url={KEYS_URL}>Get a key</WebLink>
          </p>
        )}
      </form>
      <p class="or">or</p>
      <div class="choices">
        <Button onClick={command('select_model')}>Use another model</Button>
        <Button icon="play" onClick={command('play_demo')}>
          Play the scripted demo
        </Button>
        <p class="muted small">The demo needs no key, and works on a sample project.</p>
      </div>
    </Page>
  );
}
