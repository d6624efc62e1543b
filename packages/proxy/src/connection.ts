import { randomUUID } from 'node:crypto';
import { setTimeout as delay } from 'node:timers/promises';
import type { Client, StreamableHTTPClientTransport, SubscriptionFilter, Tool } from '@modelcontextprotocol/client';
import type { Context, Log, Question } from 'tercet';
import { UserError } from 'tercet';
import { type Listing, listingOf } from './listing.js';
import { type Line, Switchboard } from './switchboard.js';
import { CALL, type Sdk, type Source, transportTo } from './transports.js';

type Fields = Record<string, unknown>;

/** A request that is made for a caller. */
export interface Forwarded {
  readonly method: 'tools/call' | 'resources/read' | 'prompts/get' | 'completion/complete';
  readonly params: Fields & { readonly name?: string };
  /** As it was listed, for the arguments that also go out as headers. */
  readonly tool?: Tool;
}

export interface Changes {
  listChanged(): void;
  updated(uri: string): void;
}

const QUESTIONS = ['elicitation/create', 'sampling/createMessage', 'roots/list'] as const;
const KINDS = ['tools', 'prompts', 'resources'] as const;
/** A 2025 upstream hears this once, for all callers. A caller who lacks a part of it refuses that question. */
const CAPABILITIES = { elicitation: { form: {}, url: {} }, sampling: { tools: {} }, roots: {} };
/** The call's own signal ends it. */
const NO_TIMEOUT = 2 ** 31 - 1;
const HANDSHAKE_MS = 30_000;
/** A program that ignores a 2026 greeting for this long is a 2025 server. */
const STDIO_PROBE_MS = 10_000;
const CHECK_MS = 30_000;
const PAUSE_MS = 250;
const SETTLE_MS = 1000;
const GOODBYE_MS = 1000;
const MAX_ROUNDS = 100;

/** One connection to an upstream of either era, from the handshake until it is lost. */
export class Connection {
  readonly #client: Client;
  readonly #switchboard = new Switchboard();
  readonly #closed = new AbortController();
  #checking: Promise<boolean> | undefined;

  constructor(
    private readonly source: Source,
    private readonly sdk: Sdk,
    private readonly changes: Changes,
    private readonly log: Log,
  ) {
    const versionNegotiation =
      'server' in source
        ? undefined
        : ({ mode: 'auto', probe: { timeoutMs: 'url' in source ? HANDSHAKE_MS : STDIO_PROBE_MS } } as const);
    const client = new sdk.Client(
      { name: 'tercet-proxy', version: '1.0.0' },
      { capabilities: CAPABILITIES, versionNegotiation },
    );
    this.#client = client;
    for (const method of QUESTIONS) {
      client.setRequestHandler(method, async ({ params }, { mcpReq }) => {
        const ctx = await this.#switchboard.asker(method, params?._meta?.[CALL], mcpReq.signal);
        return (await ask(ctx, { method, params })) as never;
      });
    }
    for (const kind of KINDS)
      client.setNotificationHandler(`notifications/${kind}/list_changed`, () => changes.listChanged());
    client.setNotificationHandler('notifications/resources/updated', ({ params }) => changes.updated(params.uri));
    // Not the SDK's `onprogress`, which loses a report that arrives together with the result.
    client.setNotificationHandler('notifications/progress', ({ params }) =>
      this.#switchboard.find(params.progressToken)?.progress(params.progress, params.total, params.message),
    );
    client.setNotificationHandler('notifications/message', ({ params: { level, data, _meta } }) => {
      const ctx = this.#switchboard.find(_meta?.[CALL]);
      if (ctx) ctx.client.log(level, data);
      else log.debug('The upstream logged', { severity: level, data });
    });
  }

  /** Fires when the connection is lost or closed. */
  get closed(): AbortSignal {
    return this.#closed.signal;
  }

