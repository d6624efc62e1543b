import type { JSONRPCMessage, MessageExtraInfo, Transport, TransportSendOptions } from '@modelcontextprotocol/server';
import type { Link, SdkServer } from '../endpoint.js';
import type { Reply } from './reply.js';

export interface ReplyLink extends Link {
  readonly reply: Reply;
}

/**
 * Stands in front of the SDK's transport for one 2026 request, and sends what the server says through our reply, which
 * both eras share. Errors that come first stay with the SDK's transport, which knows their HTTP status.
 */
export class Diversion implements Transport {
  onmessage: Transport['onmessage'];
  onclose: Transport['onclose'];
  #inner: Transport | undefined;
  #reply: Reply | undefined;

  /** Puts one in front of each transport that this server gets. */
  static on<T extends SdkServer>(server: T): T {
    const connect = server.connect.bind(server);
    return Object.assign(server, { connect: (transport: Transport) => connect(new Diversion(transport)) });
  }

  private constructor(inner: Transport) {
    this.#inner = inner;
    inner.onmessage = this.#receive.bind(this);
  }

  start(): Promise<void> {
    return this.#inner!.start();
  }

  async send(message: JSONRPCMessage, options?: TransportSendOptions): Promise<void> {
    if ('error' in message && !this.#reply?.streaming) await this.#inner?.send(message, options);
    else this.#reply?.send(message);
  }

  /** The SDK's transport holds nothing but its promise of a response, so it is only let go of. */
  async close(): Promise<void> {
    if (!this.#inner) return;
    this.#inner = this.#reply = undefined;
    this.onclose?.();
  }

  #receive(message: JSONRPCMessage, extra?: MessageExtraInfo): void {
    this.#reply = (extra!.authInfo!.extra!.link as ReplyLink).reply;
    this.onmessage!(message, extra);
  }
}
