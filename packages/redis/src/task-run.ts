import { setTimeout as delay } from 'node:timers/promises';
import type { Question, TaskHandle, TaskState } from 'tercet';
import { type Outcome, type StoredTask, type TaskStore, failure } from './task-store.js';

const RETRY_MS = 250;

/** One run of a task on this replica. What it must not lose, it keeps trying to write while Redis is away. */
export class TaskRun implements TaskHandle {
  /** The tool has ended with a result or an error, rather than being cut off. */
  settled = false;
  readonly #ending = new AbortController();
  readonly signal: AbortSignal = this.#ending.signal;
  readonly #store: TaskStore;
  readonly #taskId: string;
  readonly #number: number;
  readonly #expiry: NodeJS.Timeout;
  #message: string | undefined;
  #reporting = false;
  #onRead: ((task: StoredTask) => void) | undefined;

  /** The run after those that `task` has had. */
  constructor(store: TaskStore, { head, runs }: StoredTask) {
    this.#store = store;
    this.#taskId = head.taskId;
    this.#number = runs + 1;
    const leftMs = Math.min(Date.parse(head.createdAt) + head.ttlMs - Date.now(), head.ttlMs);
    this.#expiry = setTimeout(() => this.end(), leftMs).unref();
  }

  /** Only the latest message matters, so a tool that reports in a tight loop has one write under way. */
  async status(message: string): Promise<void> {
    this.#message = message;
    if (this.#reporting) return;
    this.#reporting = true;
    for (let sent: string | undefined; sent !== this.#message && !this.signal.aborted;) {
      sent = this.#message;
      await this.#write({ statusMessage: sent }).catch(() => {});
    }
    this.#reporting = false;
  }

  async requireInput(given: Record<string, Question>): Promise<Record<string, unknown>> {
    // A key is used once in a task's life, and an earlier run may have used these.
    const wire = (key: string): string => (this.#number === 1 ? key : `${key}.run${this.#number}`);
    const keys = Object.keys(given);
    await this.#write({ questions: Object.fromEntries(keys.map((key) => [wire(key), given[key]!])) });
    this.signal.throwIfAborted();
    return new Promise((resolve, reject) => {
      const abort = (): void => reject(this.signal.reason as Error);
      this.signal.addEventListener('abort', abort);
      this.#onRead = (task) => {
        if (!keys.every((key) => task[`answer:${wire(key)}`] !== undefined)) return;
        this.signal.removeEventListener('abort', abort);
        resolve(Object.fromEntries(keys.map((key) => [key, task[`answer:${wire(key)}`]])));
      };
      void this.refresh();
    });
  }

  complete(result: NonNullable<TaskState['result']>): Promise<void> {
    return this.#settle({ status: 'completed', result });
  }

  fail(error: NonNullable<TaskState['error']>): Promise<void> {
    return this.#settle(failure(error));
  }

  /** Looks for what others have done to the task: answers, its cancellation, or a later run. */
  async refresh(): Promise<void> {
    const task = await this.#insist(() => this.#store.read(this.#taskId)).catch(() => undefined);
    if (!task || task.outcome || task.runs > this.#number) this.end();
    else this.#onRead?.(task);
  }

  end(): void {
    clearTimeout(this.#expiry);
    this.#ending.abort();
  }

  async #settle(outcome: Outcome): Promise<void> {
    this.settled = true;
    if (!this.signal.aborted) await this.#write({ outcome, ...(this.#message && { statusMessage: this.#message }) });
  }

  async #write(fields: Partial<StoredTask>): Promise<void> {
    if (!(await this.#insist(() => this.#store.change(this.#taskId, ['runs', this.#number], fields)))) this.end();
  }

  async #insist<T>(command: () => Promise<T>): Promise<T> {
    for (;;) {
      try {
        return await command();
      } catch (error) {
        if (this.signal.aborted) throw error;
        await delay(RETRY_MS);
      }
    }
  }
}
