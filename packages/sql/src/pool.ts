import { UserError } from 'tercet';
import type { Answer, Connection, Engine, Statement } from './engine.js';

const IDLE_MS = 30_000;

/** Runs statements on a bounded number of connections, and closes the connection of one that has to stop. */
export class Pool {
  readonly #engine: Engine;
  readonly #idle = new Map<Connection, NodeJS.Timeout>();
  readonly #busy = new Set<Connection>();
  readonly #waiting = new Set<() => void>();
  #free: number;
  #closed = false;

  constructor(engine: Engine, size: number) {
    this.#engine = engine;
    this.#free = size;
  }

  async run(statement: Statement, signal?: AbortSignal): Promise<Answer> {
    await this.#turn(signal);
    try {
      const connection = this.#takeIdle() ?? (await this.#engine.connect());
      this.#busy.add(connection);
      try {
        if (this.#closed) throw new UserError('The server is shutting down.');
        signal?.throwIfAborted();
        return await runWithin(connection, statement, signal);
      } finally {
        await this.#giveBack(connection);
      }
    } finally {
      const [next] = this.#waiting;
      if (next) next();
      else this.#free++;
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    await Promise.all([...this.#idle.keys(), ...this.#busy].map((connection) => this.#drop(connection)));
  }

  async #turn(signal: AbortSignal | undefined): Promise<void> {
    signal?.throwIfAborted();
    if (this.#free > 0) {
      this.#free--;
      return;
    }
    await new Promise<void>((resolve, reject) => {
      const leave = (): void => {
        this.#waiting.delete(leave);
        signal?.removeEventListener('abort', leave);
        if (signal?.aborted) reject(signal.reason);
        else resolve();
      };
      this.#waiting.add(leave);
      signal?.addEventListener('abort', leave);
    });
  }

  /** The one that was used last, so that the others can expire. */
  #takeIdle(): Connection | undefined {
    const connection = [...this.#idle.keys()].findLast(({ usable }) => usable);
    if (connection) this.#wake(connection);
    return connection;
  }

  async #giveBack(connection: Connection): Promise<void> {
    this.#busy.delete(connection);
    if (this.#closed || !connection.usable) return connection.close();
    this.#idle.set(connection, setTimeout(() => void this.#drop(connection), IDLE_MS).unref());
  }

  #wake(connection: Connection): void {
    clearTimeout(this.#idle.get(connection));
    this.#idle.delete(connection);
  }

  #drop(connection: Connection): Promise<void> {
    this.#wake(connection);
    return connection.close();
  }
}

/** A statement that finishes while it is being stopped gives its answer, since it may have been committed. */
async function runWithin(connection: Connection, statement: Statement, signal?: AbortSignal): Promise<Answer> {
  const { timeoutMs } = statement;
  let timedOut = false;
  const stop = (): void => void connection.close();
  const timer = setTimeout(() => {
    timedOut = true;
    stop();
  }, timeoutMs);
  signal?.addEventListener('abort', stop);
  try {
    return await connection.run(statement);
  } catch (error) {
    signal?.throwIfAborted();
    if (!timedOut) throw error;
    throw new UserError(`The query timed out: it was stopped at the time limit of ${timeoutMs} ms. Narrow it.`);
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener('abort', stop);
  }
}
