// Not the global ones, which a test may have faked.
import { clearTimeout, setTimeout } from 'node:timers';

/** A notification from the server. */
export interface Received {
  readonly method: string;
  readonly params?: Readonly<Record<string, unknown>>;
}

/** The notifications that a client has got, each of which can be awaited once. */
export class Inbox {
  readonly all: Received[] = [];
  readonly #unread: Received[] = [];
  readonly #waiting = new Set<() => boolean>();

  add(notification: Received): void {
    this.all.push(notification);
    this.#unread.push(notification);
    for (const take of this.#waiting) if (take()) return;
  }

  next(name: string, timeoutMs: number): Promise<Received> {
    const method = name.startsWith('notifications/') ? name : `notifications/${name}`;
    return new Promise((resolve, reject) => {
      const timer = setTimeout(() => {
        this.#waiting.delete(take);
        const others = this.#unread.map((notification) => notification.method).join(', ') || 'none';
        reject(new Error(`No ${method} came within ${timeoutMs} ms. Unread notifications: ${others}.`));
      }, timeoutMs);
      const take = (): boolean => {
        const index = this.#unread.findIndex((notification) => notification.method === method);
        if (index === -1) return false;
        clearTimeout(timer);
        this.#waiting.delete(take);
        resolve(this.#unread.splice(index, 1)[0]!);
        return true;
      };
      if (!take()) this.#waiting.add(take);
    });
  }
}
