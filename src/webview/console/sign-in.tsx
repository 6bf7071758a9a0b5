import type { VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { PlntError } from '../../runtime/protocol/errors.ts';
import { Notice } from '../ui/notice.tsx';
import { Logo } from '../web/logo.tsx';
import { type Account, accountOf, saveToken } from './account.ts';
import { Field, Form, type Values } from './form.tsx';

interface Props {
  /** The token that was in use has stopped working. */
  refused: boolean;
  onSignIn: (account: Account) => void;
}

export function SignIn({ refused, onSignIn }: Props): VNode {
  useEffect(() => void (document.title = 'Sign in · plnt'), []);
  async function submit({ token = '', stay }: Values): Promise<void> {
    const account = await accountOf(token);
    if (!account) {
      const hint = "Use the server's PLNT_ADMIN_TOKEN, or a tenant's key, which starts with pk_.";
      throw new PlntError('unauthorized', 'This server does not know that token.', hint);
    }
    saveToken(token, stay !== undefined);
    onSignIn(account);
  }
  return (
    <main class="gate">
      <Logo suffix="console" />
      <div class="panel padded">
        <h1>Sign in</h1>
        {refused && <Notice kind="warning" message="Your token no longer works. Sign in again." alert />}
        <Form action="Sign in" onSubmit={submit}>
          <Field label="Admin token or tenant key" name="token" type="password" required autofocus />
          <label class="tick">
            <input type="checkbox" class="checkbox" name="stay" /> Stay signed in on this browser
          </label>
        </Form>
      </div>
      <p class="muted small">
        No key yet? On the server, run <code>plnt tenants create NAME</code>
      </p>
    </main>
  );
}
