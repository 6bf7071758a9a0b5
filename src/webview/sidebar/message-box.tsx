import type { RefObject, VNode } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import { folderFor, strayFolder } from '../../runtime/protocol/drafts.ts';
import { formatCost } from '../../runtime/protocol/format.ts';
import type { Transcript } from '../../runtime/protocol/transcript.ts';
import { Composer } from '../run/composer.tsx';
import { describeSpend } from '../run/status.tsx';
import { isRunning } from '../run/use-transcript.ts';
import { Button, IconButton } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Failure } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';
import { Chips } from './chips.tsx';
import { imagesIn, readImage } from './images.ts';
import type { ScreenProps } from './screen.ts';
import { comboboxOf, SuggestionList } from './suggestion-list.tsx';
import type { DraftText } from './use-draft-text.ts';
import { useSuggestions } from './use-suggestions.ts';

interface Props extends ScreenProps {
  box: RefObject<HTMLTextAreaElement | null>;
  draft: DraftText;
  transcript: Transcript | undefined;
}

/** The shared composer, with all that the editor adds to it. */
export function MessageBox(props: Props): VNode {
  const { client, state, act, command, box, draft, transcript } = props;
  const { text } = draft;
  const session_id = state.session_id ?? '';
  const suggestions = useSuggestions(props, box);
  const aside = useAction();
  /** What the user did just before sending counts for that message, however slow it is. */
  const preparing = useRef<Promise<unknown>>(Promise.resolve());
  useEffect(() => void (aside.error !== undefined && aside.dismiss()), [text, session_id]);

  const running = isRunning(transcript);
  const folder = folderFor(text, state);
  const folderName = state.folders.length > 1 && state.folders.find(({ path }) => path === folder)?.name;
  const stray = strayFolder(text, state);
  const agent = state.draft.bundle ?? transcript?.bundle;
  const working = transcript?.turns.at(-1)?.agents.filter(({ status }) => status === 'running') ?? [];
  const steerable = running && text.trim() !== '' ? working : [];

  const pick = (what: 'context' | 'agent' | 'folder') => () =>
    void aside.run(() => client('pick', { what, text })).then(() => box.current?.focus());

  function prepare(step: () => Promise<unknown>): void {
    const earlier = preparing.current;
    preparing.current = aside.run(() => earlier.then(step));
  }

  function addImages(event: Event, data: DataTransfer | null): void {
    const images = imagesIn(data);
    if (images.length === 0) return;
    event.preventDefault();
    prepare(async () => {
      for (const image of images) await client('add_image', await readImage(image));
    });
  }

  async function steer(agent_id: string): Promise<void> {
    box.current?.focus();
    if (aside.busy || !(await aside.run(() => client('steer', { session_id, agent_id, text })))) return;
    const now = box.current?.value ?? text;
    if (now.startsWith(text)) draft.set(now.slice(text.length));
  }

  function onKey(event: KeyboardEvent, submit: () => void): void {
    const [only, ...others] = steerable;
    if (!only || event.key !== 'Enter' || !event.altKey) return suggestions.onKey(event, submit);
    event.preventDefault();
    if (others.length === 0) void steer(only.id);
    else document.querySelector<HTMLElement>('.steer-row button')?.focus();
  }

  const first = transcript?.turns.length
    ? 'Send a follow-up'
    : 'Ask, or describe a change. @ adds context, / picks an agent';
  return (
    <>
      <Failure error={aside.error} />
      <Composer
        box={box}
        text={text}
        onText={draft.set}
        placeholder={running ? 'Queue a message, or steer an agent' : first}
        running={running}
        queues
        send={(message) =>
          draft.sending(() => preparing.current.then(() => client('ask', { text: message })))
        }
        stop={() => client('kill', { session_id })}
        onKey={onKey}
        field={{
          ...comboboxOf(suggestions),
          onInput() {
            if (!text) void client('warm_up', {});
            suggestions.typed();
          },
          onBlur: suggestions.close,
          onClick: suggestions.close,
          onPaste: (event) => addImages(event, event.clipboardData),
          onDrop: (event) => addImages(event, event.dataTransfer),
        }}
        above={
          <>
            <SuggestionList {...suggestions} />
            <Chips
              state={state}
              folder={folder}
              remove={(key) => {
                act('remove_chip', { key });
                box.current?.focus();
              }}
            />
            {stray && (
              <p class="caveat" role="note">
                This chat can’t change {stray.name}. Start a new chat for that folder.
              </p>
            )}
          </>
        }
        below={
          steerable.length > 0 && (
            <div class="steer-row" role="group" aria-label="Steer a running agent" title="Alt+Enter">
              <span>Enter queues it. Or tell now:</span>
              {steerable.map(({ id }) => (
                <Button key={id} onClick={() => void steer(id)}>
                  {id}
                </Button>
              ))}
            </div>
          )
        }
      >
        <div class="composer-choices">
          <IconButton icon="attach" label="Add context" onClick={pick('context')} />
          <Choice name="Agent" value={agent ?? 'Auto'} onClick={pick('agent')} />
          <Choice name="Model" value={state.model ?? ''} onClick={command('select_model')} />
        </div>
        {!agent && (
          <button
            type="button"
            class="icon-button switch"
            aria-label="Approve the plan first"
            title={`Approve the plan first: ${state.approve_plan ? 'on' : 'off'}`}
            aria-pressed={state.approve_plan}
            onClick={() => prepare(() => client('set_approve_plan', { on: !state.approve_plan }))}
          >
            <Icon name="checklist" />
          </button>
        )}
      </Composer>
      <div class="composer-foot">
        {folderName && (
          <Choice
            name="Folder"
            icon="root-folder"
            value={folderName}
            onClick={state.bound ? undefined : pick('folder')}
          />
        )}
        {!!transcript?.tokens && (
          <span class="figure" title={`This session: ${describeSpend(transcript)}`}>
            <span class="offscreen">Session cost: </span>
            {formatCost(transcript.cost_usd)}
          </span>
        )}
      </div>
    </>
  );
}

interface ChoiceProps {
  name: string;
  value: string;
  icon?: string;
  /** Without it, the choice is settled. */
  onClick?: () => void;
}

function Choice({ name, value, icon, onClick }: ChoiceProps): VNode {
  const label = `${name}: ${value}`;
  const content = (
    <>
      {icon && <Icon name={icon} label={onClick ? undefined : name} />}
      <span class="choice-value">{value}</span>
    </>
  );
  return onClick ? (
    <button
      type="button"
      class={`choice ${name.toLowerCase()}-choice`}
      title={label}
      aria-label={label}
      aria-haspopup="listbox"
      onClick={onClick}
    >
      {content}
      <Icon name="chevron-down" />
    </button>
  ) : (
    <span class="choice" title={label}>
      {content}
    </span>
  );
}
