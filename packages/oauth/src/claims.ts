import { type Caller, UserError } from 'tercet';
import type { Claims, Settings } from './options.js';

export const EXPIRED = 'The token has expired.';

/** Introspection need not give `exp`, and a stream must not outlast a revoked token for ever. */
const UNSTATED_LIFE_MS = 60 * 60_000;

/** The caller that an authentic token stands for, if the token is for this server and still good. */
export async function callerOf(claims: Claims, settings: Settings): Promise<Caller> {
  const { exp } = claims;
  const expiresAt = exp === undefined ? Date.now() + UNSTATED_LIFE_MS : Number(exp) * 1000;
  const fault = expiresAt > Date.now() ? faultOf(claims, settings) : EXPIRED;
  if (fault) throw new UserError(fault);

  const given = settings.caller ? await settings.caller(claims) : {};
  if (!given) throw new UserError("The token's owner may not use this server.");
  // A field that is given as `undefined` stays so. Falling back to the default could merge two people into one.
  const caller = { id: claims.sub ?? claims.client_id, scopes: scopesOf(claims), claims, ...given, expiresAt };
  if (typeof caller.id !== 'string' || caller.id === '') throw new UserError('The token does not say whose it is.');
  return Object.freeze(caller as Caller);
}

function faultOf(claims: Claims, { issuer, resource, audience = [] }: Settings): string | undefined {
  if (claims.iss !== undefined && claims.iss !== issuer) return `The token is not from the issuer ${issuer}.`;
  // Parsing evens out the case of the host, a default port and a root's final slash, and keeps the path as it is.
  const isOurs = (aud: unknown): boolean =>
    typeof aud === 'string' && (URL.parse(aud)?.href === new URL(resource).href || [audience].flat().includes(aud));
  if (![claims.aud].flat().some(isOurs)) return `The token's audience is not ${resource}.`;
  if (claims.cnf !== undefined) return 'The token is bound to a key, and this server takes bearer tokens.';
  const kinds = [claims.token_use, claims.token_type, claims.typ];
  if (kinds.some((kind) => typeof kind === 'string' && /^(id|refresh|offline)(_token)?$/i.test(kind)))
    return 'The token is not an access token.';
  return undefined;
}

/** Providers have either claim, as a list or as one string. */
function scopesOf({ scope, scp }: Claims): string[] {
  const names = [scope, scp].flat().flatMap((value) => (typeof value === 'string' ? value.split(' ') : []));
  return [...new Set(names.filter(Boolean))];
}