  get #isModern(): boolean {
    return this.#client.getProtocolEra() === 'modern';
  }

  async open(): Promise<void> {
    const client = this.#client;
    const transport = await transportTo(this.source, this.sdk);
    // During the handshake, the client does not hold the transport yet.
    const hangUp = (): void => void transport.close();
    this.closed.addEventListener('abort', hangUp);
    if (this.closed.aborted) hangUp();
    this.closed.throwIfAborted();
    await client.connect(transport, { timeout: HANDSHAKE_MS });
    this.closed.removeEventListener('abort', hangUp);
    client.onclose = () => this.#closed.abort();
    client.onerror = () => void this.check();
    // Many servers ask for roots as they start, and keep them. That must find no call in flight to be taken for.
    if (!this.#isModern) await client.ping({ timeout: SETTLE_MS }).catch(() => {});
    this.closed.throwIfAborted();

    const has = client.getServerCapabilities() ?? {};
    const announced = KINDS.filter((kind) => has[kind]?.listChanged);
    const isSilent = KINDS.some((kind) => has[kind] && !announced.includes(kind));
    const heartbeat = setInterval(() => (isSilent ? this.changes.listChanged() : void this.check()), CHECK_MS).unref();
    this.closed.addEventListener('abort', () => clearInterval(heartbeat));
    if (!this.#isModern || announced.length === 0) return;
    const filter = Object.fromEntries(announced.map((kind) => [`${kind}ListChanged`, true]));
    await this.#listen(filter, this.closed, () => this.changes.listChanged());
  }

  list(): Promise<Listing> {
    return listingOf(this.#client, this.sdk, this.log);
  }

  /** A call that only reads, and fails after a question was refused, is sent again. By then it takes turns. */
  async forward(request: Forwarded, ctx: Context, mayRepeat = true): Promise<Fields> {
    const { method, params, tool } = request;
    const repeatable = method !== 'tools/call' || tool?.annotations?.readOnlyHint === true;
    const target = `${method} ${params.name ?? ''}`;
    const line = await this.#switchboard.open({ target, ctx, repeatable }, !this.#isModern);
    const outcome = this.#converse(request, line);
    const succeeded = await outcome.then(
      ({ isError }) => isError !== true,
      () => false,
    );
    this.#switchboard.close(line, succeeded);
    return !succeeded && line.refused && repeatable && mayRepeat ? this.forward(request, ctx, false) : outcome;
  }

  /** Has the upstream report changes to a resource, until `signal` fires. */
  async subscribe(uri: string, signal: AbortSignal): Promise<void> {
    const client = this.#client;
    if (!client.getServerCapabilities()?.resources?.subscribe || signal.aborted) return;
    if (this.#isModern) return this.#listen({ resourceSubscriptions: [uri] }, signal, () => this.changes.updated(uri));
    signal.addEventListener('abort', () => void client.unsubscribeResource({ uri }).catch(() => {}), {
      signal: this.closed,
    });
    await client.subscribeResource({ uri });
  }

  /** Whether the upstream still knows us. If not, this closes. A program or a server in this process says so by closing. */
  check(): Promise<boolean> {
    if (this.closed.aborted || !('url' in this.source)) return Promise.resolve(!this.closed.aborted);
    return (this.#checking ??= (async () => {
      try {
        await (this.#isModern ? this.#client.discover() : this.#client.ping());
      } catch (error) {
        const { code, status } = error as { code?: unknown; status?: number };
        const isThere =
          error instanceof this.sdk.ProtocolError || code === this.sdk.SdkErrorCode.RequestTimeout || status === 429;
        if (!isThere) await this.#client.close();
      }
      this.#checking = undefined;
      return !this.closed.aborted;
    })());
  }

  async close(): Promise<void> {
    this.#closed.abort();
    const transport = this.#client.transport as Partial<StreamableHTTPClientTransport> | undefined;
    await Promise.race([transport?.terminateSession?.().catch(() => {}), delay(GOODBYE_MS, undefined, { ref: false })]);
    await this.#client.close();
  }

  /** Sends a request, and again with the caller's answers for as long as a 2026 upstream has questions. */
  async #converse({ method, params, tool }: Forwarded, { id, ctx }: Line): Promise<Fields> {
    const { elicitation, sampling, roots } = ctx.client.capabilities;
    const _meta = {
      progressToken: id,
      ...Object.fromEntries(Object.entries(ctx.meta).filter(([key]) => key === 'traceparent' || key === 'tracestate')),
      ...(this.#isModern && {
        [this.sdk.CLIENT_CAPABILITIES_META_KEY]: { elicitation, sampling, roots },
        [this.sdk.LOG_LEVEL_META_KEY]: 'debug',
      }),
    };
    const options = { signal: ctx.signal, timeout: NO_TIMEOUT, relatedRequestId: id, allowInputRequired: true };
    let answers = {};
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const sent = { ...params, ...answers, _meta } as never;
      // Neither way goes through the client's cache, which all callers would share.
      const result: Fields = await (tool
        ? this.#client.callTool(sent, { ...options, toolDefinition: { ...tool, outputSchema: undefined } })
        : this.#client.request({ method, params: sent }, options));
      if (result.resultType !== 'input_required') return withoutEnvelope(result);
      const questions = Object.entries((result.inputRequests ?? {}) as Record<string, Question>);
      if (questions.length === 0) await delay(PAUSE_MS, undefined, { signal: ctx.signal });
      const given = await Promise.all(questions.map(async ([key, question]) => [key, await ask(ctx, question)]));
      answers = {
        requestState: result.requestState,
        ...(given.length > 0 && { inputResponses: Object.fromEntries(given) }),
      };
    }
    throw new UserError(`The upstream server still had questions after ${MAX_ROUNDS} rounds.`);
  }

  /** Resolves once a stream is open. It is opened again whenever it ends, and `missed` stands for what came between. */
  async #listen(filter: SubscriptionFilter, signal: AbortSignal, missed: () => void): Promise<void> {
    const stream = await this.#client.listen(filter, { signal });
    if (Object.values(stream.honoredFilter).flat().length === 0) return stream.close();
    void stream.closed.then(async () => {
      for (let wait = PAUSE_MS; !signal.aborted && (await this.check()); wait = Math.min(wait * 2, CHECK_MS)) {
        await delay(wait, undefined, { ref: false });
        if (
          await this.#listen(filter, signal, missed).then(
            () => true,
            () => false,
          )
        )
          return missed();
      }
    });
  }
}

function ask(ctx: Context, { method, params: { _meta, ...params } = {} }: Question): Promise<Fields> {
  if (!QUESTIONS.includes(method)) throw new UserError(`The upstream server sent ${method}, which is not a question.`);
  // 2025 clients need an id that 2026 servers do not give.
  return ctx.ask({ method, params: params.mode === 'url' ? { elicitationId: randomUUID(), ...params } : params });
}

/** Without what describes the upstream's own hop, such as its name and for whom its answer may be cached. */
function withoutEnvelope({ _meta, resultType: _type, ttlMs: _ttl, cacheScope: _scope, ...result }: Fields): Fields {
  const kept = Object.entries(_meta ?? {}).filter(([key]) => !key.startsWith('io.modelcontextprotocol/'));
  return kept.length > 0 ? { ...result, _meta: Object.fromEntries(kept) } : result;
}
