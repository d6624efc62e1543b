import { BootError } from 'tercet';

/** Changes whenever replicas of two versions could misread each other's keys or messages. */
const FORMAT = 1;

/** Where one server's state lies. */
export interface Address {
  /** It may hold a password. */
  readonly url: string;
  /** Host and port, for messages. */
  readonly host: string;
  readonly database: number;
  /** The start of each key. */
  readonly keys: string;
  /** The start of each channel. Channels are common to all databases, so it names the database. */
  readonly channels: string;
}

/** No fault repeats any part of the URL: in a malformed one, any part may be the password. */
export function addressOf(given: string | undefined, serverName: string): Address {
  if (!given?.trim()) throw new BootError(['redis(url): the URL is empty. Set the variable that it comes from.']);
  const url = URL.parse(given);
  if (!url || !isWellFormed(url)) {
    throw new BootError([
      'redis(url): write the URL like redis://user:password@host:6379/0, or rediss:// for TLS. ' +
        'In a password, percent-encode / ? # and %.',
    ]);
  }
  const database = Number(url.pathname.slice(1));
  const keys = `tercet:${FORMAT}:${encodeURIComponent(serverName)}`;
  return { url: url.href, host: url.host, database, keys, channels: `${keys}:db${database}` };
}

function isWellFormed({ protocol, hostname, username, password, pathname, search, hash }: URL): boolean {
  return (
    /^rediss?:$/.test(protocol) &&
    hostname !== '' &&
    /^\/?\d*$/.test(pathname) &&
    !/[@#]/.test(search + hash) &&
    isDecodable(`${username}:${password}`)
  );
}

function isDecodable(text: string): boolean {
  try {
    decodeURIComponent(text);
    return true;
  } catch {
    return false;
  }
}
