import { type Authenticate, type AuthenticationScheme, bearer } from 'tercet';
import { callerOf } from './claims.js';
import { Introspection } from './introspection.js';
import { type OAuthOptions, type Settings, settingsOf } from './options.js';
import { Signatures, loadJose } from './signatures.js';
import { remembering } from './verdicts.js';

const METADATA = '/.well-known/oauth-protected-resource';
/** Three parts, of which the first begins with `{"`. */
const JWT = /^eyJ[\w-]*\.[\w-]*\.[\w-]*$/;

/** Makes the server an OAuth resource server: it takes the access tokens that `issuer` gives out for `resource`. */
export function oauth(options: OAuthOptions): Authenticate & AuthenticationScheme {
  const faults: string[] = [];
  const settings = settingsOf(options, faults);
  if (faults.length > 0) return bearer(() => undefined, { faults });

  const signatures = new Signatures(settings);
  const introspection = settings.introspection && new Introspection(settings.issuer, settings.introspection);
  const verify = remembering(async (token, known) => {
    const claims = introspection && !JWT.test(token) ? introspection.verify(token, known) : signatures.verify(token);
    return callerOf(await claims, settings);
  });
  return bearer(verify, { ...schemeOf(settings), preload: loadJose });
}

/** Tells clients where to log in, as in RFC 9728. */
function schemeOf({ issuer, resource, scopes = [], stepUp }: Settings): AuthenticationScheme {
  const { origin, hostname, pathname } = new URL(resource);
  const path = pathname.replace(/\/$/, '');
  const hasScopes = scopes.length > 0;
  const metadata = {
    resource,
    authorization_servers: [issuer],
    bearer_methods_supported: ['header'],
    ...(hasScopes && { scopes_supported: scopes }),
  };
  return {
    challenge: { resource_metadata: origin + METADATA + path, ...(hasScopes && { scope: scopes.join(' ') }) },
    // A client that has seen no challenge tries the endpoint's path, and then the root.
    documents: Object.fromEntries(['', '/mcp', path, pathname].map((suffix) => [METADATA + suffix, metadata])),
    hosts: [hostname],
    stepUp,
  };
}
