import type { ComponentChildren, VNode } from 'preact';
import { Button } from '../ui/button.tsx';
import { Disclosure } from '../ui/disclosure.tsx';
import { Icon } from '../ui/icon.tsx';
import { Failure, Notice } from '../ui/notice.tsx';
import { Progress } from '../ui/progress.tsx';
import { useLoaded } from '../ui/use-loaded.ts';
import type { ScreenProps } from './screen.ts';

const EXAMPLES = {
  book: 'Explain how this project works',
  bug: 'Look for bugs in my latest changes',
  beaker: 'Write tests for untested code',
};

interface PageProps {
  icon: string;
  title: string;
  text: string;
  children: ComponentChildren;
}

/** A screen with one thing to say. */
export function Page({ icon, title, text, children }: PageProps): VNode {
  return (
    <div class="page">
      <div class="page-body">
        <div class="page-head">
          <Icon name={icon} />
          <h1>{title}</h1>
          <p class="muted">{text}</p>
        </div>
        {children}
      </div>
    </div>
  );
}

export function Welcome(props: ScreenProps & { suggest: (text: string) => void }): VNode {
  if (props.state.workspace === null) {
    return (
      <Page
        icon="folder-opened"
        title="No folder is open"
        text="Agents need a folder to work on. Until you open one, you can still chat."
      >
        <Button look="primary" onClick={props.command('open_folder')}>
          Open folder
        </Button>
      </Page>
    );
  }
  return (
    <Page
      icon="type-hierarchy-sub"
      title="What needs doing?"
      text="Agents work in a private copy. Nothing reaches your files until you accept it."
    >
      <ul class="examples" aria-label="Examples">
        {Object.entries(EXAMPLES).map(([icon, text]) => (
          <li key={icon}>
            <button type="button" onClick={() => props.suggest(text)}>
              <Icon name={icon} />
              {text}
            </button>
          </li>
        ))}
      </ul>
      <div class="installs">
        <Disclosure id="installs" label="Installed agents">
          <Installs {...props} />
        </Disclosure>
      </div>
    </Page>
  );
}

/** The agents that the parent can choose from, and any bundle that did not load. Asking starts the runtime. */
function Installs({ client, state }: ScreenProps): VNode {
  const { value, error } = useLoaded(() => client('list_installs', {}), [state.epoch]);
  if (!value) return error === undefined ? <Progress>Loading…</Progress> : <Failure error={error} />;
  return (
    <>
      {value.errors.map((broken) => (
        <Notice
          key={broken.path}
          kind="warning"
          message={`The bundle in ${broken.path} did not load.`}
          hint={broken.error}
        />
      ))}
      {value.installs
        .filter(({ enabled }) => enabled)
        .map(({ name, version, description }) => (
          <div key={`${name}@${version}`}>
            <strong>{name}</strong>
            <p class="muted">{description}</p>
          </div>
        ))}
    </>
  );
}

export function Untrusted({ command }: ScreenProps): VNode {
  return (
    <Page
      icon="workspace-untrusted"
      title="This workspace is not trusted"
      text="Agents read this folder’s files and run its code, so plnt works only once you trust it."
    >
      <Button look="primary" onClick={command('manage_trust')}>
        Manage workspace trust
      </Button>
    </Page>
  );
}
