import { basename, dirname, join } from 'node:path';
import { setTimeout as delay } from 'node:timers/promises';
import { watch } from 'chokidar';
import type { Project } from '../project.js';
import { type Reloader, say } from './reloader.js';

/** Above the 50 ms in which the watcher reports a file only once, so that the last write of a burst is read. */
const SETTLE_MS = 60;
const CODE = /\.[cm]?[jt]sx?$/;

/** Reloads after each burst of changes, one reload at a time, for as long as the process runs. */
export async function watchSources(project: Project, sources: ReadonlySet<string>, reloader: Reloader): Promise<never> {
  const settings = [project.envFile, join(project.root, 'tsconfig.json'), join(project.root, 'package.json')];
  const folders = new Set([project.root]);
  const isInput = (path: string): boolean => sources.has(path) || settings.includes(path);
  // Folders are watched rather than files, as a file may be deleted and come back, or be imported before it exists.
  const watcher = watch(project.root, {
    ignored: (path, stats) =>
      stats?.isDirectory()
        ? !folders.has(path) && /^(\..*|node_modules|dist|coverage)$/.test(basename(path))
        : stats !== undefined && !CODE.test(path) && !path.endsWith('.json') && !isInput(path),
    ignorePermissionErrors: true,
    followSymlinks: false,
  });

  let pending: { force: boolean } | undefined;
  let wake: (() => void) | undefined;
  let scanned = false;
  watcher.once('ready', () => (scanned = true));
  watcher.on('error', (error) => say(`Cannot watch for changes: ${(error as Error).message}`));
  // The first scan reports each file as added, which catches a save made while the last version was loading.
  watcher.on('all', (event, path) => {
    if (!isInput(path) && !reloader.failing) return;
    // A save reloads even if the code is the same, as the data that it reads may not be.
    const isSave = event === 'change' ? isInput(path) : scanned && path === project.envFile;
    pending = { force: isSave || pending?.force === true };
    wake?.();
  });

  for (;;) {
    for (const folder of [...sources].map((source) => dirname(source)).filter((each) => !folders.has(each))) {
      folders.add(folder);
      watcher.add(folder);
    }
    if (!pending) await new Promise<void>((resolve) => (wake = resolve));
    await delay(SETTLE_MS);
    const { force } = pending!;
    pending = undefined;
    await reloader.reload(force);
  }
}
