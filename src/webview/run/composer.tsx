import type {
  ComponentChildren,
  RefObject,
  TargetedKeyboardEvent,
  TextareaHTMLAttributes,
  VNode,
} from 'preact';
import { useLayoutEffect } from 'preact/hooks';
import { IconButton } from '../ui/button.tsx';
import { Failure } from '../ui/notice.tsx';
import { useAction } from '../ui/use-action.ts';

/** What browsers report for a key that an input method has taken. Safari has no other sign of it. */
const IME_KEY_CODE = 229;

interface Props {
  box: RefObject<HTMLTextAreaElement | null>;
  text: string;
  onText: (text: string) => void;
  placeholder: string;
  running: boolean;
  send: (text: string) => Promise<unknown>;
  stop: () => Promise<unknown>;
  /** Shown under the text, beside the button. */
  children: ComponentChildren;
  /** `send` takes a message during a run too. */
  queues?: boolean;
  /** Shown inside the box, over and under the text. */
  above?: ComponentChildren;
  below?: ComponentChildren;
  /** More attributes for the text area. */
  field?: TextareaHTMLAttributes;
  /** Sees each key first, and takes it by preventing its default. */
  onKey?: (event: KeyboardEvent, submit: () => void) => void;
}

/** The message box. The text leaves it only once it has been sent. */
export function Composer(props: Props): VNode {
  const { box, text, onText, placeholder, running, send, stop, children, queues, field } = props;
  const sending = useAction();
  const stopping = useAction();
  const ready = (!running || queues) && !sending.busy && text.trim() !== '';

  const submit = async (): Promise<void> => {
    box.current?.focus();
    if (!ready || !(await sending.run(() => send(text)))) return;
    // Whatever was typed meanwhile starts the next message.
    const now = box.current?.value ?? text;
    if (now.startsWith(text)) onText(now.slice(text.length));
  };
  const onKeyDown = (event: TargetedKeyboardEvent<HTMLTextAreaElement>): void => {
    if (event.isComposing || event.keyCode === IME_KEY_CODE) return;
    props.onKey?.(event, () => void submit());
    if (event.defaultPrevented || event.key !== 'Enter' || event.shiftKey) return;
    event.preventDefault();
    void submit();
  };
  useLayoutEffect(() => {
    if (!running) stopping.dismiss();
  }, [running]);
  useLayoutEffect(() => {
    if (!text && !sending.busy) sending.dismiss();
  }, [text]);

  return (
    <>
      <Failure error={sending.error ?? stopping.error} />
      <div class="composer">
        {props.above}
        <textarea
          {...field}
          ref={box}
          aria-label="Message"
          aria-description="Enter sends. Shift+Enter starts a new line."
          rows={2}
          placeholder={placeholder}
          value={text}
          onInput={(event) => {
            onText(event.currentTarget.value);
            field?.onInput?.(event);
          }}
          onKeyDown={onKeyDown}
        />
        {props.below}
        <div class="composer-bar">
          {children}
          {running && (
            <IconButton
              key="stop"
              icon="debug-stop"
              label="Stop"
              class={ready ? 'stop aside' : 'stop'}
              onClick={() => void stopping.run(stop).then(() => box.current?.focus())}
            />
          )}
          {(!running || ready) && (
            <IconButton
              key="send"
              icon={sending.busy ? 'loading' : 'arrow-up'}
              label={running ? 'Queue' : 'Send'}
              class="send"
              disabled={!ready}
              onClick={() => void submit()}
            />
          )}
        </div>
      </div>
    </>
  );
}
