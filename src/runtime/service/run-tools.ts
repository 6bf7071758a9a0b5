/** A bundle's own tools and MCP servers, for the length of one run. Loaded only by a run that has any. */
import fs from 'node:fs';
import path from 'node:path';
import type { AgentScope } from '../agent/run-agent.ts';
import { writeBundleFiles } from '../bundles/bundle-files.ts';
import { placeInManifest } from '../bundles/bundle.ts';
import type { Install } from '../bundles/installs.ts';
import { setUpStep, sharedSetUp } from '../bundles/set-up.ts';
import type { Extras } from '../bundles/spec.ts';
import { unlessAborted } from '../protocol/abort.ts';
import { explain, PlntError } from '../protocol/errors.ts';
import { clip, plural } from '../protocol/format.ts';
import { newId } from '../store/ids.ts';
import { fileError, namesIn } from '../tools/authored.ts';
import { BUILTIN_TOOLS } from '../tools/builtin.ts';
import { loadTools } from '../tools/custom/tools.ts';
import type { Server } from '../tools/mcp/config.ts';
import { connect, type Connection } from '../tools/mcp/connect.ts';
import { serverTools } from '../tools/mcp/tools.ts';
import { redactor } from '../tools/redact.ts';
import type { Tool } from '../tools/tool.ts';
import type { PrivateCopy } from '../workspace/private-copy.ts';
import {
  dataDirOf,
  findServer,
  requestForServer,
  serversOf,
  type Site,
  variablesOf,
} from './agent-sources.ts';
import { isAllowed } from './approvals.ts';
import { othersFolders } from './folder-access.ts';

const MAX_INSTRUCTIONS = 2000;

export interface RunSite extends Site {
  session_id: string;
  /** What approvals are kept under. */
  workspace: string;
  copy: PrivateCopy | undefined;
  signal: AbortSignal;
  /** Is told of secrets before any tool gets them. */
  onSecrets: (secrets: (readonly [name: string, value: string])[]) => void;
}

export interface RunTools {
  extrasOf: (install: Install, agent: string, scope: AgentScope) => Promise<Extras>;
  close: () => Promise<void>;
}

interface Started {
  connection: Connection;
  digest: string;
}

