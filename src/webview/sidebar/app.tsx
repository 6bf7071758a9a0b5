import type { VNode } from 'preact';
import { useContext, useLayoutEffect, useMemo, useState } from 'preact/hooks';
import { type SidebarState, TAB_SESSION } from '../../runtime/protocol/sidebar.ts';
import { type HostActions, HostContext } from '../run/host.ts';
import { MemoryContext } from '../ui/memory.ts';
import { DismissibleFailure } from '../ui/notice.tsx';
import { Chat } from './chat.tsx';
import { Connect } from './connect.tsx';
import type { ScreenProps } from './screen.ts';
import { Sessions } from './sessions.tsx';
import { Untrusted } from './welcome.tsx';

export function App({ client }: Pick<ScreenProps, 'client'>): VNode {
  const [state, setState] = useState<SidebarState>();
  const [error, setError] = useState<unknown>();
  useLayoutEffect(() => void client('watch_state', {}, { onItem: setState }).catch(setError), []);

  const act: ScreenProps['act'] = (name, input) => {
    setError(undefined);
    client(name, input).catch(setError);
  };
  const command: ScreenProps['command'] = (name) => () => act('run_command', { command: name });
  const session_id = state?.session_id ?? '';
  const memory = useContext(MemoryContext);
  useLayoutEffect(() => {
    if (state?.place === 'tab') memory.set(TAB_SESSION, session_id);
  }, [session_id]);
  const host = useMemo(
    (): HostActions => ({
      openFile: (path, line) => act('open_file', { path, line }),
      openLink: (url) => act('open_link', { url }),
      copyText: (text) => client('copy_text', { text }),
      answerApproval: (approval_id, answer) => client('answer_approval', { session_id, approval_id, answer }),
      includeHint: 'To give agents one of these, add it to the setting plnt.workspace.include.',
    }),
    [session_id],
  );

  const Screen = state && screenOf(state);
  return (
    <main class="sidebar">
      <div class="column problem">
        <DismissibleFailure error={error} onDismiss={() => setError(undefined)} />
      </div>
      <HostContext.Provider value={host}>
        {Screen && <Screen client={client} state={state} act={act} command={command} />}
      </HostContext.Provider>
    </main>
  );
}

function screenOf({ trusted, screen, model, session_id }: SidebarState): (props: ScreenProps) => VNode {
  if (!trusted) return Untrusted;
  if (screen === 'sessions') return Sessions;
  return model === null && session_id === null ? Connect : Chat;
}
