import { validateHeaderValue } from 'node:http';
import { type Capability, type Context, type Guards, Provider, UserError, tool } from 'tercet';
import { JSON_TYPE } from './body.js';
import { Description, type Node } from './description.js';
import { exchange, failureOf } from './exchange.js';
import { type Declared, type Operation, absolute, onlyReads, operationsOf, serverOf } from './operations.js';
import { isConfigured, requestFor } from './request.js';
import { valueOf } from './response.js';
import { Schemas } from './schemas.js';
import { Signature } from './signature.js';

export interface OpenApiOptions extends Guards {
  /** An OpenAPI 3.0 or 3.1 description: the path or URL of its JSON or YAML, or the object. */
  readonly spec: string | URL | object;
  /** Where every request goes. Default: the description's first server. */
  readonly baseUrl?: string | URL;
  /** Sent with every request, and never to another origin. No argument can replace one. */
  readonly headers?: Readonly<Record<string, string | undefined>>;
  /** The operations to publish: a list of operation ids, tool names and tags, or a test. Default: all. */
  readonly include?: readonly string[] | ((operation: Operation) => boolean);
  /** Also publish POST, PUT, PATCH and DELETE operations. */
  readonly write?: boolean;
  /** A larger response is refused. Default: 6 MiB, which is `limits.contentBytes` once it is base64. */
  readonly maxResponseBytes?: number;
}

interface Route {
  readonly signature: Signature;
  readonly base: URL;
  readonly responses: Node | undefined;
}

const MAX_RESPONSE_BYTES = 6 * 1024 * 1024;

/** Publishes the operations of an HTTP API as tools. */
export class OpenApiProvider extends Provider {
  readonly #options: OpenApiOptions;
  readonly #routes = new WeakMap<Operation, Route>();

  constructor(options: OpenApiOptions) {
    super(options);
    if (!options?.spec) throw new TypeError('OpenApiProvider needs `spec`: a path, a URL or an object.');
    this.#options = options;
  }

  /** Reads the description, and makes a tool of each operation. `changed()` reads it again. */
  override async capabilities(): Promise<Capability[]> {
    const { spec, baseUrl, write } = this.#options;
    const base = baseUrl === undefined ? undefined : checked(baseUrl);
    const headers = toHeaders(this.#options.headers);
    const description = await Description.load(spec, (url) => (url.origin === base?.origin ? [...headers] : []));
    const schemas = new Schemas(description);
    const skip = (operation: string, error: unknown): void =>
      this.log.warn('An operation is left out', { operation, reason: failureOf(error) });

    const included = this.#included(operationsOf(description, skip));
    const published = included.filter(({ operation }) => write === true || onlyReads(operation));
    if (published.length < included.length) {
      this.log.info(
        `Operations that write are hidden (${included.length - published.length}). \`write: true\` publishes them.`,
      );
    }
    const servers = new Map<string, URL>();
    const baseOf = (server: string): URL =>
      servers.get(server) ?? servers.set(server, checked(absolute(server, description))).get(server)!;
    return published.flatMap((declared) => {
      const { operation, node } = declared;
      const configured = { base: base ?? baseOf(serverOf(description, declared)), headers };
      try {
        const signature = new Signature(declared, description, schemas, (parameter) =>
          isConfigured(configured, parameter),
        );
        this.#routes.set(operation, { signature, base: configured.base, responses: node.responses });
        return this.#tool(declared, signature);
      } catch (error) {
        skip(`${operation.method} ${operation.path}`, error);
        return [];
      }
    });
  }

  /** Runs every tool. Gives the response's JSON, text or content, and throws a `UserError` for a failure. */
  async call(operation: Operation, input: Readonly<Record<string, unknown>>, ctx: Context): Promise<unknown> {
    const { signature, base, responses } = this.#routes.get(operation)!;
    const parts = await signature.split(input);
    const headers = toHeaders(this.#options.headers, await this.headersFor(operation, ctx));
    const request = requestFor(operation, parts, { base, headers }, acceptOf(responses));
    try {
      const response = await exchange(request, ctx.signal);
      return await valueOf(response, operation.name, this.#options.maxResponseBytes ?? MAX_RESPONSE_BYTES);
    } catch (cause) {
      if (cause instanceof UserError || ctx.signal.aborted) throw cause;
      throw new UserError(`The request to the API failed: ${failureOf(cause)}`, { cause });
    }
  }

  /** More headers for one request, such as the caller's own key. They go over the `headers` option. */
  headersFor(_operation: Operation, _ctx: Context): OpenApiOptions['headers'] | Promise<OpenApiOptions['headers']> {
    return undefined;
  }

  #included(all: Declared[]): Declared[] {
    const { include } = this.#options;
    if (include === undefined) return all;
    if (typeof include === 'function') return all.filter(({ operation }) => include(operation));
    const labelsOf = ({ operation }: Declared): unknown[] => [operation.name, operation.operationId, ...operation.tags];
    const known = new Set(all.flatMap(labelsOf));
    const wanted = new Set<unknown>([include].flat());
    const unknown = [...wanted].filter((label) => !known.has(label));
    if (unknown.length > 0)
      throw new Error(`\`include\` has ${JSON.stringify(unknown)}, which no operation has as its id, name or tag.`);
    return all.filter((declared) => labelsOf(declared).some((label) => wanted.has(label)));
  }

  #tool({ operation, node }: Declared, { input }: Signature): Capability {
    const { name, method, path } = operation;
    const readOnly = onlyReads(operation);
    const notes = new Set([node.deprecated === true && 'Deprecated.', node.summary, node.description]);
    return tool({
      name,
      title: typeof node.summary === 'string' ? node.summary : undefined,
      description: [...notes].filter(Boolean).join('\n\n') || `${method} ${path}`,
      input,
      readOnly,
      // A POST can do anything.
      destructive: !readOnly,
      idempotent: readOnly || method === 'PUT' || method === 'DELETE',
      openWorld: true,
      foreign: true,
      run: (given, ctx) => this.call(operation, given, ctx),
    });
  }
}

function checked(base: string | URL): URL {
  const url = URL.canParse(String(base)) ? new URL(base) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new Error('`baseUrl` must be a full http or https URL. Put credentials in `headers`.');
}

function toHeaders(...sets: OpenApiOptions['headers'][]): Map<string, string> {
  const headers = new Map<string, string>();
  for (const [name, value] of sets.flatMap((set) => Object.entries(set ?? {}))) {
    if (value === undefined) continue;
    // `fetch` would check it too, and quote the value.
    validateHeaderValue(name, value.trim());
    headers.set(name.toLowerCase(), value);
  }
  return headers;
}

/** JSON where the API has a choice. */
function acceptOf(responses: Node | undefined): string {
  const types = Object.entries<Node | null>(responses ?? {}).flatMap(([status, response]) =>
    status.startsWith('2') ? Object.keys(response?.content ?? {}) : [],
  );
  return `${types.find((type) => JSON_TYPE.test(type)) ?? types[0] ?? 'application/json'}, */*;q=0.8`;
}
