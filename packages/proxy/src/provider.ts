import type {
  CallToolResult,
  CompleteRequest,
  CompleteResult,
  GetPromptResult,
  Prompt,
  ReadResourceResult,
  Resource,
  ResourceTemplateType,
  Tool,
} from '@modelcontextprotocol/client';
import {
  type Capability,
  type Context,
  type Guards,
  type PromptOptions,
  Provider,
  prompt,
  raw,
  resource,
  safeNames,
  tool,
} from 'tercet';
import type { Forwarded } from './connection.js';
import { type Source, loadSdk, nameOf } from './transports.js';
import { Upstream } from './upstream.js';

export type ProxyOptions = Source &
  Guards & {
    /** Also publish the tools that the upstream does not mark with `readOnlyHint`. */
    readonly write?: boolean;
    /** How long the boot waits for the upstream. One that is later is published when it answers. Default: 5,000. */
    readonly bootMs?: number;
  };

type Reference = CompleteRequest['params']['ref'];

const BOOT_MS = 5000;
const NAMES_LOGGED = 20;

/** Publishes the tools, resources and prompts of another MCP server. */
export class ProxyProvider extends Provider {
  readonly #options: ProxyOptions;
  readonly #name: string;
  #starting: Promise<Upstream> | undefined;
  #tools = new Map<string, Tool>();
  #hidden = '';

  constructor(options: ProxyOptions) {
    super(options);
    this.#name = nameOf(options);
    this.#options = options;
  }

