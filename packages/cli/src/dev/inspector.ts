import { once } from 'node:events';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import spawn from 'cross-spawn';
import { launchOf } from '../launch.js';
import { Problem } from '../problem.js';
import type { Project } from '../project.js';
import { say } from './reloader.js';

const INSPECTOR = '@modelcontextprotocol/inspector';

/** Runs the Inspector, which starts `tercet dev` on stdio as any client would. So it needs no token. */
export async function inspect(project: Project, scopes: string | undefined): Promise<void> {
  const folder = await mkdtemp(join(tmpdir(), 'tercet-'));
  try {
    const config = join(folder, 'mcp.json');
    const server = { type: 'stdio', ...launchOf(project, { dev: true, scopes }), cwd: process.cwd() };
    await writeFile(config, JSON.stringify({ mcpServers: { [basename(project.root)]: server } }));
    say("Starting the Inspector. npx downloads it once, unless it is among the project's packages.");
    const inspector = spawn('npx', ['--yes', INSPECTOR, '--config', config], { cwd: project.root, stdio: 'inherit' });
    for (const signal of ['SIGINT', 'SIGTERM'] as const) process.on(signal, () => inspector.kill(signal));
    const [code] = await once(inspector, 'close');
    if (code && !inspector.killed) {
      throw new Problem(
        `The Inspector stopped with code ${code}. It needs Node 22 or later; this is ${process.version}.`,
      );
    }
  } finally {
    await rm(folder, { recursive: true });
  }
}
