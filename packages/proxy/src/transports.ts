import type { JSONRPCMessage, RequestId, Transport } from '@modelcontextprotocol/client';
import { loadPeer } from 'tercet';

export type Sdk = typeof import('@modelcontextprotocol/client');

interface HttpSource {
  /** A Streamable HTTP endpoint. */
  readonly url: string | URL;
  /** Sent with every request. Nothing of the caller's own request is. */
  readonly headers?: Readonly<Record<string, string | undefined>>;
}

interface StdioSource {
  /** A program that serves stdio. No shell runs it. */
  readonly command: string;
  readonly args?: readonly string[];
  /** Its environment. Of ours it gets only what programs need to run, such as `PATH` and `HOME`. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  readonly cwd?: string;
}

interface InProcessSource {
  /** An `McpServer` or `Server` of either SDK line, not yet connected. */
  readonly server: { connect(transport: never): Promise<void> };
}

/** Where the other server is. */
export type Source = HttpSource | StdioSource | InProcessSource;

/**
 * A request that we send with a `relatedRequestId` is a call. Where the transport shows that a message from the upstream
 * belongs to that call, the message arrives with the same id in its `_meta`, under this key.
 */
export const CALL = 'tercet/call';

export function loadSdk(): Promise<Sdk> {
  return loadPeer('@modelcontextprotocol/client', () => import('@modelcontextprotocol/client'));
}

/** Names a source in the log, without the query or arguments, which may hold keys. Throws if it is not a source. */
export function nameOf(source: Source): string {
  const given = Object.entries(source ?? {}).filter(([key]) => ['url', 'command', 'server'].includes(key));
  if (given.length !== 1 || !given[0]![1])
    throw new TypeError('ProxyProvider needs exactly one of `url`, `command` and `server`.');
  if (!('url' in source)) return 'command' in source ? source.command : 'in process';
  const url = URL.canParse(String(source.url)) ? new URL(source.url) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url.origin + url.pathname;
  throw new TypeError('`url` must be a full http or https URL. Put credentials in `headers`.');
}

export async function transportTo(source: Source, sdk: Sdk): Promise<Transport> {
  if ('url' in source) return overHttp(source, sdk);
  if ('server' in source) return inProcess(source, sdk);
  return overStdio(source);
}

/** Sends one message at a time, as each that finds the pipe full would add a listener to it. */
async function overStdio({ command, args = [], env, cwd }: StdioSource): Promise<Transport> {
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const transport = new StdioClientTransport({ command, args: [...args], env: defined(env), cwd });
  const send = transport.send.bind(transport);
  let last: Promise<unknown> = Promise.resolve();
  transport.send = (message) => {
    const sent = last.then(() => send(message));
    last = sent.catch(() => {});
    return sent;
  };
  return transport;
}

/** Each call goes through a transport of its own, in the same session, so that what comes on its stream is known as its. */
function overHttp({ url, headers }: HttpSource, sdk: Sdk): Transport {
  const requestInit = { headers: defined(headers) };
  const main = new sdk.StreamableHTTPClientTransport(new URL(url), {
    requestInit,
    reconnectionOptions: {
      initialReconnectionDelay: 250,
      reconnectionDelayGrowFactor: 2,
      maxReconnectionDelay: 10_000,
      maxRetries: Infinity,
    },
  });
  const open = new Map<unknown, Transport>();
  const [send, close] = [main.send.bind(main), main.close.bind(main)];
  const hangUp = async (id: unknown): Promise<void> => {
    const line = open.get(id);
    open.delete(id);
    await line?.close();
  };
  const transport: Transport = main;
  transport.send = async (message, options) => {
    const call = options?.relatedRequestId;
    if (call === undefined || !isRequest(message))
      return send(message, options).finally(() => hangUp(cancelledBy(message)));
    const { id } = message;
    const line = new sdk.StreamableHTTPClientTransport(new URL(url), {
      requestInit,
      sessionId: main.sessionId,
      protocolVersion: main.protocolVersion,
    });
    open.set(id, line);
    line.onmessage = (received) => {
      if (!('method' in received)) open.delete(id);
      main.onmessage?.(linked(received, call));
    };
    options?.requestSignal?.addEventListener('abort', () => open.delete(id));
    // The SDK would wait for ever on a stream that ends with no answer.
    const onRequestStreamEnd = (): void => {
      const error = {
        code: sdk.ProtocolErrorCode.InternalError,
        message: 'The upstream server hung up. The call may have run.',
      };
      if (open.delete(id)) main.onmessage?.({ jsonrpc: '2.0', id, error });
    };
    await line.start();
    await line.send(message, { ...options, onRequestStreamEnd }).catch((error: unknown) => {
      open.delete(id);
      throw error;
    });
  };
  transport.close = async () => {
    await Promise.all([...open.keys()].map(hangUp));
    await close();
  };
  return transport;
}

async function inProcess({ server }: InProcessSource, sdk: Sdk): Promise<Transport> {
  const [ours, theirs] = sdk.InMemoryTransport.createLinkedPair();
  const calls = new Map<unknown, RequestId | undefined>();
  const [toServer, toUs] = [ours.send.bind(ours), theirs.send.bind(theirs)];
  ours.send = (message, options) => {
    if (isRequest(message)) calls.set(message.id, options?.relatedRequestId);
    else calls.delete(cancelledBy(message));
    return toServer(message);
  };
  theirs.send = (message, options) => {
    const related = options?.relatedRequestId;
    if (!('method' in message)) calls.delete(message.id);
    // What belongs to a call that has ended belongs to no other.
    return toUs(related === undefined ? message : linked(message, calls.get(related) ?? 'ended'));
  };
  await server.connect(theirs as never);
  return ours;
}

function isRequest(message: JSONRPCMessage): message is JSONRPCMessage & { id: RequestId; method: string } {
  return 'method' in message && 'id' in message;
}

function cancelledBy(message: JSONRPCMessage): unknown {
  return 'method' in message && message.method === 'notifications/cancelled' ? message.params?.requestId : undefined;
}

function linked(message: JSONRPCMessage, call: RequestId): JSONRPCMessage {
  if (!('method' in message)) return message;
  return { ...message, params: { ...message.params, _meta: { ...message.params?._meta, [CALL]: call } } };
}

function defined(values: Readonly<Record<string, string | undefined>> = {}): Record<string, string> {
  return Object.fromEntries(
    Object.entries(values).filter((entry): entry is [string, string] => entry[1] !== undefined),
  );
}
