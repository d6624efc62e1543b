import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from './needs.js';
import { type Running, eventually, start, urlOf } from './processes.js';

export interface Example {
  readonly url: string;
  readonly running: Running;
  /** Stops it, and deletes its data. */
  readonly stop: () => Promise<void>;
}

/** Starts an example as `npm start -- NAME` does, on a free port and with a data folder of its own. */
export async function startExample(name: string, env: NodeJS.ProcessEnv = {}): Promise<Example> {
  const data = mkdtempSync(join(tmpdir(), `tercet-${name}-`));
  const running = start(process.execPath, ['scripts/start.mjs', name], {
    cwd: ROOT,
    env: { PORT: '0', DATA_DIR: data, REDIS_URL: '', ...env },
  });
  const stop = async (): Promise<void> => {
    await running.stop();
    rmSync(data, { recursive: true, force: true });
  };
  try {
    let ended = false;
    void running.exited.then(() => (ended = true));
    await eventually(() => ended || urlOf(running, 0), 100_000);
    if (ended) throw new Error(`The example ${name} exited with ${await running.exited}:\n${running.stderr}`);
    return { url: await urlOf(running), running, stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