export function openRunTools(site: RunSite): RunTools {
  const { tenant, settings, folder, copy } = site;
  const { host, store } = tenant;
  const dist = path.join(host.root, 'dist');
  const closers: (() => Promise<void>)[] = [];
  const started = sharedSetUp<Started>();
  const launches = new Map<string, Promise<Started>>();
  const ending = new AbortController();
  const signal = AbortSignal.any([site.signal, ending.signal]);

  /** A new folder that goes with the run. Those that a dead process left go now. */
  function newScratch(): string {
    const root = path.join(fs.realpathSync.native(store.dir), 'tools');
    const remove = (dir: string): Promise<void> =>
      fs.promises.rm(dir, { recursive: true, force: true, maxRetries: 5 });
    for (const name of namesIn(root)) {
      if (!host.owner.isAlive(name.replace(/\.[^.]*$/, '')))
        closers.push(() => remove(path.join(root, name)));
    }
    const dir = path.join(root, `${host.owner.id()}.${newId()}`);
    fs.mkdirSync(dir, { recursive: true });
    closers.push(() => remove(dir));
    return dir;
  }

  async function ownTools(install: Install, agent: string, scope: AgentScope): Promise<Extras> {
    const { files, digest, manifest, ownTools: names, toolFiles, dir } = install.bundle;
    if (!names.length) return { tools: [], notes: [] };
    const { name } = manifest.meta;
    // Tools that cannot be about the workspace need not wait for a copy of it, nor for the write lock.
    const usesCopy =
      copy !== undefined &&
      (manifest.runtime.tools.some((tool) => BUILTIN_TOOLS.includes(tool)) ||
        [...files].some(([file, bytes]) => !/\.(md|d\.ts)$/i.test(file) && bytes.includes('workdir')));
    const problem = await host.sandbox.problem();
    if (problem !== null && settings.readOnly && usesCopy) {
      throw new PlntError(
        'unavailable',
        `In read-only mode, only a sandbox can keep the tools of ${name} from writing.`,
        problem,
      );
    }
    const request = { reason: 'unsandboxed_tools', name, digest, detail: toolFiles.join('\n') } as const;
    if (problem !== null && !isAllowed(store, settings, site.workspace, request)) {
      await setUpStep(scope, 'start_tools', name, (approve) => approve(request).then(() => 'Allowed.'));
    }

    const scratch = newScratch();
    // What runs is what was read and checked, whatever has become of the folder since.
    const root = path.join(scratch, 'bundle');
    writeBundleFiles(root, files);
    const secrets = manifest.secrets.required.map((key) => [key, store.secrets.get(key) ?? ''] as const);
    const redact = redactor(secrets);
    site.onSecrets(secrets);
    const data_dir = dataDirOf(tenant, install);
    const ids = { tenant_id: store.id, session_id: site.session_id, bundle: name };
    const loaded = await loadTools(
      {
        ...{ root, files: toolFiles, agent, scratch, dist, redact },
        hidden: [...(folder === null ? [] : [folder]), ...othersFolders(tenant)],
        context: { ...ids, config: install.config, data_dir, secrets: Object.fromEntries(secrets) },
        copy: usesCopy ? copy : undefined,
        readOnly: settings.readOnly,
        sandbox: host.sandbox,
        env: settings.env,
        onClose: (close) => closers.push(close),
      },
      scope.signal,
    );
    const refuse = (problem: string, hint: string): PlntError =>
      fileError(
        placeInManifest({ dir: install.source ?? dir, files }, 'runtime', 'tools'),
        `runtime.tools: ${problem}`,
        hint,
      );
    const clash = loaded.find(
      (tool) => BUILTIN_TOOLS.includes(tool.name) && manifest.runtime.tools.includes(tool.name),
    );
    if (clash)
      throw refuse(`"${clash.name}" is built in, and defined in tools/ too`, 'Give yours another name.');
    const tools = names.map((wanted): Tool => {
      const [tool, second] = loaded.filter((each) => each.name === wanted);
      if (second) throw refuse(`"${wanted}" is defined in two languages`, 'Remove one.');
      if (tool) return tool;
      const known = loaded.map((each) => each.name).join(', ') || 'none';
      throw refuse(
        `there is no tool "${wanted}"`,
        `Mark it with @tool, or export it. The files in tools/ define: ${known}.`,
      );
    });
    return { tools, notes: [] };
  }

  /** The start belongs to the run: it goes on for the other agents when the one that began it is stopped. */
  function launch(server: Server, digest: string): Promise<Started> {
    const connecting = connect(server, { dist, variables: variablesOf(site), env: settings.env, signal });
    closers.push(() =>
      connecting.then(
        ({ close }) => close(),
        () => {},
      ),
    );
    const launched = connecting.then((connection) => ({ connection, digest }));
    launches.set(server.name, launched);
    return launched;
  }

  async function start(server: Server, scope: AgentScope): Promise<Started> {
    const request = requestForServer(server, site);
    let result!: Started;
    await setUpStep(scope, 'start_server', server.name, async (approve) => {
      scope.signal.throwIfAborted();
      const earlier = launches.get(server.name);
      if (!earlier && server.origin === 'project') {
        await approve(request);
        if (requestForServer(server, site).digest !== request.digest) {
          throw new PlntError(
            'conflict',
            `The server "${server.name}" changed while you were asked.`,
            'Send the message again.',
          );
        }
      }
      result = await unlessAborted(earlier ?? launch(server, request.digest), scope.signal);
      return `It has ${plural(result.connection.tools.length, 'tool')}.`;
    });
    return result;
  }

  /** A server that the bundle needs must start. Without one that the user gave it, it goes on, and is told. */
  async function serverExtras(name: string, needed: boolean, scope: AgentScope): Promise<Extras> {
    const server = findServer(site, name);
    try {
      if (server instanceof PlntError) {
        // It was given for another workspace, unless a broken file hides it.
        if (!needed && !serversOf(site).errors.length) return { tools: [], notes: [] };
        await setUpStep(scope, 'start_server', name, () => Promise.reject(server));
        throw server;
      }
      const { connection, digest } = await started(name, scope, () => start(server, scope));
      const tools = serverTools(name, digest, connection).filter(
        (tool) => tool.read_only || !settings.readOnly,
      );
      const { instructions, redact } = connection;
      const said = tools.length && instructions ? [clip(redact(instructions.trim()), MAX_INSTRUCTIONS)] : [];
      return { tools, notes: said.map((text) => `The MCP server ${name} says of its tools:\n${text}`) };
    } catch (error) {
      if (needed || scope.signal.aborted) throw error;
      return {
        tools: [],
        notes: [
          `You lack the tools of the MCP server ${name}. Tell the user if it matters. ${explain(error)}`,
        ],
      };
    }
  }

  return {
    async extrasOf(install, agent, scope) {
      const needed = install.bundle.manifest.mcp.servers;
      const servers = [...new Set([...needed, ...install.servers])];
      // All must have settled before a failure is reported: none may go on to ask or emit after its agent has ended.
      const settled = await Promise.allSettled([
        ownTools(install, agent, scope),
        ...servers.map((name) => serverExtras(name, needed.includes(name), scope)),
      ]);
      scope.signal.throwIfAborted();
      const parts = settled.map((part) => {
        if (part.status === 'rejected') throw part.reason;
        return part.value;
      });
      const tools = parts.flatMap((part) => part.tools);
      return {
        tools: tools.filter((tool) => tool === tools.find(({ name }) => name === tool.name)),
        notes: parts.flatMap((part) => part.notes),
      };
    },

    async close() {
      ending.abort();
      // Last first: a process ends before its folder goes.
      for (const close of closers.splice(0).reverse()) await close().catch(host.log);
    },
  };
}
