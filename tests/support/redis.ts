import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { onPath } from './needs.js';
import { type Running, eventually, freePort, start } from './processes.js';

const PROGRAM = onPath('redis-server');

/** For `describeWith`. */
export const REDIS_NEEDS = { 'redis-server': PROGRAM };

export const REDIS_PASSWORD = 'sample/pass#word';

/** A Redis of a test's own, with a password, on a free port. */
export class TestRedis {
  readonly url: string;
  readonly #folder = mkdtempSync(join(tmpdir(), 'tercet-redis-'));
  #running: Running | undefined;

  constructor(readonly port: number) {
    this.url = `redis://:${encodeURIComponent(REDIS_PASSWORD)}@127.0.0.1:${port}`;
  }

  static async start(): Promise<TestRedis> {
    const redis = new TestRedis(await freePort());
    await redis.up();
    return redis;
  }

  async up(): Promise<void> {
    const address = ['--bind', '127.0.0.1', '--port', String(this.port), '--requirepass', REDIS_PASSWORD];
    const running = (this.#running = start(PROGRAM!, [...address, '--dir', this.#folder, '--save', '']));
    await eventually(() => running.stdout.includes('Ready to accept connections'));
  }

  async down({ keepData = false } = {}): Promise<void> {
    if (keepData) await this.command('save');
    else rmSync(join(this.#folder, 'dump.rdb'), { force: true });
    await this.#running?.stop('SIGKILL');
  }

  /** `SIGSTOP` freezes it with its sockets open, and `SIGCONT` thaws it. */
  signal(signal: NodeJS.Signals): void {
    this.#running!.child.kill(signal);
  }

  client(): Redis {
    return new Redis(this.url);
  }

  async command(name: string, ...args: (string | number)[]): Promise<any> {
    const client = this.client();
    try {
      return await client.call(name, ...args);
    } finally {
      client.disconnect();
    }
  }

  async remove(): Promise<void> {
    await this.down();
    rmSync(this.#folder, { recursive: true, force: true });
  }
}
