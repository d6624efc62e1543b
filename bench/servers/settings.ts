import { type ServerOptions, bearerTokens } from 'tercet';

interface Settings {
  /** How many callers have a bearer token, which is the same as their id. */
  readonly callers?: number;
  readonly limits?: ServerOptions['limits'];
}

const { callers, limits }: Settings = JSON.parse(process.env.SETTINGS ?? '{}');

const ids = Array.from({ length: callers ?? 0 }, (_, index) => `caller-${index}`);

/** What the harness asks of this process beyond the defaults. */
export const settings: Partial<ServerOptions> = {
  limits,
  authenticate: callers ? bearerTokens(ids.map((id) => ({ id, token: id }))) : undefined,
};
