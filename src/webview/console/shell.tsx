import type { VNode } from 'preact';
import { useEffect, useMemo, useRef } from 'preact/hooks';
import { IconButton } from '../ui/button.tsx';
import { Icon } from '../ui/icon.tsx';
import { useRemembered } from '../ui/memory.ts';
import { Logo } from '../web/logo.tsx';
import { type Account, clientFor, type PageProps, signOut } from './account.ts';
import { Agents } from './agents.tsx';
import { Audit } from './audit.tsx';
import { Overview } from './overview/overview.tsx';
import { Blank, Page, useData } from './parts.tsx';
import { goTo, linkTo, useRoute } from './route.ts';
import { NewSession } from './sessions/new-session.tsx';
import { Session } from './sessions/session.tsx';
import { Sessions } from './sessions/sessions.tsx';
import { Settings } from './settings/settings.tsx';
import { Tenants } from './tenants.tsx';

const PAGES = [
  { name: 'overview', label: 'Overview', icon: 'graph', View: Overview },
  { name: 'sessions', label: 'Sessions', icon: 'comment-discussion', View: Sessions },
  { name: 'agents', label: 'Agents', icon: 'hubot', View: Agents },
  { name: 'settings', label: 'Settings', icon: 'settings-gear', View: Settings },
  { name: 'audit', label: 'Audit log', icon: 'history', View: Audit },
];

interface Props {
  account: Account;
  version: string;
  onRefused: () => void;
}

export function Shell({ account, version, onRefused }: Props): VNode {
  const route = useRoute();
  const manages = account.tenant_id === undefined;
  const server = useMemo(() => clientFor(account, '', onRefused), [account]);
  const tenants = useData(async () => (manages ? (await server('list_tenants', {})).tenants : []), [server]);
  const ids = tenants.value?.flatMap(({ id, error }) => (error ? [] : id)) ?? [];

  const [last, setLast] = useRemembered('tenant', '');
  useEffect(() => void (route.tenant && setLast(route.tenant)), [route.tenant]);
  const tenant = account.tenant_id ?? (route.tenant || (ids.includes(last) ? last : (ids[0] ?? '')));
  const page = manages && !route.tenant ? 'tenants' : route.page || 'overview';
  const client = useMemo(() => clientFor(account, tenant, onRefused), [account, tenant]);

  // As a new document would, a new page starts the keyboard and screen readers at its top.
  const main = useRef<HTMLElement>(null);
  const place = [tenant, page, route.id].join('/');
  useEffect(() => {
    if (!main.current?.contains(document.activeElement) && document.activeElement?.tagName !== 'SELECT')
      main.current?.focus();
  }, [place]);

  const link = (name: string, label: string, icon: string, href: string): VNode => (
    <a key={name} href={href} aria-current={name === page ? 'page' : undefined}>
      <Icon name={icon} />
      <span>{label}</span>
    </a>
  );
  return (
    <div class="shell">
      <header class="masthead">
        <Logo />
        {manages && ids.length > 0 && (
          <select
            class="text-field"
            aria-label="Tenant"
            value={tenant}
            onChange={(event) => goTo(event.currentTarget.value, page === 'tenants' ? 'overview' : page)}
          >
            {ids.map((id) => (
              <option key={id}>{id}</option>
            ))}
          </select>
        )}
      </header>
      <nav aria-label="Pages">
        {tenant && PAGES.map(({ name, label, icon }) => link(name, label, icon, linkTo(tenant, name)))}
        {manages && link('tenants', 'Tenants', 'organization', linkTo('tenants'))}
      </nav>
      <footer class="whoami">
        <p>
          <strong>{account.tenant_id ?? 'Admin'}</strong>
          <span class="muted small">plnt {version}</span>
        </p>
        {account.token && <IconButton icon="sign-out" label="Sign out" onClick={signOut} />}
      </footer>
      <main ref={main} tabIndex={-1}>
        {page === 'tenants' && manages ? (
          <Tenants tenants={tenants} clientOf={(id) => clientFor(account, id, onRefused)} />
        ) : (
          <TenantPage
            key={place}
            page={route.tenant && route.tenant !== tenant ? '' : page}
            id={route.id}
            client={client}
            tenant={tenant}
            admin={account.role === 'admin'}
          />
        )}
      </main>
    </div>
  );
}

function TenantPage({ page, id, ...props }: PageProps & { page: string; id: string }): VNode {
  if (page === 'sessions' && id)
    return id === 'new' ? <NewSession {...props} /> : <Session {...props} session_id={id} />;
  const View = PAGES.find(({ name }) => name === page)?.View;
  if (View) return <View {...props} />;
  return (
    <Page title="Not found">
      <Blank icon="compass" title="There is no such page, or it is another tenant's">
        <a href={linkTo(props.tenant, 'overview')}>Go to the overview</a>
      </Blank>
    </Page>
  );
}
