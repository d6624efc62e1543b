import { execFile } from 'node:child_process';
import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { root } from '../../scripts/setup.mjs';
import { OUT, source } from './index.mjs';

export const CLI = join(root, 'dist/cli.js');
export const PROJECT = join(OUT, 'project');

/** Lays the benchmark's Tercet server out as a user's project, where the CLI finds it. */
export function layOutProject() {
  rmSync(PROJECT, { recursive: true, force: true });
  cpSync(source('tercet.ts'), join(PROJECT, 'src/server.ts'));
  cpSync(source('catalogue.mjs'), join(PROJECT, 'src/catalogue.mjs'));
}

/** Runs a program in the project, and gives its output. It throws if that fails. */
export async function inProject(args, env) {
  const options = { cwd: PROJECT, env: { ...process.env, ...env }, maxBuffer: Infinity, timeout: 120_000 };
  return (await promisify(execFile)(process.execPath, args, options)).stdout;
}

/** The arguments that make Node run what `tercet build` makes of it. */
export async function built() {
  layOutProject();
  await inProject([CLI, 'build', '--out', 'server.mjs']);
  return [join(PROJECT, 'server.mjs')];
}
