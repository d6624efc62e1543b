import { RateLimiterMemory } from 'rate-limiter-flexible';
import { UserError } from 'tercet';
import { discover, fetchJson } from './issuer.js';
import type { Claims, OAuthOptions } from './options.js';
import { Published } from './published.js';

/** Anyone can make up tokens, so this many in a second may be unknown and not turn out active. */
const STRANGERS = 100;

/** Asks the provider about opaque tokens, as in RFC 7662. */
export class Introspection {
  readonly #endpoint: Published<string>;
  readonly #authorization: string;
  readonly #strangers = new RateLimiterMemory({ points: STRANGERS, duration: 1 });

  constructor(
    issuer: string,
    { clientId = '', clientSecret = '', endpoint }: NonNullable<OAuthOptions['introspection']>,
  ) {
    this.#endpoint = new Published(async () => endpoint ?? discover(issuer, 'introspection_endpoint'));
    this.#authorization = `Basic ${btoa(`${encodeURIComponent(clientId)}:${encodeURIComponent(clientSecret)}`)}`;
  }

  /** `known`: it has been accepted before, so a flood of made-up tokens does not hold it up. */
  async verify(token: string, known: boolean): Promise<Claims> {
    if (!known && (await this.#strangers.penalty('')).consumedPoints > STRANGERS) {
      await this.#strangers.reward('');
      throw new Error(`oauth: over ${STRANGERS} unknown tokens came in a second, and the rest are not introspected.`);
    }
    const url = await this.#endpoint.get();
    const { active, ...claims } = await fetchJson(url, {
      method: 'POST',
      headers: { authorization: this.#authorization },
      body: new URLSearchParams({ token, token_type_hint: 'access_token' }),
    });
    if (typeof active !== 'boolean') throw new Error(`${url} did not say whether the token is active.`);
    if (!active) throw new UserError('The token is not active.');
    if (!known) await this.#strangers.reward('');
    return claims;
  }
}
