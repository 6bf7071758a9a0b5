/** What the pages of details are made of. */
import type { ComponentChildren, VNode } from 'preact';
import { causeOfFault } from '../../runtime/protocol/agents-view.ts';
import { describeApproval } from '../../runtime/protocol/approval-text.ts';
import type { BundleError, ProjectApproval } from '../../runtime/protocol/bundles.ts';
import { Button } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { Notice } from '../ui/notice.tsx';
import { useView } from './view.ts';

interface PageProps {
  icon: string;
  name: string;
  /** What it is and where it is from, in a few words each. */
  facts: ComponentChildren[];
  description?: string;
  buttons?: ComponentChildren;
  children?: ComponentChildren;
}

export function Page({ icon, name, facts, description, buttons, children }: PageProps): VNode {
  return (
    <article class="page" aria-label={name}>
      <header>
        <Icon name={icon} class="page-icon" />
        <div class="page-title">
          <h1>{name}</h1>
          <p class="facts">
            {facts.filter(Boolean).map((fact, index) => (
              <span key={index}>{fact}</span>
            ))}
          </p>
          {description && <p>{description}</p>}
          {buttons && <div class="buttons">{buttons}</div>}
        </div>
      </header>
      {children}
    </article>
  );
}

export function Part({
  title,
  note,
  children,
}: {
  title: string;
  note?: string;
  children: ComponentChildren;
}): VNode {
  return (
    <section class="part">
      <h2>{title}</h2>
      {note && <p class="muted">{note}</p>}
      {children}
    </section>
  );
}

export function PathLink({ path, line }: { path: string; line?: number }): VNode {
  const { act, short } = useView();
  return (
    <button type="button" class="path" title={path} onClick={() => act('open_path', { path, line })}>
      {short(path)}
      {line ? `:${line}` : ''}
    </button>
  );
}

export function Fault({ fault }: { fault: BundleError }): VNode {
  const { short } = useView();
  return (
    <Notice kind="error" message={short(causeOfFault(fault))}>
      <PathLink path={fault.file ?? fault.path} line={fault.line} />
    </Notice>
  );
}

interface NeedsProps {
  unavailable: string | null;
  missing_secrets: string[];
  approval?: ProjectApproval | null;
}

/** What keeps an agent or a server from starting, each with the way to mend it. */
export function Needs({ unavailable, missing_secrets, approval }: NeedsProps): VNode {
  const { command, short } = useView();
  return (
    <>
      {approval && !approval.approved && <Unapproved {...approval} />}
      {missing_secrets.map((name) => (
        <Notice key={name} kind="warning" icon="key" message={`It needs the secret ${name}.`}>
          <Button onClick={command('setSecret', name)}>Set {name}…</Button>
        </Notice>
      ))}
      {unavailable && !missing_secrets.length && <Notice kind="error" message={short(unavailable)} />}
    </>
  );
}

function Unapproved({ request }: ProjectApproval): VNode {
  const { act } = useView();
  const { subject, risk } = describeApproval(request);
  return (
    <Notice
      kind="warning"
      icon="shield"
      message={`It comes with this project, and will not start before you approve it. ${risk}`}
    >
      <pre class="subject">{subject}</pre>
      <div class="buttons">
        <Button look="primary" onClick={() => act('set_approval', { request, approved: true })}>
          Approve
        </Button>
        <span class="muted small">You are asked again when it changes.</span>
      </div>
    </Notice>
  );
}

export function Withdraw({ approval }: { approval: ProjectApproval | null }): VNode | null {
  const { act } = useView();
  if (!approval?.approved) return null;
  return (
    <Button onClick={() => act('set_approval', { request: approval.request, approved: false })}>
      Withdraw Approval
    </Button>
  );
}

interface GrantProps {
  install: { name: string; servers: string[]; required_servers: string[] };
  server: string;
  label: string;
}

/** Gives a server to an agent. One that the agent's bundle names cannot be taken away. */
export function Grant({ install, server, label }: GrantProps): VNode {
  const { act } = useView();
  const { name: slug, servers, required_servers } = install;
  const [needed, given] = [required_servers.includes(server), servers.includes(server)];
  return (
    <label class="check">
      <input
        type="checkbox"
        class="checkbox"
        checked={needed || given}
        disabled={needed}
        onChange={(event) => act('give_server', { slug, server, given: event.currentTarget.checked })}
      />
      <span>
        {label} {needed && <span class="muted small">required</span>}
      </span>
    </label>
  );
}

export function Names({ names }: { names: readonly string[] }): VNode {
  return (
    <ul class="names">
      {names.map((name) => (
        <li key={name}>
          <code>{name}</code>
        </li>
      ))}
    </ul>
  );
}
