import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { resolveTercet } from './compile.js';
import { Problem } from './problem.js';
import type { Project } from './project.js';

/** How a client starts the server on stdio. Desktop programs have no shell's PATH, so every path is absolute. */
export function launchOf(
  project: Project,
  { dev, scopes }: { dev?: boolean; scopes?: string },
): { command: string; args: string[] } {
  const hasEnv = statSync(project.envFile, { throwIfNoEntry: false })?.isFile();
  if (hasEnv && !dev && readFileSync(project.envFile, 'utf8').startsWith('\uFEFF')) {
    throw new Problem(
      `${project.envFile} starts with a byte order mark, so Node would miss its first variable. Save it as UTF-8 without one.`,
    );
  }
  const program = dev
    ? [join(dirname(resolveTercet(project)), 'cli.js'), 'dev', project.entry]
    : [...(hasEnv ? [`--env-file=${project.envFile}`] : []), project.bundle];
  return { command: process.execPath, args: [...program, '--stdio', ...(scopes ? ['--scopes', scopes] : [])] };
}
