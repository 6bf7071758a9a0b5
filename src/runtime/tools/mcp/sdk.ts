/** Built as dist/mcp-client.cjs, so that only a run with an MCP server pays for loading the client. */
export {
  Client,
  deserializeMessage,
  SSEClientTransport,
  StreamableHTTPClientTransport,
} from '@modelcontextprotocol/client';
