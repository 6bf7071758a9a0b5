import type { ComponentChildren, VNode } from 'preact';
import { useHost } from './host.ts';
import { type FileRef, splitRefs } from './markdown/file-refs.ts';

/** The click ends here: an editor would otherwise follow the link a second time. */
function instead(action: () => void): (event: Event) => void {
  return (event) => {
    event.preventDefault();
    event.stopPropagation();
    action();
  };
}

/** Plain text where the host can't open files. */
export function FileLink({ path, line, children }: FileRef & { children: ComponentChildren }): VNode {
  const { openFile } = useHost();
  if (!openFile) return <span class="file-link">{children}</span>;
  return (
    <a
      href="#"
      class="file-link"
      title={line ? `${path}:${line}` : path}
      onClick={instead(() => openFile(path, line))}
    >
      {children}
    </a>
  );
}

/** `url` must be `http` or `https`. */
export function WebLink({ url, children }: { url: string; children: ComponentChildren }): VNode {
  const { openLink } = useHost();
  return (
    <a
      href={url}
      title={url}
      target="_blank"
      rel="noreferrer"
      onClick={openLink && instead(() => openLink(url))}
    >
      {children}
    </a>
  );
}

/** Text in which each `path:line` is a link. */
export function withFileLinks(
  text: string,
  plain = (piece: string): ComponentChildren => piece,
): ComponentChildren {
  return splitRefs(text).map((piece) =>
    typeof piece === 'string' ? (
      plain(piece)
    ) : (
      <FileLink path={piece.path} line={piece.line}>
        {piece.text}
      </FileLink>
    ),
  );
}
