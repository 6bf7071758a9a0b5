import type { VNode } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';
import type { AgentsState, EntryId } from '../../runtime/protocol/agents-view.ts';
import { Button } from '../ui/button.tsx';
import { useRemembered } from '../ui/memory.ts';
import { DismissibleFailure, Failure, Notice } from '../ui/notice.tsx';
import { Progress } from '../ui/progress.tsx';
import { Details } from './details.tsx';
import { List } from './list.tsx';
import { type View, ViewContext } from './view.ts';

export function App({ client }: Pick<View, 'client'>): VNode {
  const [state, setState] = useState<AgentsState>();
  const [error, setError] = useState<unknown>();
  const [selected, setSelected] = useRemembered<EntryId | null>('selected', null);
  const [turn, setTurn] = useRemembered('turn', 0);
  const page = useRef<HTMLElement>(null);
  useLayoutEffect(() => void client('watch_state', {}, { onItem: setState }).catch(setError), []);

  function select(id: EntryId | null): void {
    setError(undefined);
    setSelected(id);
    page.current?.scrollTo(0, 0);
    // Where only one of the list and the details fits, the focus would go with the one that is hidden.
    const left = page.current?.previousElementSibling?.querySelector<HTMLElement>('[aria-current]');
    requestAnimationFrame(() => {
      if (!document.activeElement?.checkVisibility() || document.activeElement === document.body)
        (id ? page.current : left)?.focus();
    });
  }

  const wanted = state?.wanted;
  useLayoutEffect(() => {
    if (!wanted || wanted.turn === turn) return;
    setTurn(wanted.turn);
    select(wanted.id);
  }, [wanted?.turn]);

  const failure = state?.failure && <Notice kind="error" message={state.failure} alert />;
  if (!state?.overview) {
    return (
      <main class="waiting">
        <Failure error={error} />
        {failure || <Progress>Reading your agents…</Progress>}
      </main>
    );
  }

  const { overview, folder, trusted } = state;
  const act: View['act'] = (name, input) => {
    setError(undefined);
    client(name, input).catch(setError);
  };
  const view: View = {
    overview,
    client,
    act,
    select,
    command: (command, name) => () => act('run_command', { command, name }),
    short: (text) => (folder ? text.replaceAll(`${folder}/`, '').replaceAll(`${folder}\\`, '') : text),
  };
  return (
    <ViewContext.Provider value={view}>
      <div class={`agents ${selected ? 'selected' : ''}`}>
        <div class="alerts">
          {failure}
          <DismissibleFailure error={error} onDismiss={() => setError(undefined)} />
        </div>
        <List selected={selected} trusted={trusted} />
        <main class="details" ref={page} tabIndex={-1}>
          <div class="back">
            <Button look="link" icon="arrow-left" onClick={() => select(null)}>
              All agents
            </Button>
          </div>
          <Details key={selected} id={selected} />
        </main>
      </div>
    </ViewContext.Provider>
  );
}
