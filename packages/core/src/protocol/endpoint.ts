import {
  type CallToolResult,
  type Implementation,
  McpServer,
  type McpServerOptions,
  ProtocolError,
  type Server,
  type ServerCapabilities,
  type ServerContext,
  type jsonSchemaValidator,
} from '@modelcontextprotocol/server';
import { complete } from '../dispatch/completion.js';
import { listPage } from '../dispatch/lists.js';
import { TASKS_EXTENSION, notFound } from '../dispatch/pipeline.js';
import type { CallRequest, Origin } from '../dispatch/request.js';
import type { Runtime } from '../dispatch/runtime.js';
import { type Caller, isLocal } from '../model/caller.js';
import type { Kind } from '../model/capability.js';
import type { Result } from '../model/content.js';
import { UserError } from '../model/errors.js';
import type { Entry, ListName } from '../registry/entry.js';
import type { Watcher } from '../registry/watcher.js';
import { type Era, errorObject, failedResult } from './failure.js';
import { InFlight } from './in-flight.js';
import { Parking } from './parking.js';
import { RequestPeer } from './peer.js';
import { Tasks } from './tasks.js';

/** What a transport knows of the SDK server that it needs. */
export interface Link {
  readonly era: Era;
  /** Who is calling. A 2025 session's requests each bring their own, as `authInfo.extra.caller`. */
  readonly caller: Caller;
  /** For 2025 subscriptions. */
  readonly watcher?: Watcher;
  /** The one request that this server will get, if it serves only one. */
  readonly request?: { readonly method: string; readonly params?: Readonly<Record<string, unknown>> };
}

export interface Identity {
  readonly info: Implementation;
  readonly instructions: string | undefined;
}

/** One request, as a handler below gets it. */
interface Visit extends Origin {
  readonly peer: RequestPeer;
  readonly link: Link;
  readonly server: Server;
  readonly ctx: ServerContext;
  readonly takesTasks: boolean;
}

// oxlint-disable-next-line typescript/no-explicit-any -- the SDK has checked each method's params.
type MethodHandler = (params: any, visit: Visit) => Promise<Result>;

const CAPABILITIES: ServerCapabilities = {
  tools: { listChanged: true },
  resources: { listChanged: true, subscribe: true },
  prompts: { listChanged: true },
  completions: {},
  logging: {},
};

// The SDK needs a validator only for elicitation answers, which we check ourselves.
const NO_VALIDATOR: jsonSchemaValidator = {
  getValidator() {
    throw new Error('Answers are validated by Tercet.');
  },
};

const OPEN_TELEMETRY = Symbol.for('opentelemetry.js.api.1');

/** Whether the program has set up OpenTelemetry. Until it does, spans cost nothing. */
function isTraced(): boolean {
  const api = (globalThis as { [OPEN_TELEMETRY]?: { trace?: unknown; metrics?: unknown } })[OPEN_TELEMETRY];
  return api?.trace !== undefined || api?.metrics !== undefined;
}

/** Answers the protocol's methods from the runtime, through a thin SDK server for each session or 2026 request. */
export class Endpoint {
  readonly tasks: Tasks;
  readonly inFlight = new InFlight();
  /** New requests are refused. */
  closing = false;
  readonly #parking: Parking;
  readonly #hasHeaders = new WeakMap<Entry, boolean>();

  constructor(
    readonly runtime: Runtime,
    public identity: Identity,
  ) {
    this.tasks = new Tasks(runtime);
    this.#parking = new Parking(runtime);
  }

