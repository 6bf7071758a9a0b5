import { useEffect, useState } from 'preact/hooks';

/** `#/tenants`, or `#/TENANT/PAGE` with an optional `/ID`. A part that is absent is empty. */
export interface Route {
  tenant: string;
  page: string;
  id: string;
}

export const linkTo = (...parts: string[]): string => `#/${parts.join('/')}`;

export function goTo(...parts: string[]): void {
  location.hash = linkTo(...parts);
}

export function useRoute(): Route {
  const [hash, setHash] = useState(location.hash);
  useEffect(() => {
    const changed = (): void => setHash(location.hash);
    addEventListener('hashchange', changed);
    return () => removeEventListener('hashchange', changed);
  }, []);
  const [first = '', page, id = ''] = hash.split('/').slice(1);
  return page === undefined ? { tenant: '', page: first, id } : { tenant: first, page, id };
}
