import type { JSONRPCMessage } from '@modelcontextprotocol/server';
import { LISTS } from '../registry/entry.js';

const listings = new WeakMap<object, string>();

/** An entry's listing is frozen, so its text is worked out once. */
function listingJson(listing: object): string {
  let json = listings.get(listing);
  if (json === undefined) {
    json = JSON.stringify(listing);
    if (Object.isFrozen(listing)) listings.set(listing, json);
  }
  return json;
}

/** `JSON.stringify` for a message, which would otherwise be nearly all that a long list costs. */
export function serialize(message: JSONRPCMessage): string {
  if (!('result' in message)) return JSON.stringify(message);
  const list = LISTS.find((name) => Array.isArray(message.result[name]));
  // A raw result may have a field of that name too.
  if (!list || 'content' in message.result || 'messages' in message.result) return JSON.stringify(message);
  const { [list]: items, ...rest } = message.result;
  const others = JSON.stringify(rest).slice(1, -1);
  const result = `{"${list}":[${(items as object[]).map(listingJson).join()}]${others && ','}${others}}`;
  return `{"jsonrpc":"2.0","id":${JSON.stringify(message.id)},"result":${result}}`;
}