  readonly #methods: Record<string, MethodHandler> = {
    'tools/list': this.#lister('tools'),
    'prompts/list': this.#lister('prompts'),
    'resources/list': this.#lister('resources'),
    'resources/templates/list': this.#lister('resourceTemplates'),
    'tools/call': async ({ name, arguments: input }, visit) => {
      const schema = this.runtime.app.catalog.find('tool', name)?.entry.output?.json;
      return visit.server.projectCallToolResult(
        (await this.#call('tool', name, input, visit)) as CallToolResult,
        schema,
      );
    },
    'prompts/get': ({ name, arguments: input }, visit) => this.#call('prompt', name, input, visit),
    'resources/read': async ({ uri }, visit) => {
      const result = await this.#call('resource', uri, undefined, visit);
      return visit.link.era === '2026' && result.contents ? { ...result, ...this.#cacheHints(uri, visit) } : result;
    },
    'completion/complete': ({ ref, argument, context }, visit) =>
      complete(this.runtime.dispatcher, visit, {
        kind: ref.type === 'ref/prompt' ? 'prompt' : 'resource',
        name: ref.name ?? ref.uri,
        argument: argument.name,
        typed: argument.value,
        others: context?.arguments ?? {},
      }).catch(rethrow),
    'resources/subscribe': async ({ uri }, { caller, link }) => {
      if (!(await this.runtime.dispatcher.readable(caller, uri, true))) rethrow(notFound('resource', uri));
      await link.watcher?.subscribe(uri)?.engage();
      return {};
    },
    'resources/unsubscribe': async ({ uri }, { link }) => {
      link.watcher?.unsubscribe(uri);
      return {};
    },
  };

  async serverFor(link: Link): Promise<McpServer> {
    const method = link.request?.method;
    const takesTasks = link.era === '2026' && this.runtime.app.catalog.hasTasks;
    const servesTasks = takesTasks && (!method || method === 'server/discover' || method.startsWith('tasks/'));
    const options: McpServerOptions = {
      instructions: this.identity.instructions,
      jsonSchemaValidator: NO_VALIDATOR,
      openTelemetry: isTraced(),
      extensions: servesTasks ? [await this.tasks.extensionFor(link.caller)] : undefined,
    };
    const mcp = new McpServer(this.identity.info, options);
    const { server } = mcp;
    if (method === 'tools/call') this.#declareHeaders(mcp, link);
    server.registerCapabilities(CAPABILITIES);
    for (const name of method ? [method] : Object.keys(this.#methods)) {
      if (!Object.hasOwn(this.#methods, name)) continue;
      server.setRequestHandler(name as 'ping', ({ params }, ctx) => {
        const caller = (ctx.http?.authInfo?.extra?.caller as Caller | undefined) ?? link.caller;
        const peer = new RequestPeer(server, ctx);
        return this.#methods[name]!(params ?? {}, {
          caller,
          peer,
          meta: ctx.mcpReq._meta,
          link,
          server,
          ctx,
          takesTasks,
        });
      });
    }
    return mcp;
  }

  #lister(list: ListName): MethodHandler {
    return ({ cursor }, visit) => listPage(this.runtime.dispatcher, visit, list, cursor).catch(rethrow);
  }

  #call(kind: Kind, name: string, input: CallRequest['input'], visit: Visit): Promise<Result> {
    const { caller, peer, meta } = visit;
    const request: CallRequest = { kind, name, input, caller, peer, meta };
    if (visit.link.era === '2026') {
      const defers = visit.takesTasks && peer.info.capabilities.extensions?.[TASKS_EXTENSION] !== undefined;
      const defer: CallRequest['defer'] = (...rest) => this.tasks.create(request, ...rest);
      return this.#parking.call(defers ? { ...request, defer } : request, peer, visit.ctx);
    }
    const { execution, result } = this.runtime.dispatcher.call(request);
    peer.signal.addEventListener('abort', () => execution.cancel());
    if (peer.signal.aborted) execution.cancel();
    return result.catch((error: unknown) => failedResult(error, kind, '2025'));
  }

  /** Gateways serve `public` to anyone, so it is only for what is the same for all and open to all. */
  #cacheHints(uri: string, { ctx, caller }: Visit): Result {
    const { catalog, authentication } = this.runtime.app;
    const capability = catalog.find('resource', uri)?.entry.capability;
    const wasAsked = ctx.mcpReq.inputResponses !== undefined;
    if (!capability?.cache || wasAsked) return {};
    const isOpen = !authentication && isLocal(caller) && capability.allow.length + capability.use.length === 0;
    return { ttlMs: capability.cache.ttlMs, cacheScope: capability.cache.shared && isOpen ? 'public' : 'private' };
  }

  /** The SDK checks `Mcp-Param-*` headers against the tools that it knows, so it is told of the one that is called. */
  #declareHeaders(mcp: McpServer, { caller, request }: Link): void {
    const { catalog, view } = this.runtime.app;
    const entry = catalog.find('tool', String(request!.params?.name))?.entry;
    if (!entry) return;
    const json = entry.input!.json as Record<string, unknown>;
    if (!this.#hasHeaders.has(entry)) this.#hasHeaders.set(entry, JSON.stringify(json).includes('"x-mcp-header"'));
    if (!this.#hasHeaders.get(entry) || !view.allows(caller, entry)) return;
    const standard = {
      version: 1,
      vendor: 'tercet',
      validate: (value: unknown) => ({ value }),
      jsonSchema: { input: () => json, output: () => json },
    } as const;
    mcp.registerTool(entry.key, { inputSchema: { '~standard': standard } }, () => ({ content: [] }));
  }
}

function rethrow(error: unknown): never {
  const { code, message, data } = errorObject(error instanceof UserError ? error : { message: 'Internal error' });
  throw new ProtocolError(code, message, data);
}
