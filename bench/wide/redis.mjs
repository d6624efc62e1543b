import { spawnSync } from 'node:child_process';
import { RAISED_RATE, cachedRead, call, caller, writeThenRead } from '../load/everyday-workloads.mjs';
import { IN_FLIGHT } from '../load/measure.mjs';
import { HOST, Subject, freePort } from '../load/subject.mjs';
import { ERAS, OUT } from '../servers/index.mjs';

const PROGRAM = 'redis-server';

export const redis = {
  eras: ERAS,
  lacks: spawnSync(PROGRAM, ['--version']).error && PROGRAM,
  async prepare() {
    const port = await freePort();
    const server = new Subject(PROGRAM, ['--bind', HOST, '--port', String(port), '--save', ''], { cwd: OUT });
    await server.listening(port);
    return {
      settings: { redis: `redis://${HOST}:${port}`, callers: IN_FLIGHT, limits: { rate: RAISED_RATE } },
      stop: () => server.stop(),
    };
  },
  callerOf: caller,
  workloads: {
    'Redis, bearer token: tool call': call,
    'Redis, bearer token: cached read': cachedRead,
    'Redis, bearer token: a write, then a read': writeThenRead,
  },
};
