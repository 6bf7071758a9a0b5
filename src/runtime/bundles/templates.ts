/** The bundles that `plnt init` writes. */
import type { BundleFiles } from './bundle-files.ts';
import { MANIFEST_FILE } from './manifest.ts';

const TOOL_FILES = {
  python: {
    'tools/lines.py': `from plnt import ToolContext, tool


@tool
def count_lines(path: str, ctx: ToolContext) -> dict:
    """Counts the lines of a file in the workspace."""
    text = (ctx.workdir / path).read_text(encoding="utf-8")
    return {"path": path, "lines": len(text.splitlines())}
`,
  },
  typescript: {
    'tools/lines.ts': `/// <reference path="./plnt.d.ts" />
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { tool, z } from 'plnt';

export const count_lines = tool({
  description: 'Counts the lines of a file in the workspace.',
  input: z.object({ path: z.string() }),
  async run({ path }, ctx) {
    const text = await readFile(join(ctx.workdir, path), 'utf8');
    return { path, lines: text.match(/.*\\r?\\n|.+/g)?.length ?? 0 };
  },
});
`,
    'tools/plnt.d.ts': `// Only for your editor: plnt provides this module when the tools run.
declare module 'plnt' {
  export interface ToolContext {
    /** The private copy of the workspace. Changes there are reviewed. */
    workdir: string;
    /** This bundle's own folder, which lasts across runs. */
    data_dir: string;
    config: Record<string, any>;
    /** One that skill.toml names under secrets.required. */
    secret(name: string): string;
    tenant_id: string;
    session_id: string;
    bundle: string;
  }
  export function tool(definition: {
    name?: string;
    description?: string;
    input?: object;
    /** In seconds. */
    timeout?: number;
    run(args: any, ctx: ToolContext): unknown;
  }): object;
  /** zod, version 4. */
  export const z: any;
}
declare module 'node:*';
`,
  },
};

const CONFIG_SCHEMA = {
  type: 'object',
  properties: {
    max_words: { type: 'integer', minimum: 1, default: 200, description: 'The longest answer, in words.' },
  },
  additionalProperties: false,
};

export function templateFiles(slug: string, language?: keyof typeof TOOL_FILES): BundleFiles {
  const texts = {
    [MANIFEST_FILE]: `[meta]
name = "${slug}"
version = "0.1.0"
# The parent chooses agents by this text.
description = "Answers questions about the project's files."

[runtime]
# Also built in: write_file, edit_file and execute.
tools = ["list_files", "read_file", "search"${language ? ', "count_lines"' : ''}]
`,
    'prompt.md': `You answer questions about the project. Look at its files before you answer.
${language ? "Use count_lines for a file's length.\n" : ''}
Keep the answer under {{config.max_words}} words.
`,
    'config_schema.json': `${JSON.stringify(CONFIG_SCHEMA, null, 2)}\n`,
    ...(language && TOOL_FILES[language]),
  };
  return new Map(Object.entries(texts).map(([name, text]) => [name, Buffer.from(text)]));
}
