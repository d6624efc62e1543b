import {
  type JSONRPCRequest,
  type McpServer,
  type ServerEventBus,
  type Transport,
  createMcpHandler,
} from '@modelcontextprotocol/server';
import type { Caller } from '../../model/caller.js';
import type { Endpoint, Link } from '../endpoint.js';
import { admitListen } from '../listen-request.js';
import { isRequest } from '../message.js';
import type { Exchange } from './exchange.js';
import { Reply } from './reply.js';
import type { Streams } from './streams.js';

/** With a parsed body, this is all that the SDK reads of a request. A real one costs more than the rest of a call. */
function sdkRequest(exchange: Exchange): Request {
  const get = (name: string): string | null => exchange.header(name.toLowerCase()) ?? null;
  return { method: 'POST', headers: { get } } as Request;
}

/**
 * Sends what the SDK's server says through our reply, which both eras share. Errors that come first stay with the SDK's
 * transport, which knows their HTTP status.
 */
function divert(mcp: McpServer, reply: Reply): McpServer {
  const connect = mcp.connect.bind(mcp);
  mcp.connect = (transport: Transport) => {
    const send = transport.send.bind(transport);
    transport.send = async (message, options) =>
      'error' in message && !reply.streaming ? send(message, options) : void reply.send(message);
    return connect(transport);
  };
  return mcp;
}

async function relay(response: Response, exchange: Exchange): Promise<void> {
  const json = await response.text();
  if (!exchange.closed) exchange.respond(response.status, json || undefined);
}

/** Serves one 2026 message. The SDK's handler checks its envelope and headers, and lives for this message alone. */
export async function serveStateless(
  endpoint: Endpoint,
  exchange: Exchange,
  caller: Caller,
  body: unknown,
): Promise<void> {
  const link: Link = { era: '2026', caller, request: isRequest(body) ? body : { method: 'notification' } };
  const reply = new Reply(exchange, endpoint.runtime.limits, 1);
  const handler = createMcpHandler(async () => divert(await endpoint.serverFor(link), reply), { legacy: 'reject' });
  // In 2026, leaving is how a client cancels.
  exchange.onClose(() => void (reply.complete || handler.close()));
  if (!exchange.closed) await relay(await handler.fetch(sdkRequest(exchange), { parsedBody: body }), exchange);
}

/** Serves one `subscriptions/listen`, from a bus that carries only what this caller may see. */
export async function serveListen(
  endpoint: Endpoint,
  streams: Streams,
  exchange: Exchange,
  caller: Caller,
  request: JSONRPCRequest,
): Promise<void> {
  const { audience, dispatcher, limits } = endpoint.runtime;
  const watcher = audience.watch(caller);
  exchange.onClose(() => watcher.close());
  const bus: ServerEventBus = {
    publish() {},
    subscribe(listener) {
      watcher.resume(caller, {
        listChanged: (kind) => listener({ kind: `${kind}s_list_changed` }),
        updated: (uri) => listener({ kind: 'resource_updated', uri }),
      });
      return () => watcher.close();
    },
  };
  const handler = createMcpHandler(() => endpoint.serverFor({ era: '2026', caller, request }), {
    legacy: 'reject',
    bus,
    keepAliveMs: 0,
  });
  let reply: Reply | undefined;
  streams.add(exchange, caller, () => (reply ? void handler.close() : exchange.destroy()));
  const parsedBody = await admitListen(request, watcher, dispatcher);
  const response = await handler.fetch(sdkRequest(exchange), { parsedBody });
  exchange.onClose(() => void handler.close());
  if (response.headers.get('content-type') !== 'text/event-stream') return relay(response, exchange);
  reply = new Reply(exchange, limits, Infinity);
  for await (const chunk of response.body!) reply.write(chunk as Uint8Array);
  reply.end();
}
