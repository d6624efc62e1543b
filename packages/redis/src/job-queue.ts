import type { Job, Queue, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import { type Log, type TaskJob, loadPeer } from 'tercet';
import type { Link } from './link.js';

const NAME = 'queue';

/** Gives `true` once the job is done with, or `false` to have it offered again soon. */
export type Work = (job: TaskJob) => Promise<boolean>;

/** BullMQ, which offers each job to one replica, and again if that one stops renewing its lock. */
export class JobQueue {
  readonly #queue: Queue<TaskJob>;
  readonly #worker: Worker<TaskJob>;
  readonly #connection: Redis;
  readonly #active = new Set<Promise<unknown>>();

  static async open(link: Link, log: Log, work: Work): Promise<JobQueue> {
    return new JobQueue(await loadPeer('bullmq', () => import('bullmq')), link, log, work);
  }

  private constructor(bullmq: typeof import('bullmq'), link: Link, log: Log, work: Work) {
    const { address, commands, timeoutMs } = link;
    // If an outage interrupts BullMQ's version check, the queue stays broken for good.
    const common = { prefix: address.keys, skipVersionCheck: true };
    this.#queue = new bullmq.Queue(NAME, {
      ...common,
      connection: commands,
      skipWaitingForReady: true,
      defaultJobOptions: { removeOnComplete: true, removeOnFail: true },
      streams: { events: { maxLen: 100 } },
    });
    // No call waits on this one, so it can wait out an outage, as BullMQ needs.
    this.#connection = commands.duplicate({
      lazyConnect: false,
      enableOfflineQueue: true,
      maxRetriesPerRequest: null,
      socketTimeout: 4 * timeoutMs + 1000,
    });
    const process = async (job: Job<TaskJob>, token: string | undefined): Promise<void> => {
      const done = await work(job.data).catch((error: unknown) => {
        log.warn('A task is put back in the queue', { taskId: job.data.taskId, error });
        return false;
      });
      if (done) return;
      await job.moveToDelayed(Date.now() + timeoutMs / 3, token);
      throw new bullmq.DelayedError();
    };
    this.#worker = new bullmq.Worker<TaskJob>(
      NAME,
      (job, token) => {
        const processing = process(job, token).finally(() => this.#active.delete(processing));
        this.#active.add(processing);
        return processing;
      },
      {
        ...common,
        connection: this.#connection,
        // `limits.tasks` bounds them when they are made, by caller. A bound here would let one caller hold up the rest.
        concurrency: Number.MAX_SAFE_INTEGER,
        // Whether a task may run again is `work`'s to say.
        maxStalledCount: Number.MAX_SAFE_INTEGER,
        lockDuration: 2 * timeoutMs,
        lockRenewTime: timeoutMs / 2,
        stalledInterval: timeoutMs,
        runRetryDelay: timeoutMs,
        drainDelay: timeoutMs / 1000,
      },
    );
    // The link reports an outage once, and these would at each attempt.
    const report = ({ message }: Error): void => log.debug('BullMQ reported an error', { reason: message });
    this.#connection.on('error', report);
    this.#queue.on('error', report);
    this.#worker.on('error', report);
  }

  async add(job: TaskJob): Promise<void> {
    await this.#queue.add(job.tool, job);
  }

  pause(): Promise<void> {
    return this.#worker.pause(true);
  }

  /** Resolves once no job is being worked on. */
  async idle(): Promise<void> {
    await Promise.allSettled(this.#active);
  }

  /** It does not wait for Redis. A job that is still locked is offered again when its lock runs out. */
  async close(): Promise<void> {
    await Promise.all([this.#worker.close(true), this.#queue.close()]);
    this.#connection.disconnect();
  }
}
