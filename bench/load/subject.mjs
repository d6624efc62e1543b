import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { setTimeout as delay } from 'node:timers/promises';

export const HOST = '127.0.0.1';
const BOOT_MS = 120_000;
const PROBE = ['--expose-gc', '--import', new URL('probe.mjs', import.meta.url).href];

const running = new Set();
process.on('exit', () => running.forEach((child) => child.kill('SIGKILL')));
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => process.exit(1));

/** A server under test, in a process of its own. If it dies before `stop()`, the harness does too. */
export class Subject {
  stderr = '';

  constructor(command, args, { env, probed = false, cwd } = {}) {
    this.child = spawn(command, probed ? [...PROBE, ...args] : args, {
      cwd,
      env: { ...process.env, PORT: undefined, NODE_ENV: 'production', ...env },
      stdio: ['pipe', 'pipe', 'pipe', ...(probed ? ['ipc'] : [])],
    });
    running.add(this.child);
    this.child.stderr.on('data', (text) => (this.stderr = (this.stderr + text).slice(-4000)));
    this.exited = once(this.child, 'close').then(([code, signal]) => {
      if (running.has(this.child)) throw new Error(`${args.join(' ')} ended with ${code ?? signal}:\n${this.stderr}`);
    });
  }

  /** Asks the probe. */
  async ask(question) {
    this.child.send(question);
    return (await once(this.child, 'message'))[0];
  }

  /** Resolves once it accepts connections. */
  async listening(port) {
    this.port = port;
    this.child.stdout.resume();
    for (const deadline = Date.now() + BOOT_MS; Date.now() < deadline; await delay(25)) {
      const socket = connect(port, HOST);
      const accepted = await once(socket, 'connect').catch(() => false);
      socket.destroy();
      if (accepted) return this;
    }
    throw new Error(`Nothing listens on port ${port} after ${BOOT_MS} ms:\n${this.stderr}`);
  }

  async stop() {
    running.delete(this.child);
    this.child.kill('SIGKILL');
    await this.exited;
  }
}

export async function freePort() {
  const server = createServer().listen(0, HOST);
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/** Starts a Node program that serves HTTP on `PORT`. */
export async function serveHttp(program, env) {
  const port = await freePort();
  return new Subject(process.execPath, program, { env: { ...env, PORT: port }, probed: true }).listening(port);
}
