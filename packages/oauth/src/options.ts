import type { Caller } from 'tercet';

/** What a verified token says. */
export type Claims = Readonly<Record<string, unknown>>;

type Identity = Partial<Omit<Caller, 'expiresAt'>> | undefined;

/** What `oauth` takes. A required value that is `undefined`, as from an unset variable, stops the boot. */
export interface OAuthOptions {
  /** The identity provider, exactly as its tokens have it in `iss`. */
  readonly issuer: string | undefined;
  /** This server's public URL, as clients are given it, such as `https://mcp.example.com/mcp`. */
  readonly resource: string | undefined;
  /** The scopes that clients ask for at login. */
  readonly scopes?: readonly string[];
  /** List what a caller lacks only scopes for, and answer its use with 403 `insufficient_scope`. */
  readonly stepUp?: boolean;
  /** Gives the fields of the caller that differ from the default, such as `tenant`, or `undefined` to refuse the token. */
  readonly caller?: (claims: Claims) => Identity | Promise<Identity>;
  /** An `aud` to accept besides `resource`, for providers that put an id of their own there. */
  readonly audience?: string | readonly string[];
  /** The signature algorithms to accept. Default: those of RSA, ECDSA and EdDSA. */
  readonly algorithms?: readonly string[];
  /** Where the provider's keys are. Default: where its metadata says. */
  readonly jwksUri?: string;
  /** Asks the provider about tokens that are not JWTs, with this server's own credentials. */
  readonly introspection?: {
    readonly clientId: string | undefined;
    readonly clientSecret: string | undefined;
    /** Default: where the provider's metadata says. */
    readonly endpoint?: string;
  };
}

/** The options, checked, and without the line break that a value read from a file ends in. */
export interface Settings extends OAuthOptions {
  readonly issuer: string;
  readonly resource: string;
  readonly algorithms: readonly string[];
}

const ALGORITHMS = [
  ...['RS', 'PS', 'ES'].flatMap((family) => [256, 384, 512].map((bits) => `${family}${bits}`)),
  'EdDSA',
  'Ed25519',
];

/** Whether nobody on the way can change what comes from this URL. */
export function isSecure(url: string): boolean {
  const { protocol, hostname = '' } = URL.parse(url) ?? {};
  return protocol === 'https:' || (protocol === 'http:' && /^((.+\.)?localhost|127(\.\d+){3}|\[::1])$/.test(hostname));
}

export function settingsOf(options: OAuthOptions, faults: string[]): Settings {
  const fault = (text: string): number => faults.push(`oauth: ${text}`);
  const required = (name: string, given: string | undefined): string => {
    if (!given?.trim()) fault(`${name} is empty. Set the variable that it comes from.`);
    return given?.trim() ?? '';
  };
  const { algorithms = ALGORITHMS, scopes = [], jwksUri, introspection } = options;
  const issuer = required('issuer', options.issuer);
  const resource = required('resource', options.resource);

  for (const [name, url] of Object.entries({ issuer, resource })) {
    if (url && !(URL.canParse(url) && /^https?:\/\/[^/?#@\s]+(\/[^?#\s]*)?$/i.test(url)))
      fault(`${name} must be a whole URL, like https://example.com/path, with no user, query or fragment.`);
  }
  for (const [name, url] of Object.entries({ issuer, jwksUri, 'introspection.endpoint': introspection?.endpoint })) {
    if (url && !isSecure(url)) fault(`${name} must be an https URL. Only loopback may have http.`);
  }
  if (algorithms.length === 0 || algorithms.some((name) => !ALGORITHMS.includes(name)))
    fault(`algorithms takes one or more of ${ALGORITHMS.join(', ')}.`);
  if (!Array.isArray(scopes) || !scopes.every((scope) => /^[!#-[\]-~]+$/.test(scope)))
    fault("scopes takes one name in each item, as in ['notes:read', 'notes:write'].");

  return {
    ...options,
    issuer,
    resource,
    algorithms,
    introspection: introspection && {
      ...introspection,
      clientId: required('introspection.clientId', introspection.clientId),
      clientSecret: required('introspection.clientSecret', introspection.clientSecret),
    },
  };
}
