import MarkdownIt, { type Token } from 'markdown-it';
import { type ComponentChildren, h, type VNode } from 'preact';
import { memo } from 'preact/compat';
import { FileLink, WebLink, withFileLinks } from '../links.tsx';
import { CodeBlock } from './code-block.tsx';
import { parseRef } from './file-refs.ts';

const LONG_NAME = 24;

// Only the parser is used. Its tokens become elements here, so no text of a model's is ever read as HTML.
const parser = new MarkdownIt({ html: false, linkify: true });
// Without this, `store.py` would be a site in Paraguay.
parser.linkify.set({ fuzzyLink: false, fuzzyEmail: false });
parser.validateLink = (url) => isWeb(url) || parseRef(parser.normalizeLinkText(url)) !== null;

function isWeb(url: string): boolean {
  return /^https?:\/\//i.test(url);
}

export const Markdown = memo(function Markdown({ text }: { text: string }): VNode {
  return <div class="markdown">{build(parser.parse(text, {}))}</div>;
});

/** Turns a flat list of opening, closing and whole tokens into a tree. */
function build(tokens: Token[]): ComponentChildren[] {
  const open: { token: Token; siblings: ComponentChildren[] }[] = [];
  let nodes: ComponentChildren[] = [];
  for (const token of tokens) {
    if (token.nesting === 0) {
      nodes.push(
        leaf(
          token,
          open.some((outer) => outer.token.type === 'link_open'),
        ),
      );
    } else if (token.nesting === 1) {
      open.push({ token, siblings: nodes });
      nodes = [];
    } else {
      const outer = open.pop();
      outer?.siblings.push(branch(outer.token, nodes));
      nodes = outer?.siblings ?? nodes;
    }
  }
  return nodes;
}

function branch(token: Token, children: ComponentChildren[]): ComponentChildren {
  if (token.hidden) return children;
  switch (token.type) {
    case 'link_open': {
      const url = String(token.attrGet('href'));
      if (isWeb(url)) return <WebLink url={url}>{children}</WebLink>;
      const ref = parseRef(parser.normalizeLinkText(url));
      return ref ? <FileLink {...ref}>{children}</FileLink> : children;
    }
    case 'ordered_list_open':
      return <ol start={Number(token.attrGet('start') ?? 1)}>{children}</ol>;
    case 'table_open':
      return (
        <div class="table" tabIndex={0}>
          <table>{children}</table>
        </div>
      );
    case 'th_open':
    case 'td_open':
      return h(
        token.tag,
        { class: String(token.attrGet('style') ?? '').replace('text-align:', 'align-') },
        children,
      );
    default:
      return h(token.tag, null, children);
  }
}

/** Lets a long name wrap after an underscore, where it would otherwise break at any letter. */
function breakable(text: string): ComponentChildren {
  return text.length < LONG_NAME ? text : text.split(/(?<=[^_]_)(?!_)/).map((part) => [part, <wbr />]);
}

function leaf(token: Token, inLink: boolean): ComponentChildren {
  const { content } = token;
  switch (token.type) {
    case 'inline':
      return build(token.children ?? []);
    case 'fence':
    case 'code_block':
      return (
        <CodeBlock
          code={content.replace(/\n$/, '')}
          language={/[\w+#-]*/.exec(token.info.trim())?.[0] ?? ''}
        />
      );
    case 'code_inline': {
      if (inLink) return <code>{content}</code>;
      const ref = parseRef(content);
      // `cart.total` could be a file's name too, so it takes a folder or a line to make a link.
      const isFile = ref && (ref.line !== undefined || ref.path.includes('/'));
      return (
        <code>{isFile ? <FileLink {...ref}>{content}</FileLink> : withFileLinks(content, breakable)}</code>
      );
    }
    case 'image':
      return `![${content}](${token.attrGet('src')})`;
    case 'softbreak':
    case 'hardbreak':
      return <br />;
    case 'hr':
      return <hr />;
    default:
      return inLink ? content : withFileLinks(content);
  }
}
