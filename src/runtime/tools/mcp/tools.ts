import { createHash } from 'node:crypto';
import type { CallToolResult, ContentBlock } from '@modelcontextprotocol/client';
import { isTooDeep, TOO_DEEP } from '../../protocol/json.ts';
import { foreignTool } from '../foreign.ts';
import type { Tool } from '../tool.ts';
import type { Connection } from './connect.ts';

const MAX_NAME = 64;
const MAX_DESCRIPTION = 2000;

/** `server__tool`. A name that providers would refuse is cut and cleaned, and ends in a hash that keeps it apart. */
export function toolNameOf(server: string, tool: string): string {
  const name = `${server}__${tool}`;
  if (name.length <= MAX_NAME && /^[\w-]+$/.test(name) && !/__|_$/.test(server)) return name;
  const hash = createHash('sha256').update(`${server}\0${tool}`).digest('hex').slice(0, 6);
  return `${`${server.slice(-20)}__${tool}`.replace(/[^\w-]/g, '_').slice(0, MAX_NAME - 7)}_${hash}`;
}

/** A server's tools. Each call needs approval, which holds only while the server's digest does. */
export function serverTools(server: string, digest: string, { tools, call, redact }: Connection): Tool[] {
  const callable = tools.filter((tool) => tool.execution?.taskSupport !== 'required');
  return [...new Map(callable.map((tool) => [tool.name, tool])).values()].map((tool) =>
    foreignTool({
      name: toolNameOf(server, tool.name),
      description: redact(tool.description ?? tool.title ?? tool.name)
        .slice(0, MAX_DESCRIPTION)
        .toWellFormed(),
      parameters: tool.inputSchema,
      read_only: tool.annotations?.readOnlyHint === true,
      redact,
      async run(args, { approve, signal }) {
        const detail = JSON.stringify(args, null, 2);
        await approve({ reason: 'mcp_tool', name: `${server}/${tool.name}`, digest, detail });
        const result = await call(tool.name, args, signal);
        return { ok: !result.isError, output: textOfResult(result) };
      },
    }),
  );
}

function textOfResult({ content, structuredContent }: CallToolResult): string {
  const parts = content.map(textOfBlock);
  // A server is meant to repeat its structured result as text.
  if (structuredContent !== undefined && !content.some(({ type }) => type === 'text')) {
    parts.push(
      isTooDeep(structuredContent) ? `[Data ${TOO_DEEP}, not shown]` : JSON.stringify(structuredContent),
    );
  }
  return parts.join('\n') || 'The tool returned nothing.';
}

function textOfBlock(block: ContentBlock): string {
  switch (block.type) {
    case 'text':
      return block.text;
    case 'resource_link':
      return `[Link: ${block.name} ${block.uri}]`;
    case 'resource':
      return 'text' in block.resource
        ? block.resource.text
        : `[Binary resource ${block.resource.uri}, not shown]`;
    default:
      return `[${block.mimeType} data, not shown]`;
  }
}
