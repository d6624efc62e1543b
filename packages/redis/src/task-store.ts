import type { Question, TaskJob, TaskState } from 'tercet';
import { readHash, writeHash } from './hashes.js';
import type { Link } from './link.js';

const CHANGE = `
if redis.call('exists', KEYS[1]) == 0 or redis.call('hexists', KEYS[1], 'outcome') == 1
  or (redis.call('hget', KEYS[1], ARGV[1]) or '') ~= ARGV[2] then return 0 end
redis.call('hset', KEYS[1], unpack(ARGV, 3))
return 1`;

export type Outcome = Pick<TaskState, 'status' | 'statusMessage' | 'result' | 'error'>;

/** A task as it is stored: a hash with one JSON value in each field. */
export interface StoredTask {
  readonly owner: string;
  readonly head: Pick<TaskState, 'taskId' | 'createdAt' | 'pollIntervalMs'> & { readonly ttlMs: number };
  readonly lastUpdatedAt: string;
  /** How often it has been started. Only the latest run may write. */
  readonly runs: number;
  /** The replica of the latest run. */
  readonly worker?: string;
  readonly statusMessage?: string;
  /** The latest round. */
  readonly questions?: Record<string, Question>;
  /** Once it is there, nothing changes any more. */
  readonly outcome?: Outcome;
  readonly [answer: `answer:${string}`]: unknown;
}

export function openQuestions(task: StoredTask): [string, Question][] {
  return Object.entries(task.questions ?? {}).filter(([key]) => task[`answer:${key}`] === undefined);
}

export function stateOf(task: StoredTask): TaskState {
  const { head, lastUpdatedAt, statusMessage, outcome } = task;
  const state: TaskState = { ...head, lastUpdatedAt, status: 'working', ...(statusMessage && { statusMessage }) };
  if (outcome) return { ...state, ...outcome };
  const open = openQuestions(task);
  return open.length > 0 ? { ...state, status: 'input_required', inputRequests: Object.fromEntries(open) } : state;
}

export function failure(error: NonNullable<TaskState['error']>): Outcome {
  return { status: 'failed', statusMessage: error.message, error };
}

function encode(fields: Partial<StoredTask>): [string, string][] {
  return Object.entries(fields).map(([field, value]) => [field, JSON.stringify(value)]);
}

/** The tasks' states, which expire with them. */
export class TaskStore {
  readonly #link: Link;

  constructor(link: Link) {
    this.#link = link;
  }

  async create({ taskId, owner, ttlMs, pollIntervalMs }: TaskJob): Promise<StoredTask> {
    const createdAt = new Date().toISOString();
    const task = { owner, head: { taskId, createdAt, ttlMs, pollIntervalMs }, lastUpdatedAt: createdAt, runs: 0 };
    await writeHash(this.#link.commands, this.#key(taskId), Object.fromEntries(encode(task)), ttlMs);
    return task;
  }

  async read(taskId: string): Promise<StoredTask | undefined> {
    const fields = await readHash(this.#link.commands, this.#key(taskId));
    const entries = fields && Object.entries(fields).map(([field, json]) => [field, JSON.parse(json)]);
    return entries && (Object.fromEntries(entries) as StoredTask);
  }

  /** Sets fields if the task has not ended and the field `guard` holds `expected`. Gives whether it did. */
  async change(
    taskId: string,
    [guard, expected]: readonly [guard: keyof StoredTask, expected?: unknown],
    fields: Partial<StoredTask>,
  ): Promise<boolean> {
    const values = encode({ ...fields, lastUpdatedAt: new Date().toISOString() }).flat();
    const condition = [guard, expected === undefined ? '' : JSON.stringify(expected)];
    return (await this.#link.commands.eval(CHANGE, 1, this.#key(taskId), ...condition, ...values)) === 1;
  }

  async delete(taskId: string): Promise<void> {
    await this.#link.commands.del(this.#key(taskId));
  }

  #key(taskId: string): string {
    return `${this.#link.address.keys}:task:${taskId}`;
  }
}
