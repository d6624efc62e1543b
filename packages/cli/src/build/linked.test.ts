import { execFileSync } from 'node:child_process';
import { cpSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from '@jest/globals';
import { ROOT } from '../../../../tests/support/needs.js';

const project = mkdtempSync(join(tmpdir(), 'tercet-linked-'));
afterAll(() => rmSync(project, { recursive: true }));

const SERVER = `
import { Exclude } from 'class-transformer';
import { createServer, tool } from 'tercet';

class User { name = 'Ada'; password = 'secret'; }
Exclude()(User.prototype, 'password');

await createServer({ name: 'a', version: '1', providers: [tool({ name: 'me', description: 'Me', run: () => new User() })] }).run();
`;

const INPUT = [
  {
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'a', version: '1' } },
  },
  { id: 2, method: 'tools/call', params: { name: 'me' } },
]
  .map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`)
  .join('');

test('@Exclude holds in a project that links Tercet and has a class-transformer of its own', () => {
  mkdirSync(join(project, 'node_modules'));
  symlinkSync(ROOT, join(project, 'node_modules/tercet'));
  cpSync(join(ROOT, 'node_modules/class-transformer'), join(project, 'node_modules/class-transformer'), {
    recursive: true,
  });
  writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
  writeFileSync(join(project, 'server.js'), SERVER);
  const node = (...args) =>
    execFileSync(process.execPath, args, { cwd: project, input: INPUT, encoding: 'utf8', stdio: 'pipe' });
  node(join(ROOT, 'dist/cli.js'), 'build', 'server.js');

  for (const file of ['server.js', 'dist/server.mjs']) {
    const answer = JSON.parse(node(file, '--stdio').trim().split('\n').at(-1));
    expect({ file, user: answer.result.structuredContent }).toEqual({ file, user: { name: 'Ada' } });
  }
});
