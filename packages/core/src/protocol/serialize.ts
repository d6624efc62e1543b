import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { LISTS } from '../registry/entry.js';

/** How many lists are kept ready, counting each page and each different view. */
const LISTS_KEPT = 32;

interface Encoded {
  readonly items: readonly object[];
  readonly text: string;
  readonly bytes: Buffer;
}

/** The JSON of a list's result, whose items are kept as bytes that a socket can take without a copy. */
export class ListJson {
  constructor(
    readonly head: string,
    readonly items: Encoded,
    readonly tail: string,
  ) {}

  get length(): number {
    return this.head.length + this.items.text.length + this.tail.length;
  }

  toString(): string {
    return this.head + this.items.text + this.tail;
  }
}

export type Json = string | ListJson;

let kept: Encoded[] = [];

/** An entry's listing never changes, so the same objects give the same text. */
function encode(items: readonly object[]): Encoded {
  const known = kept.find(
    (view) => view.items.length === items.length && view.items.every((item, at) => item === items[at]),
  );
  if (known) return known;
  const text = JSON.stringify(items);
  const encoded = { items, text, bytes: Buffer.from(text) };
  // Only an entry's listing is frozen. A list with other items is made anew each time.
  if (items.every(Object.isFrozen)) kept = [encoded, ...kept.slice(0, LISTS_KEPT - 1)];
  return encoded;
}

/** `JSON.stringify` for a message, which would otherwise be nearly all that a long list costs. */
export function serialize(message: JSONRPCMessage): Json {
  if (!('result' in message)) return JSON.stringify(message);
  const { result } = message;
  // A raw result may have a field of such a name too.
  const list =
    'content' in result || 'messages' in result
      ? undefined
      : LISTS.find((name) => (result[name] as object[] | undefined)?.length);
  if (!list) return JSON.stringify(message);
  const { [list]: items, ...rest } = result;
  const others = JSON.stringify(rest).slice(1, -1);
  const head = `{"jsonrpc":"2.0","id":${JSON.stringify(message.id)},"result":{"${list}":`;
  return new ListJson(head, encode(items as object[]), `${others && ','}${others}}}`);
}
