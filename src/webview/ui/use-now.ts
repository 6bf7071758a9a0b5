import { useEffect, useState } from 'preact/hooks';

/** The time in Unix seconds. While `ticking`, the caller is drawn again each second. */
export function useNow(ticking: boolean): number {
  const [, tick] = useState(0);
  useEffect(() => {
    const timer = ticking ? setInterval(() => tick(Date.now()), 1000) : undefined;
    return () => clearInterval(timer);
  }, [ticking]);
  return Date.now() / 1000;
}
