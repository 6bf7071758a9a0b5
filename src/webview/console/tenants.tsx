import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { PlntError } from '../../runtime/protocol/errors.ts';
import type { RuntimeApi } from '../../runtime/protocol/operations.ts';
import { isBuiltIn, type TenantInfo } from '../../runtime/protocol/tenants.ts';
import { CopyButton } from '../run/copy-button.tsx';
import { Button, IconButton } from '../ui/button.tsx';
import { Notice } from '../ui/notice.tsx';
import type { WebClient } from '../web/page.tsx';
import { Dialog, FormDialog } from './dialog.tsx';
import { Field, type Values } from './form.tsx';
import { Blank, type Data, Loaded, Page, Pill } from './parts.tsx';
import { linkTo } from './route.ts';

type Open = { kind: 'create' } | { kind: 'edit' | 'key' | 'delete'; tenant: TenantInfo };

interface Props {
  tenants: Data<TenantInfo[]>;
  clientOf: (tenant: string) => WebClient;
}

const fieldsOf = ({ name, roots = '' }: Values): RuntimeApi['update_tenant']['input'] => ({
  name,
  workspace_roots: roots.split('\n').flatMap((line) => line.trim() || []),
});

export function Tenants({ tenants, clientOf }: Props): VNode {
  const [open, setOpen] = useState<Open>();
  const [issued, setIssued] = useState<RuntimeApi['create_tenant']['output']>();
  const onClose = (): void => {
    setOpen(undefined);
    tenants.reload();
  };
  async function remove(id: string, typed: string | undefined): Promise<void> {
    if (typed !== id) throw new PlntError('invalid', `That is not "${id}".`);
    await clientOf(id)('delete_tenant', {});
  }
  return (
    <Page
      title="Tenants"
      about="Each has its own key, agents, secrets, sessions and usage."
      tools={
        <Button look="primary" icon="add" onClick={() => setOpen({ kind: 'create' })}>
          New tenant
        </Button>
      }
    >
      <Loaded data={tenants}>
        {(list) =>
          list.length ? (
            <ul class="panel rows" aria-label="Tenants">
              {list.map((tenant) => (
                <Row key={tenant.id} tenant={tenant} act={(kind) => setOpen({ kind, tenant })} />
              ))}
            </ul>
          ) : (
            <Blank icon="organization" title="No tenants yet">
              <p>Make one for each team or person, and give them its key.</p>
            </Blank>
          )
        }
      </Loaded>
      {open?.kind === 'create' && (
        <FormDialog
          title="New tenant"
          action="Create"
          onClose={onClose}
          onSubmit={(values) =>
            clientOf('')('create_tenant', { id: values.id ?? '', ...fieldsOf(values) }).then(setIssued)
          }
        >
          <Field
            label="Id"
            name="id"
            help="Lower-case letters, digits, - and _. It cannot be changed."
            required
          />
          <Fields />
        </FormDialog>
      )}
      {open?.kind === 'edit' && (
        <FormDialog
          title={`Edit ${open.tenant.id}`}
          action="Save"
          onClose={onClose}
          onSubmit={(values) => clientOf(open.tenant.id)('update_tenant', fieldsOf(values))}
        >
          <Fields tenant={open.tenant} />
        </FormDialog>
      )}
      {open?.kind === 'key' && (
        <FormDialog
          title={`Replace the key of ${open.tenant.id}?`}
          action="Replace key"
          danger
          onClose={onClose}
          onSubmit={() => clientOf(open.tenant.id)('replace_key', {}).then(setIssued)}
        >
          <p>The old key stops working at once.</p>
        </FormDialog>
      )}
      {open?.kind === 'delete' && (
        <FormDialog
          title={`Delete ${open.tenant.id}?`}
          action="Delete tenant"
          danger
          onClose={onClose}
          onSubmit={({ id }) => remove(open.tenant.id, id)}
        >
          <p>
            Its runs are stopped, and its sessions, pending changes, agents and secrets are deleted for good.
          </p>
          <Field label={`Type ${open.tenant.id} to confirm`} name="id" required />
        </FormDialog>
      )}
      {issued && !open && (
        <Dialog title={`The key of ${issued.tenant.id}`} onClose={() => setIssued(undefined)}>
          <p>Copy it now. The server keeps only its hash, so it is shown this once.</p>
          <div class="issued">
            <code>{issued.api_key}</code>
            <CopyButton text={issued.api_key} label="Copy key" />
          </div>
          <div class="buttons">
            <Button look="primary" onClick={() => setIssued(undefined)}>
              Done
            </Button>
          </div>
        </Dialog>
      )}
    </Page>
  );
}

function Row({ tenant, act }: { tenant: TenantInfo; act: (kind: 'edit' | 'key' | 'delete') => void }): VNode {
  const { id, name, workspace_roots, error } = tenant;
  if (error) {
    return (
      <li>
        <div class="row-text">
          <Notice kind="error" message={`${id} is out of use.`} hint={error} />
        </div>
      </li>
    );
  }
  return (
    <li>
      <div class="row-text">
        <p>
          <a class="row-title" href={linkTo(id, 'overview')}>
            {name}
          </a>{' '}
          {name !== id && <code class="muted">{id}</code>} {isBuiltIn(id) && <Pill>built in</Pill>}
        </p>
        <p class="muted small">{workspace_roots.join(', ') || 'No folders'}</p>
      </div>
      <div class="buttons">
        <IconButton icon="edit" label={`Edit ${id}`} onClick={() => act('edit')} />
        {!isBuiltIn(id) && (
          <IconButton icon="key" label={`Replace the key of ${id}`} onClick={() => act('key')} />
        )}
        <IconButton icon="trash" label={`Delete ${id}`} onClick={() => act('delete')} />
      </div>
    </li>
  );
}

function Fields({ tenant }: { tenant?: TenantInfo }): VNode {
  return (
    <>
      <Field label="Name" name="name" value={tenant?.name} required={tenant !== undefined} />
      <Field
        label="Folders"
        name="roots"
        type="lines"
        value={tenant?.workspace_roots.join('\n')}
        help="Folders on the server that its key may work in, one a line."
      />
    </>
  );
}
