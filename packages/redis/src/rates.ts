import { hash } from 'node:crypto';
import { RateLimiterMemory, RateLimiterRedis } from 'rate-limiter-flexible';
import type { Rate } from 'tercet';
import type { Link } from './link.js';

// The library's own script rounds the window to whole seconds. ARGV[4] is its exact length.
const COUNT = `
redis.call('set', KEYS[1], 0, 'PX', string.format('%d', math.ceil(ARGV[4] * 1000)), 'NX')
return { redis.call('incrby', KEYS[1], ARGV[1]), redis.call('pttl', KEYS[1]) }`;

/** Counts requests over all replicas. While Redis is away, each replica counts its own. */
export class Rates {
  readonly #limiters = new Map<string, RateLimiterRedis>();
  readonly #link: Link;

  constructor(link: Link) {
    this.#link = link;
  }

  async consume(key: string, { requests, perMs }: Rate): Promise<number> {
    const keyPrefix = `${this.#link.address.keys}:rate:${requests}/${perMs}`;
    let limiter = this.#limiters.get(keyPrefix);
    if (!limiter) {
      const rate = { points: requests, duration: perMs / 1000 };
      limiter = new RateLimiterRedis({
        ...rate,
        keyPrefix,
        storeClient: this.#link.commands,
        customIncrTtlLuaScript: COUNT,
        rejectIfRedisNotReady: true,
        insuranceLimiter: new RateLimiterMemory(rate),
      });
      this.#limiters.set(keyPrefix, limiter);
    }
    // A key may be made of a caller's arguments, which are neither short nor Redis's business.
    const { consumedPoints, msBeforeNext } = await limiter.penalty(hash('sha256', key, 'base64url'));
    return consumedPoints > requests ? Math.max(1, msBeforeNext) : 0;
  }
}
