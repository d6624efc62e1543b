import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { project, serverSource, toolSource } from './project.fixture.js';

test('--help and --version work with no other package', async () => {
  const { root, tercet, write } = project({ 'src/server.ts': serverSource('') });
  write('node_modules/tercet/dist/core.js', 'throw new Error("The core was loaded")');
  const help = await tercet('--help');
  expect(help.code).toBe(0);
  for (const command of ['dev', 'build', 'install', 'audit', 'contract'])
    expect(help.stdout).toContain(`\n  ${command} `);
  rmSync(join(root, '../node_modules'));
  expect((await tercet('--version')).stdout).toMatch(/^\d+\.\d+\.\d+/);
});

test.each([
  [['frob'], "unknown command 'frob'"],
  [['build', '--frob'], "unknown option '--frob'"],
  [['build', 'src/absent.ts'], 'absent.ts'],
  [['install', 'emacs'], 'claude-desktop, claude-code, cursor, vscode'],
  [['install', 'cursor', '--env', 'oops'], '--env takes NAME=value'],
  [['audit', '--role', 'admin'], '--role takes name=scope'],
  [['audit', '--role', 'a=', '--role', 'a=b'], 'given twice'],
  [['dev', '--port', 'x'], '--port takes a number'],
])('%j is wrong usage', async (args, message) => {
  const result = await project({ 'src/server.ts': serverSource('') }).tercet(...args);
  expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringContaining(message) });
});

test('the entry may be JavaScript, and its path may have Windows separators', async () => {
  const { tercet } = project({ 'my lib/main.js': serverSource(toolSource('ping')) });
  expect((await tercet('audit', 'my lib\\main.js')).stdout).toContain('ping');
});

test.each(['audit', 'build'])('%s says so if the entry gives no server', async (command) => {
  const result = await project({ 'src/server.ts': 'export const answer = 42;' }).tercet(command);
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('export default createServer') });
});

test('a boot fault is shown without a stack', async () => {
  const result = await project({ 'src/server.ts': serverSource(toolSource('bad.name')) }).tercet('audit');
  expect(result).toMatchObject({ code: 1, stderr: expect.stringContaining('bad.name') });
  expect(result.stderr).not.toContain('    at ');
});

test.each([
  ['audit', '--html'],
  ['contract', '--file'],
  ['build', '--out'],
])('%s %s replaces its own output, and no file of another kind', async (command, flag) => {
  const files = { 'src/server.ts': serverSource(''), 'src/other.ts': serverSource(''), 'tsconfig.json': '{}' };
  const { tercet, read } = project(files);
  for (const path of [...Object.keys(files), 'src', 'new/']) {
    expect(await tercet(command, flag, path)).toMatchObject({ code: 2, stderr: expect.stringContaining(flag) });
  }
  expect(Object.keys(files).map(read)).toEqual(Object.values(files));
  expect((await tercet(command, flag, 'output')).code).toBe(0);
  expect((await tercet(command, flag, 'output')).code).toBe(0);
});

test('a check does not pass because the program exits, or is a bundle that serves itself', async () => {
  const { tercet, write } = project({ 'src/server.ts': serverSource('') });
  await tercet('contract');
  await tercet('build');
  expect(await tercet('contract', '--check', 'dist/server.mjs')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('is a built bundle'),
  });
  write('src/server.ts', serverSource('', { head: 'process.exit(0);' }));
  expect(await tercet('contract', '--check')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('process.exit(0)'),
  });
});
