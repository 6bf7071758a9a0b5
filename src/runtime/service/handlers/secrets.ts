import { PlntError } from '../../protocol/errors.ts';
import type { TenantHandlers } from './handler.ts';

export const secretHandlers = {
  list_secrets: ({ store }) => ({ secrets: store.secrets.names() }),

  set_secret({ store }, { name, value }) {
    store.secrets.set(name, value);
    store.audit.add('secret_set', { name });
    return {};
  },

  delete_secret({ store }, { name }) {
    if (!store.secrets.remove(name)) throw new PlntError('not_found', `There is no secret ${name}.`);
    store.audit.add('secret_deleted', { name });
    return {};
  },
} satisfies Partial<TenantHandlers>;
