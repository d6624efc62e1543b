import { randomUUID } from 'node:crypto';
import type { Backend, BackendHost, Signal } from 'tercet';

export type AskMessage = { readonly id: string } & (
  | { readonly kind: 'ask'; readonly signal: Signal }
  | { readonly kind: 'event' | 'answer'; readonly value: unknown }
  /** From either side: the exchange is over, with no answer. */
  | { readonly kind: 'drop' }
);

type Send = (replica: string, message: AskMessage) => Promise<number>;
type AskOptions = Parameters<Backend['ask']>[2];

/** A question under way, on the side that asks or the side that answers. */
interface Exchange {
  readonly peer: string;
  /** Beats that have passed with that replica unknown. */
  unheard: number;
  take?(message: AskMessage): void;
  abort(): void;
}

/** Questions from one replica to another. Each ends on both sides, whatever happens to either. */
export class Asks {
  readonly #open = new Map<string, Exchange>();
  readonly #send: Send;
  readonly #host: Pick<BackendHost, 'answer' | 'log'>;

  constructor(send: Send, host: Pick<BackendHost, 'answer' | 'log'>) {
    this.#send = send;
    this.#host = host;
  }

  async ask(peer: string, question: Signal, { signal, onEvent }: AskOptions = {}): Promise<unknown> {
    signal?.throwIfAborted();
    const id = randomUUID();
    const giveUp = (): void => this.#drop(id);
    signal?.addEventListener('abort', giveUp);
    try {
      return await new Promise((resolve, reject) => {
        this.#open.set(id, {
          peer,
          unheard: 0,
          take: (message) => {
            if (message.kind === 'event') onEvent?.(message.value);
            else if (message.kind === 'answer') resolve(message.value);
          },
          abort: () => reject(new Error(`The replica ${peer} gave no answer.`)),
        });
        this.#send(peer, { kind: 'ask', id, signal: question }).then((listeners) => {
          if (listeners === 0) resolve(undefined);
        }, reject);
      });
    } finally {
      this.#open.delete(id);
      signal?.removeEventListener('abort', giveUp);
    }
  }

  take(from: string, message: AskMessage): void {
    if (message.kind === 'ask') return void this.#answer(from, message.id, message.signal);
    const exchange = this.#open.get(message.id);
    if (message.kind === 'drop') exchange?.abort();
    else exchange?.take?.(message);
  }

  drop(which: (exchange: Exchange) => boolean): void {
    for (const [id, exchange] of this.#open) if (which(exchange)) this.#drop(id);
  }

  async #answer(peer: string, id: string, question: Signal): Promise<void> {
    const asker = new AbortController();
    this.#open.set(id, { peer, unheard: 0, abort: () => asker.abort() });
    const emit = (value: unknown): void => void this.#send(peer, { kind: 'event', id, value }).catch(() => {});
    try {
      const value = await this.#host.answer(question, asker.signal, emit);
      await this.#send(peer, { kind: 'answer', id, value });
      this.#open.delete(id);
    } catch (error) {
      this.#host.log.warn('Another replica could not be answered', { replica: peer, error });
      this.#drop(id);
    }
  }

  #drop(id: string): void {
    const exchange = this.#open.get(id);
    if (!exchange) return;
    this.#open.delete(id);
    exchange.abort();
    this.#send(exchange.peer, { kind: 'drop', id }).catch(() => {});
  }
}
