import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { IconButton } from '../ui/button.tsx';
import { useHost } from './host.ts';

const RESULTS = { check: 'Copied', error: 'Could not copy' };

export function CopyButton({ text, label }: { text: string; label: string }): VNode {
  const { copyText = (value: string) => navigator.clipboard.writeText(value) } = useHost();
  const [result, setResult] = useState<keyof typeof RESULTS>();
  useEffect(() => {
    const timer = result && setTimeout(() => setResult(undefined), 1500);
    return () => clearTimeout(timer);
  }, [result]);
  const copy = (): void =>
    void copyText(text).then(
      () => setResult('check'),
      () => setResult('error'),
    );
  return (
    <IconButton
      icon={result ?? 'copy'}
      label={result ? RESULTS[result] : label}
      class="copy"
      onClick={copy}
    />
  );
}
