import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { resolveTercet } from './compile.js';
import type { Project } from './project.js';

/** How a client starts the server on stdio. Desktop programs have no shell's PATH, so every path is absolute. */
export function launchOf(
  project: Project,
  { dev, scopes, cwd }: { dev?: boolean; scopes?: string; cwd?: string },
): { command: string; args: string[] } {
  const hasEnv = statSync(project.envFile, { throwIfNoEntry: false })?.isFile();
  const program = dev
    ? [join(dirname(resolveTercet(project)), 'cli.js'), 'dev', project.entry]
    : [...(hasEnv ? [`--env-file=${project.envFile}`] : []), project.bundle];
  const flags = ['--stdio', ...(scopes ? ['--scopes', scopes] : []), ...(cwd ? [`--cwd=${cwd}`] : [])];
  return { command: process.execPath, args: [...program, ...flags] };
}
