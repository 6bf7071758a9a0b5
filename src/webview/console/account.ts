import { PlntError } from '../../runtime/protocol/errors.ts';
import { connect, type WebClient } from '../web/page.tsx';

const TOKEN = 'plnt/token';

/** Who is signed in. */
export interface Account {
  token: string | undefined;
  role: 'admin' | 'tenant';
  /** The one tenant that it reaches. The admin of a server has none, and reaches all. */
  tenant_id?: string;
}

/** What each of a tenant's pages is given. */
export interface PageProps {
  client: WebClient;
  tenant: string;
  admin: boolean;
}

export const savedToken = (): string | undefined =>
  sessionStorage.getItem(TOKEN) ?? localStorage.getItem(TOKEN) ?? undefined;

export function saveToken(token: string, beyondTab: boolean): void {
  sessionStorage.removeItem(TOKEN);
  (beyondTab ? localStorage : sessionStorage).setItem(TOKEN, token);
}

/** Drafts go with the token, since the next to sign in may be someone else. */
export function signOut(): void {
  sessionStorage.clear();
  localStorage.removeItem(TOKEN);
  location.replace(location.pathname);
}

const isRefusal = (error: unknown): boolean => error instanceof PlntError && error.code === 'unauthorized';

/** Null if the server does not know the token. */
export async function accountOf(token: string | undefined): Promise<Account | null> {
  // A header could not carry it.
  if (/[^!-~]/.test(token ?? '')) return null;
  try {
    return { token, ...(await connect(token)('whoami', {})) };
  } catch (error) {
    if (isRefusal(error)) return null;
    throw error;
  }
}

/** Calls `refused` once the token no longer works, as when the key has been replaced. */
export function clientFor({ token }: Account, tenant: string, refused: () => void): WebClient {
  const client = connect(token, tenant);
  return (name, input, options) =>
    client(name, input, options).catch((error: unknown) => {
      if (isRefusal(error)) refused();
      throw error;
    });
}