  /** Connects if need be, and gives what the upstream lists. */
  override async capabilities(): Promise<Capability[]> {
    const upstream = await this.#upstream();
    await upstream.refresh();
    const { tools, prompts, resources, resourceTemplates, completes } = upstream.listing;
    this.#tools = new Map(tools.map((listed) => [listed.name, listed]));
    return [
      ...this.#publishTools(),
      ...prompts.map((listed) => this.#prompt(listed, completes)),
      ...resources.map((listed) => this.#resource(listed, upstream)),
      ...resourceTemplates.map((listed) => this.#template(listed, upstream, completes)),
    ];
  }

  /** Runs every tool. `name` is the upstream's own, and may be one that is not published. */
  callTool(name: string, input: Readonly<Record<string, unknown>>, ctx: Context): Promise<CallToolResult> {
    return this.#forward(
      { method: 'tools/call', params: { name, arguments: input }, tool: this.#tools.get(name) },
      ctx,
    );
  }

  /** Reads every resource. `uri` is the upstream's own. */
  readResource(uri: string, ctx: Context): Promise<ReadResourceResult> {
    return this.#forward({ method: 'resources/read', params: { uri } }, ctx);
  }

  /** Gets every prompt. `name` is the upstream's own. */
  getPrompt(name: string, input: Readonly<Record<string, string>>, ctx: Context): Promise<GetPromptResult> {
    return this.#forward({ method: 'prompts/get', params: { name, arguments: input } }, ctx);
  }

  /** Gives the suggestions for an argument of a prompt or a template. */
  async complete(params: CompleteRequest['params'], ctx: Context): Promise<string[]> {
    return (await this.#forward<CompleteResult>({ method: 'completion/complete', params }, ctx)).completion.values;
  }

  async #forward<T>(request: Forwarded, ctx: Context): Promise<T> {
    return (await (await this.#upstream()).forward(request, ctx)) as T;
  }

  #upstream(): Promise<Upstream> {
    return (this.#starting ??= loadSdk().then((sdk) => {
      const changes = { listChanged: () => void this.changed(), updated: (uri: string) => this.updated(uri) };
      const log = this.log.with({ upstream: this.#name });
      const upstream = new Upstream(this.#options, sdk, changes, log, this.#options.bootMs ?? BOOT_MS);
      this.defer(() => {
        this.#starting = undefined;
        return upstream.stop();
      });
      return upstream;
    }));
  }

  #publishTools(): Capability[] {
    const names = safeNames([...this.#tools.keys()]);
    const hidden: string[] = [];
    const tools = [...this.#tools.values()].flatMap((listed, index) => {
      const hints = listed.annotations ?? {};
      if (this.#options.write !== true && hints.readOnlyHint !== true) {
        hidden.push(listed.name);
        return [];
      }
      if (listed.execution?.taskSupport === 'required') {
        this.log.warn('A tool that runs only as a task is left out', { upstream: this.#name, name: listed.name });
        return [];
      }
      return tool({
        ...common(listed),
        name: names[index]!,
        title: listed.title ?? hints.title,
        input: listed.inputSchema,
        output: listed.outputSchema,
        readOnly: hints.readOnlyHint,
        destructive: hints.destructiveHint,
        idempotent: hints.idempotentHint,
        openWorld: hints.openWorldHint,
        run: async (input: Record<string, unknown>, ctx) => raw(await this.callTool(listed.name, input, ctx)),
      });
    });
    const summary =
      hidden.slice(0, NAMES_LOGGED).join(', ') +
      (hidden.length > NAMES_LOGGED ? ` and ${hidden.length - NAMES_LOGGED} more` : '');
    if (summary && summary !== this.#hidden) {
      this.log.info(
        `Tools that the upstream does not mark read-only are hidden: ${summary}. \`write: true\` publishes them.`,
        { upstream: this.#name },
      );
    }
    this.#hidden = summary;
    return tools;
  }

  #prompt(listed: Prompt, completes: boolean): Capability {
    const fields = listed.arguments ?? [];
    const names = fields.map(({ name }) => name);
    return prompt({
      ...common(listed),
      input: {
        type: 'object',
        properties: Object.fromEntries(
          fields.map(({ name, description }) => [name, { type: 'string', ...(description && { description }) }]),
        ),
        required: names.filter((_name, index) => fields[index]!.required),
      },
      complete: this.#completers({ type: 'ref/prompt', name: listed.name }, completes ? names : []),
      run: async (input: Record<string, string>, ctx) => raw(await this.getPrompt(listed.name, input, ctx)),
    });
  }

  #resource(listed: Resource, upstream: Upstream): Capability {
    const { uri, mimeType, annotations } = listed;
    return resource({
      ...common(listed),
      // Braces would make it a template.
      uri: uri.replace(/[{}]/g, encodeURIComponent),
      mimeType,
      annotations,
      watch: () => upstream.watch(uri),
      run: async (_input, ctx) => raw(await this.readResource(uri, ctx)),
    });
  }

  #template(listed: ResourceTemplateType, upstream: Upstream, completes: boolean): Capability {
    const { uriTemplate: uri, mimeType, annotations } = listed;
    const variables = Array.from(uri.matchAll(/\{[+#./;?&]?([^}]*)\}/g), ([, list]) =>
      list!.replace(/\*|:\d+/g, '').split(','),
    ).flat();
    return resource({
      ...common(listed),
      uri,
      mimeType,
      annotations,
      complete: this.#completers({ type: 'ref/resource', uri }, completes ? variables : []),
      watch: (instance) => upstream.watch(instance),
      run: async (_variables, ctx) => raw(await this.readResource(ctx.uri!, ctx)),
    });
  }

  #completers(ref: Reference, names: readonly string[]): PromptOptions['complete'] {
    const completer = (name: string) => (value: string, ctx: Context, others: Readonly<Record<string, string>>) =>
      this.complete({ ref, argument: { name, value }, context: { arguments: others } }, ctx);
    return Object.fromEntries(names.map((name) => [name, completer(name)]));
  }
}

/** What all kinds have. A description that the upstream does not give stays absent. */
function common({ name, title, description, icons, _meta }: Tool | Prompt | Resource | ResourceTemplateType) {
  return { name, title, description: description as string, icons, meta: _meta, foreign: true };
}
