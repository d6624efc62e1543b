import { Redis } from 'ioredis';
import { Service } from 'tercet';

const KEY = 'everything:revisions';

/** Counters, kept in Redis when there are replicas: `changed()` makes each one reload, and each must find the change. */
@Service()
export class Revisions {
  readonly #local = new Map<string, number>();
  readonly #shared = process.env.REDIS_URL ? new Redis(process.env.REDIS_URL, { maxRetriesPerRequest: 1 }) : undefined;

  async current(name: string): Promise<number> {
    return Number((this.#shared ? await this.#shared.hget(KEY, name) : this.#local.get(name)) ?? 0);
  }

  async advance(name: string): Promise<void> {
    if (this.#shared) await this.#shared.hincrby(KEY, name, 1);
    else this.#local.set(name, (this.#local.get(name) ?? 0) + 1);
  }

  onStop(): void {
    this.#shared?.disconnect();
  }
}
