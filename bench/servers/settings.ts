import { type ServerOptions, bearerTokens } from 'tercet';

interface Settings {
  /** How many callers have a bearer token, which is the same as their id. */
  readonly callers?: number;
  readonly oauth?: { readonly issuer: string; readonly resource: string };
  readonly redis?: string;
  readonly limits?: ServerOptions['limits'];
}

const { callers, oauth, redis, limits }: Settings = JSON.parse(process.env.SETTINGS ?? '{}');

const tokens = Array.from({ length: callers ?? 0 }, (_, index) => ({
  id: `caller-${index}`,
  token: `caller-${index}`,
}));

/** What the harness asks of this process beyond the defaults. */
export const settings: Partial<ServerOptions> = {
  limits,
  ...(callers && { authenticate: bearerTokens(tokens) }),
  ...(oauth && { authenticate: (await import('tercet/oauth')).oauth(oauth) }),
  ...(redis && { backend: (await import('tercet/redis')).redis(redis) }),
};
