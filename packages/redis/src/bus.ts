import type { BackendHost, Signal } from 'tercet';
import { Asks, type AskMessage } from './asks.js';
import type { Link } from './link.js';

/** Beats in each `timeoutMs`. */
const BEATS = 3;
/** A replica is dead once this many of our own beats have come back with none of its. No clock can be wrong about that. */
const DEAD_AFTER = 2 * BEATS;

type Message =
  /** `lost`: the sender has missed messages or failed to send some. `last`: it is closing. */
  | { readonly kind: 'beat'; readonly lost: boolean; readonly last: boolean }
  | { readonly kind: 'broadcast'; readonly id: number; readonly signal: Signal }
  | { readonly kind: 'receipt'; readonly id: number }
  /** To a new replica, so that it knows the others before their next beat. */
  | { readonly kind: 'greeting' }
  | AskMessage;

export type BusListener = Pick<BackendHost, 'log' | 'receive' | 'answer' | 'resync'>;

/** Carries messages between replicas. Pub/sub drops them silently, so this also works out when some may be missing. */
export class Bus {
  readonly asks: Asks;
  readonly #link: Link;
  readonly #listener: BusListener;
  /** The other replicas, and how many of our beats each has been silent for. */
  readonly #peers = new Map<string, number>();
  readonly #onReceipt = new Map<number, () => void>();
  #broadcasts = 0;
  #closing = false;
  #timer: NodeJS.Timeout | undefined;
  #lost = false;

  constructor(
    readonly replica: string,
    link: Link,
    listener: BusListener,
  ) {
    this.#link = link;
    this.#listener = listener;
    this.asks = new Asks((to, message) => this.#publish(`to:${to}`, message), listener);
  }

  async open(): Promise<void> {
    const { address, timeoutMs } = this.#link;
    await this.#link.open({
      channels: [`${address.channels}:all`, `${address.channels}:to:${this.replica}`],
      message: (text) => {
        try {
          this.#take(JSON.parse(text));
        } catch (error) {
          this.#listener.log.warn('A message from Redis could not be read', { error: (error as Error).name });
        }
      },
      down: () => {
        this.#lost = true;
        this.asks.drop(() => true);
      },
      recovered: () => {
        // In this order, what this replica stores again is there when the others look.
        this.#listener.resync();
        void this.#beat();
      },
    });
    this.#timer = setInterval(() => void this.#beat(), timeoutMs / BEATS).unref();
    await this.#beat();
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    this.#closing = true;
    await this.#beat();
    this.asks.drop(() => true);
    this.#link.close();
  }

  /** The other replicas that have been heard from lately. */
  get peers(): string[] {
    return [...this.#peers.keys()];
  }

  /** Resolves once the others have taken it: a client's next request can reach them sooner than Redis does. */
  async broadcast(signal: Signal): Promise<void> {
    const id = ++this.#broadcasts;
    let receipts = 0;
    this.#onReceipt.set(id, () => receipts++);
    const listeners = await this.#publish('all', { kind: 'broadcast', id, signal }).catch(() => 0);
    // A killed replica is still known, and a frozen one or a monitor still listens.
    const awaited = Math.min(listeners - 1, this.#peers.size);
    if (receipts < awaited) {
      let timer: NodeJS.Timeout | undefined;
      await new Promise<void>((resolve) => {
        timer = setTimeout(resolve, this.#link.timeoutMs / BEATS);
        this.#onReceipt.set(id, () => ++receipts >= awaited && resolve());
      });
      clearTimeout(timer);
    }
    this.#onReceipt.delete(id);
  }

  async #beat(): Promise<void> {
    if (!this.#link.up) return;
    const lost = this.#lost;
    this.#lost = false;
    this.#link.probe();
    await this.#publish('all', { kind: 'beat', lost, last: this.#closing }).catch(() => {});
  }

  /** Gives the number of listeners. */
  async #publish(channel: string, message: Message): Promise<number> {
    const { address, commands, up } = this.#link;
    const text = JSON.stringify({ from: this.replica, ...message });
    try {
      if (!up) throw new Error('Redis is unreachable.');
      return await commands.publish(`${address.channels}:${channel}`, text);
    } catch (error) {
      this.#lost = true;
      throw error;
    }
  }

  #take(message: Message & { readonly from: string }): void {
    const { from } = message;
    if (from === this.replica) return message.kind === 'beat' ? this.#age() : undefined;
    if (message.kind === 'broadcast') {
      this.#listener.receive(message.signal);
      return this.#reply(from, { kind: 'receipt', id: message.id });
    }
    if (message.kind === 'receipt') return this.#onReceipt.get(message.id)?.();
    if (message.kind === 'greeting') return void this.#peers.set(from, 0);
    if (message.kind !== 'beat') return this.asks.take(from, message);
    if (!this.#peers.has(from)) this.#reply(from, { kind: 'greeting' });
    this.#peers.set(from, 0);
    if (message.last) this.#peers.delete(from);
    if (message.lost || message.last) this.asks.drop(({ peer }) => peer === from);
    if (message.lost) this.#listener.resync();
  }

  #reply(replica: string, message: Message): void {
    if (!this.#closing) this.#publish(`to:${replica}`, message).catch(() => {});
  }

  #age(): void {
    const known = this.#peers.size;
    for (const [peer, silence] of this.#peers) {
      if (silence < DEAD_AFTER) this.#peers.set(peer, silence + 1);
      else {
        this.#peers.delete(peer);
        this.#listener.log.warn('Another replica has gone silent', { replica: peer });
        this.asks.drop((exchange) => exchange.peer === peer);
      }
    }
    this.asks.drop((exchange) => !this.#peers.has(exchange.peer) && ++exchange.unheard > DEAD_AFTER);
    // It may have changed something that it never got to announce.
    if (this.#peers.size < known) this.#listener.resync();
  }
}
