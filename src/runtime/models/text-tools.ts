import { systemWithSchema } from './json.ts';
import type { Message, ModelRequest } from './model.ts';
import { resultText } from './reply.ts';

/**
 * The request for a model whose chat template has no place for tools, where a server would drop them or refuse.
 * Tools, calls and results become text, in the form that most open models have seen and `text-calls.ts` reads.
 */
export function withToolsAsText(request: ModelRequest): ModelRequest {
  if (!request.tools.length) return request;
  const system = `${systemWithSchema(request)}

You can call these tools:
<tools>
${request.tools.map((tool) => JSON.stringify(tool)).join('\n')}
</tools>

To call one, write exactly this and then stop. Its result comes in the next message.
<tool_call>{"name": "TOOL_NAME", "arguments": {"NAME": "VALUE"}}</tool_call>

A reply with no <tool_call> is your final answer.`;
  const messages = request.messages.map(
    ({ role, content }) => ({ role, content: content.flatMap(asText) }) as Message,
  );
  return { system, messages, tools: [], effort: request.effort };
}

function asText(part: Message['content'][number]): Message['content'][number][] {
  switch (part.type) {
    case 'text':
    case 'image':
      return [part];
    case 'thinking':
      return [];
    case 'tool_call':
      return [
        {
          type: 'text',
          text: `<tool_call>${JSON.stringify({ name: part.name, arguments: part.args })}</tool_call>`,
        },
      ];
    case 'tool_result':
      return [{ type: 'text', text: `<tool_response>\n${resultText(part)}\n</tool_response>` }];
  }
}
