import type { ComponentChildren, VNode } from 'preact';
import { useId, useLayoutEffect, useRef } from 'preact/hooks';
import { IconButton } from '../ui/button.tsx';
import { Form, type Values } from './form.tsx';

interface Props {
  title: string;
  /** What it does cannot be undone. */
  danger?: boolean;
  onClose: () => void;
  children: ComponentChildren;
}

/** Modal for as long as it is drawn. */
export function Dialog({ title, danger, onClose, children }: Props): VNode {
  const id = useId();
  const dialog = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const element = dialog.current;
    element?.showModal();
    // Closing gives the focus back to what opened it.
    return () => element?.close();
  }, []);
  return (
    <dialog ref={dialog} class={danger ? 'danger' : undefined} aria-labelledby={id} onClose={onClose}>
      <h2 id={id}>{title}</h2>
      {children}
      <IconButton icon="close" label="Close" class="dismiss" onClick={onClose} />
    </dialog>
  );
}

interface FormProps extends Props {
  action: string;
  onSubmit: (values: Values) => Promise<unknown>;
}

/** Closes once `onSubmit` has succeeded. */
export function FormDialog({ action, onSubmit, children, ...dialog }: FormProps): VNode {
  return (
    <Dialog {...dialog}>
      <Form
        action={action}
        onSubmit={(values) => onSubmit(values).then(dialog.onClose)}
        onCancel={dialog.onClose}
      >
        {children}
      </Form>
    </Dialog>
  );
}
