// What `npm start` and `npm test` need, done only where it is missing. It imports nothing that has to be installed.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, readdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const root = fileURLToPath(new URL('..', import.meta.url));

/** Runs a step. Its output is shown only if it fails, and on stderr, as stdout may be a protocol stream. */
function step(command, args, cwd) {
  const shell = command === 'npm' && process.platform === 'win32';
  const { status, stdout, stderr, error } = spawnSync(command, args, {
    cwd,
    shell,
    encoding: 'utf8',
    maxBuffer: Infinity,
  });
  if (status === 0) return;
  console.error(error?.message ?? stdout + stderr);
  process.exit(status ?? 1);
}

/** Installs a folder's locked dependencies, unless they are all there. */
export function install(folder, ...flags) {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'));
  const names = Object.keys({ ...dependencies, ...devDependencies });
  if (names.every((name) => existsSync(join(folder, 'node_modules', name)))) return;
  console.error('Installing dependencies.');
  step('npm', ['ci', '--include=dev', ...flags], folder);
}

function changedAt(path) {
  return existsSync(path) ? statSync(path).mtimeMs : 0;
}

export function setUp() {
  install(root, '--ignore-scripts');
  // Its addon may take minutes to compile. package.json keeps that out of `npm install`, which also runs for everyone
  // who installs Tercet from a git URL.
  const sqlite = join(root, 'node_modules/better-sqlite3');
  if (!existsSync(join(sqlite, 'build/Release/better_sqlite3.node'))) {
    console.error('Setting up SQLite. With no prebuilt addon for this machine, that takes a few minutes, once.');
    process.env.JOBS ??= 'max';
    step('npm', ['run', 'install', '--silent'], sqlite);
  }
  const packages = join(root, 'packages');
  const stale = readdirSync(packages).filter((name) => {
    const built = changedAt(join(root, 'dist', `${name}.js`));
    const files = readdirSync(join(packages, name), { recursive: true }).filter(
      (file) => !/\.(test|fixture)\.ts$/.test(file),
    );
    return files.some((file) => file.includes('.') && changedAt(join(packages, name, file)) > built);
  });
  if (stale.length > 0) step(process.execPath, ['scripts/build.mjs', ...stale], root);
}
