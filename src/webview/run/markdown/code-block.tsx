import type { VNode } from 'preact';
import { useMemo } from 'preact/hooks';
import { CopyButton } from '../copy-button.tsx';
import { highlight } from './highlight.ts';

export function CodeBlock({ code, language }: { code: string; language: string }): VNode {
  const html = useMemo(() => highlight(code, language), [code, language]);
  return (
    <div class="code-block">
      <pre tabIndex={0}>
        {html === null ? (
          <code key="plain">{code}</code>
        ) : (
          <code dangerouslySetInnerHTML={{ __html: html }} />
        )}
      </pre>
      <CopyButton text={code} label="Copy code" />
    </div>
  );
}
