import { setTimeout as delay } from 'node:timers/promises';
import type { BackendHost, Signal, TaskJob, TaskQueue, TaskState } from 'tercet';
import type { Bus } from './bus.js';
import { JobQueue } from './job-queue.js';
import type { Link } from './link.js';
import { TaskRun } from './task-run.js';
import { type StoredTask, TaskStore, failure, openQuestions, stateOf } from './task-store.js';

/** A task that takes its replica down with it must not go on to take all the others. */
const MAX_RUNS = 3;
const INTERNAL_ERROR = -32603;

/** As a broadcast, it says that a task has changed. As a question, it asks whether a replica is running it. */
export interface TaskSignal extends Signal {
  readonly type: 'redis:task';
  readonly taskId: string;
  /** It asks instead whether a replica takes tasks of this tool. */
  readonly tool?: string;
}

export function isTaskSignal(signal: Signal): signal is TaskSignal {
  return signal.type === 'redis:task';
}

/** Tasks that any replica can make, run, show, answer or cancel. */
export class RedisTasks implements TaskQueue {
  readonly runs = new Map<string, TaskRun>();
  readonly #link: Link;
  readonly #bus: Bus;
  readonly #host: BackendHost;
  readonly #store: TaskStore;
  #queue: Promise<JobQueue> | undefined;
  #paused = false;

  constructor(link: Link, bus: Bus, host: BackendHost) {
    this.#link = link;
    this.#bus = bus;
    this.#host = host;
    this.#store = new TaskStore(link);
  }

  /** Starts taking tasks. A server that has none needs no BullMQ. */
  open(): Promise<JobQueue> {
    return (this.#queue ??= JobQueue.open(this.#link, this.#host.log, (job) => this.#work(job)));
  }

  async create(job: TaskJob): Promise<TaskState> {
    const queue = await this.open();
    const task = await this.#store.create(job);
    try {
      await queue.add(job);
    } catch (error) {
      // The job may be there all the same, and its caller is about to be told that it is not.
      this.#store.delete(job.taskId).catch(() => {});
      throw error;
    }
    return stateOf(task);
  }

  async get(taskId: string, owner: string): Promise<TaskState | undefined> {
    const task = await this.#owned(taskId, owner);
    return task && stateOf(task);
  }

  async update(taskId: string, owner: string, answers: Record<string, unknown>): Promise<boolean> {
    const task = await this.#owned(taskId, owner);
    if (!task) return false;
    const answered = openQuestions(task).filter(([key]) => Object.hasOwn(answers, key));
    await Promise.all(
      answered.map(([key]) => this.#store.change(taskId, [`answer:${key}`], { [`answer:${key}`]: answers[key] })),
    );
    await this.#announce(taskId);
    return true;
  }

  async cancel(taskId: string, owner: string): Promise<boolean> {
    if (!(await this.#owned(taskId, owner))) return false;
    await this.#store.change(taskId, ['owner', owner], { outcome: { status: 'cancelled' } });
    await this.#announce(taskId);
    return true;
  }

  answer({ taskId, tool }: TaskSignal): boolean {
    if (tool === undefined) return this.runs.has(taskId);
    return this.#queue !== undefined && !this.#paused && this.#host.hasTool(tool);
  }

  async pause(): Promise<void> {
    this.#paused = true;
    await (await this.#opened())?.pause();
  }

  async close(): Promise<void> {
    const queue = await this.#opened();
    // The last results are on their way to Redis.
    if (queue) await Promise.race([queue.idle(), delay(this.#link.timeoutMs, undefined, { ref: false })]);
    for (const run of this.runs.values()) run.end();
    await queue?.close();
  }

  async #opened(): Promise<JobQueue | undefined> {
    return this.#queue?.catch(() => undefined);
  }

  async #owned(taskId: string, owner: string): Promise<StoredTask | undefined> {
    // Its tool may have been added after the boot.
    await this.open();
    const task = await this.#store.read(taskId);
    return task?.owner === owner ? task : undefined;
  }

  #announce(taskId: string): Promise<void> {
    void this.runs.get(taskId)?.refresh();
    const signal: TaskSignal = { type: 'redis:task', taskId };
    return this.#bus.broadcast(signal);
  }

  async #work(job: TaskJob): Promise<boolean> {
    const { taskId } = job;
    if (!this.#link.up || this.runs.has(taskId)) return false;
    const task = await this.#store.read(taskId);
    if (!task || task.outcome) return true;
    // A lock also runs out when it is Redis that was away, and the worker is well.
    if (task.worker && (await this.#affirms(task.worker, { taskId }))) return false;
    if (await this.#failsForGood(job, task.runs)) return true;
    if (await this.#isForAnother(job)) return false;
    if (this.#paused || this.runs.has(taskId)) return false;

    const run = new TaskRun(this.#store, task);
    const runs = task.runs + 1;
    this.runs.set(taskId, run);
    try {
      const claim = { runs, worker: this.#bus.replica, questions: {}, statusMessage: '' };
      if (!(await this.#store.change(taskId, ['runs', task.runs], claim))) return false;
      if (runs > 1) void this.#announce(taskId);
      await this.#host.runTask(job, run);
      return run.settled || (await this.#failsForGood(job, runs));
    } finally {
      run.end();
      this.runs.delete(taskId);
    }
  }

  /** In a rolling deploy, only some replicas have the tool. If none has, running it here fails it visibly. */
  async #isForAnother({ taskId, tool }: TaskJob): Promise<boolean> {
    if (this.#host.hasTool(tool)) return false;
    return (await Promise.all(this.#bus.peers.map((peer) => this.#affirms(peer, { taskId, tool })))).includes(true);
  }

  async #affirms(replica: string, about: Pick<TaskSignal, 'taskId' | 'tool'>): Promise<boolean> {
    if (replica === this.#bus.replica) return false;
    const question: TaskSignal = { type: 'redis:task', ...about };
    const answer = await this.#bus.asks.ask(replica, question).catch(() => undefined);
    // One that does not answer may be about to reconnect. It is dead only once it has been silent for long enough.
    return answer === undefined ? this.#bus.peers.includes(replica) || !this.#link.up : answer === true;
  }

  /** Fails a task that has had `runs` runs cut off, unless it may have another. */
  async #failsForGood({ taskId, idempotent }: TaskJob, runs: number): Promise<boolean> {
    if (runs < (idempotent ? MAX_RUNS : 1)) return false;
    const why = idempotent ? `That has happened ${runs} times` : 'Its tool is not idempotent';
    const message = `The replica that ran this task stopped. ${why}, so it is not run again. It may have had effects.`;
    if (await this.#store.change(taskId, ['runs', runs], { outcome: failure({ code: INTERNAL_ERROR, message }) })) {
      this.#host.log.error('A task has failed, as its replica stopped', { taskId, runs });
      await this.#announce(taskId);
    }
    return true;
  }
}
