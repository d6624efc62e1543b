import { setTimeout as delay } from 'node:timers/promises';
import { type Context, type Log, UserError } from 'tercet';
import { type Changes, Connection, type Forwarded } from './connection.js';
import { type Listing, NOTHING } from './listing.js';
import type { Sdk, Source } from './transports.js';

const FIRST_RETRY_MS = 250;
const LAST_RETRY_MS = 5000;

/** Another server, across all the connections that it takes to stay in touch with it. */
export class Upstream {
  /** What it last published. That stays while it is down, so that a short outage changes no client's lists. */
  listing: Listing = NOTHING;
  readonly #watched = new Map<string, { watchers: number; readonly ended: AbortController; ready?: Promise<void> }>();
  #latest: Connection | undefined;
  #connected: Connection | undefined;
  #connecting: Promise<Connection> | undefined;
  #starting: Promise<void> | undefined;
  #retry: NodeJS.Timeout | undefined;
  #retryMs = FIRST_RETRY_MS;
  #isDown = false;
  #stopped = false;

  /** Starts to connect. `refresh` waits for that for `patienceMs` at most. */
  constructor(
    private readonly source: Source,
    private readonly sdk: Sdk,
    private readonly changes: Changes,
    private readonly log: Log,
    patienceMs: number,
  ) {
    const listed = this.#connection().then(
      () => this.#list(),
      () => {},
    );
    const isLate = Promise.race([listed.then(() => false), delay(patienceMs, true, { ref: false })]);
    this.#starting = isLate.then((late) => {
      this.#starting = undefined;
      if (!late) return;
      log.warn('The upstream is slow to answer. What it has will be published when it does.');
      void listed.then(() => changes.listChanged());
    });
  }

  /** Brings `listing` up to date, if the upstream can be reached. */
  refresh(): Promise<void> {
    return this.#starting ?? this.#list();
  }

  async forward(request: Forwarded, ctx: Context, mayResend = true): Promise<Record<string, unknown>> {
    const connection = await this.#connection().catch(() => {
      throw new UserError('The upstream server cannot be reached, so the call did not run. Try again later.');
    });
    try {
      return await connection.forward(request, ctx);
    } catch (error) {
      if (error instanceof UserError || ctx.signal.aborted) throw error;
      if (error instanceof this.sdk.ProtocolError)
        throw new UserError(error.message, { code: error.code, data: error.data });
      // A server that has forgotten our session turns the request away unread. So it is safe to send twice.
      const { status } = error as { status?: number };
      if (!(await connection.check()) && mayResend && (status === 404 || status === 400))
        return this.forward(request, ctx, false);
      this.log.warn('A call to the upstream failed', { requestId: ctx.requestId, error });
      throw new UserError(
        `The upstream server gave no valid answer${status ? ` (HTTP ${status})` : ''}. The call may have run.`,
      );
    }
  }

  /** Holds one subscription upstream for all who watch a URI. Gives the function that lets go. */
  async watch(uri: string): Promise<() => void> {
    const watched = this.#watched.get(uri) ?? { watchers: 0, ended: new AbortController() };
    this.#watched.set(uri, watched);
    watched.watchers++;
    await (watched.ready ??= this.#subscribe(uri, watched.ended.signal));
    return () => {
      if (--watched.watchers > 0) return;
      this.#watched.delete(uri);
      watched.ended.abort();
    };
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearTimeout(this.#retry);
    await this.#latest?.close();
    await this.#connecting?.catch(() => {});
  }

  #connection(): Promise<Connection> {
    if (this.#stopped) return Promise.reject(new Error('The proxy has stopped.'));
    return (this.#connecting ??= this.#connect());
  }

  async #connect(): Promise<Connection> {
    const connection = (this.#latest = new Connection(this.source, this.sdk, this.changes, this.log));
    try {
      await connection.open();
      connection.closed.throwIfAborted();
    } catch (error) {
      await connection.close();
      this.#lost(error);
      throw error;
    }
    const since = Date.now();
    connection.closed.addEventListener('abort', () => {
      // One that dies as soon as it is up is tried less and less often.
      if (Date.now() - since > LAST_RETRY_MS) this.#retryMs = FIRST_RETRY_MS;
      this.#lost();
    });
    this.#connected = connection;
    if (this.#isDown) {
      this.log.info('The upstream is up');
      this.changes.listChanged();
    }
    this.#isDown = false;
    for (const [uri, { ended }] of this.#watched)
      void this.#subscribe(uri, ended.signal).then(() => this.changes.updated(uri));
    return connection;
  }

  #lost(error?: unknown): void {
    this.#connected = this.#connecting = undefined;
    if (this.#stopped) return;
    if (!this.#isDown) this.log.warn('The upstream is down. It will be tried again.', { error });
    this.#isDown = true;
    this.#later(() => void this.#connection().catch(() => {}));
  }

  #later(retry: () => void): void {
    clearTimeout(this.#retry);
    this.#retry = setTimeout(retry, this.#retryMs).unref();
    this.#retryMs = Math.min(this.#retryMs * 2, LAST_RETRY_MS);
  }

  async #list(): Promise<void> {
    const connection = this.#connected;
    try {
      if (connection) this.listing = await connection.list();
    } catch (error) {
      if (!(await connection!.check())) return;
      this.log.warn('The upstream failed to list what it has. It will be asked again.', { error });
      this.#later(() => this.changes.listChanged());
    }
  }

  async #subscribe(uri: string, signal: AbortSignal): Promise<void> {
    await this.#connected?.subscribe(uri, signal).catch((error: unknown) => {
      if (!signal.aborted) this.log.warn('The upstream refused a subscription', { error });
    });
  }
}
