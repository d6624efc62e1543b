import { type ChildProcessWithoutNullStreams, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { basename, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { ROOT } from './needs.js';

/** Compiles a TypeScript program for `node` to run against the built package, and gives the file. */
export function compile(entry: string): string {
  // Inside the checkout, so that its imports resolve.
  mkdirSync(join(ROOT, '.tercet'), { recursive: true });
  const file = join(mkdtempSync(join(ROOT, '.tercet/test-')), `${basename(entry, '.ts')}.mjs`);
  const script = "await (await import('./scripts/bundle.mjs')).bundle(...process.argv.slice(1))";
  execFileSync(process.execPath, ['--input-type=module', '-e', script, entry, file], { cwd: ROOT });
  return file;
}

export async function freePort(): Promise<number> {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as AddressInfo;
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** Polls until `check` gives something truthy, and gives that. */
export async function eventually<T>(check: () => T | Promise<T>, timeoutMs = 15_000): Promise<NonNullable<T>> {
  const deadline = Date.now() + timeoutMs;
  for (let cause: unknown; ; await delay(20)) {
    try {
      const value = await check();
      if (value) return value;
    } catch (error) {
      cause = error;
    }
    if (Date.now() > deadline) throw new Error(`Still not so after ${timeoutMs} ms: ${String(check)}`, { cause });
  }
}

export interface Running {
  readonly child: ChildProcessWithoutNullStreams;
  stdout: string;
  stderr: string;
  /** The exit code, or the signal that ended it. */
  readonly exited: Promise<number | string>;
  stop(signal?: NodeJS.Signals): Promise<number | string>;
}

export function start(
  command: string,
  args: string[],
  options: { cwd?: string; env?: NodeJS.ProcessEnv } = {},
): Running {
  const child = spawn(command, args, { cwd: options.cwd, env: { ...process.env, TERCET_LOG: 'info', ...options.env } });
  const exited = once(child, 'close').then(([code, signal]) => code ?? signal);
  const running: Running = { child, stdout: '', stderr: '', exited, stop: (signal) => (child.kill(signal), exited) };
  child.stdout.setEncoding('utf8').on('data', (text) => (running.stdout += text));
  child.stderr.setEncoding('utf8').on('data', (text) => (running.stderr += text));
  return running;
}

/** The endpoint's URL, once the program has printed it. */
export function urlOf(running: Running, timeoutMs?: number): Promise<string> {
  return eventually(() => {
    const url = /http:\/\/[\w.]+:\d+\/mcp/.exec(running.stdout + running.stderr)?.[0];
    if (!url) throw new Error(running.stderr);
    return url;
  }, timeoutMs);
}
