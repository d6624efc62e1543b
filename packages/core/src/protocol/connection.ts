import type {
  JSONRPCMessage,
  JSONRPCRequest,
  RequestId,
  Transport,
  TransportSendOptions,
} from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { Caller } from '../model/caller.js';
import type { Watcher } from '../registry/watcher.js';
import type { Endpoint } from './endpoint.js';
import { LISTEN, admitListen, urisOf } from './listen-request.js';
import {
  INVALID_REQUEST,
  REFUSED,
  SHUTTING_DOWN,
  cancelledBy,
  depthFault,
  errorResponse,
  isRequest,
  notifying,
} from './message.js';

/** A transport of either SDK line. */
export interface AnyTransport {
  start(): Promise<void>;
  send(message: never, options?: never): Promise<void>;
  close(): Promise<void>;
}

/** One client on one long-lived transport, in either era. It stands between that transport and the SDK. */
export class Connection implements Transport {
  onmessage: Transport['onmessage'];
  onclose: Transport['onclose'];
  onerror: Transport['onerror'];
  readonly #endpoint: Endpoint;
  readonly #wire: Transport;
  readonly #watcher: Watcher;
  readonly #unanswered = new Map<RequestId, () => void>();
  readonly #listens = new Map<RequestId, string[]>();
  readonly #served: { close(): Promise<void> };
  #started: Promise<void> | undefined;

  constructor(endpoint: Endpoint, wire: AnyTransport, caller: Caller, onClosed: () => void) {
    const { audience, log } = endpoint.runtime;
    this.#endpoint = endpoint;
    this.#wire = wire as Transport;
    const watcher = (this.#watcher = audience.watch(caller));
    const ownOnClose = this.#wire.onclose;
    this.#wire.onmessage = (message) => this.#receive(message);
    this.#wire.onerror = (error) => this.onerror?.(error);
    this.#wire.onclose = () => {
      watcher.close();
      for (const answered of this.#unanswered.values()) answered();
      this.onclose?.();
      onClosed();
      ownOnClose?.();
    };
    this.#served = serveStdio(
      async ({ era }) => {
        const mcp = era === 'modern' ? await endpoint.specialServer({ era: '2026', caller }) : undefined;
        const server =
          mcp?.server ??
          endpoint.plainServer({ era: era === 'modern' ? '2026' : '2025', caller, watcher, lacksTasks: true });
        watcher.resume(
          caller,
          notifying((notification) => void server.notification(notification).catch(() => {})),
        );
        return mcp ?? server;
      },
      // The SDK's errors can quote the message, so only their kind is logged.
      { transport: this, onerror: (error) => log.debug('A message was not usable', { kind: error.name }) },
    );
  }

  start(): Promise<void> {
    return (this.#started ??= this.#wire.start());
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    const id = 'method' in message ? undefined : message.id;
    try {
      await this.#wire.send(message, options);
    } finally {
      if (id !== undefined) this.#forget(id);
    }
  }

  close(): Promise<void> {
    return this.#wire.close();
  }

  /** Ends its listen streams in the protocol's way, and closes the transport. */
  end(): Promise<void> {
    return this.#served.close();
  }

  #receive(message: JSONRPCMessage): void {
    const fault = depthFault(message, this.#endpoint.runtime.limits.depth);
    if (!isRequest(message)) {
      const cancelled = cancelledBy(message);
      if (cancelled !== undefined) this.#forget(cancelled);
      if (!fault) this.onmessage?.(message);
    } else if (fault) this.#refuse(message, INVALID_REQUEST, fault);
    else if (this.#endpoint.closing) this.#refuse(message, REFUSED, SHUTTING_DOWN);
    else if (message.method === LISTEN) void this.#listen(message);
    else {
      if (!this.#unanswered.has(message.id)) this.#unanswered.set(message.id, this.#endpoint.inFlight.add());
      this.onmessage?.(message);
    }
  }

  async #listen(request: JSONRPCRequest): Promise<void> {
    this.#listens.set(request.id, urisOf(request));
    try {
      const admitted = await admitListen(request, this.#watcher, this.#endpoint.runtime.dispatcher);
      if (this.#listens.has(request.id)) this.onmessage?.(admitted);
    } catch (error) {
      this.#refuse(request, REFUSED, (error as Error).message);
    }
  }

  #refuse({ id }: JSONRPCRequest, code: number, reason: string): void {
    this.send(errorResponse(code, reason, id)).catch((error: Error) => this.onerror?.(error));
  }

  #forget(id: RequestId): void {
    this.#unanswered.get(id)?.();
    this.#unanswered.delete(id);
    const uris = this.#listens.get(id);
    if (!uris) return;
    this.#listens.delete(id);
    const wanted = new Set([...this.#listens.values()].flat());
    for (const uri of uris) if (!wanted.has(uri)) this.#watcher.unsubscribe(uri);
  }
}
