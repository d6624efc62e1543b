import { chmodSync, existsSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { parse } from 'jsonc-parser';
import { clientOf, project, scratch, serverSource, toolSource } from '../project.fixture.js';
import { CLIENTS } from './clients.js';

const SERVER = {
  'src/server.ts': serverSource(
    toolSource('greet', '`${process.env.WORD} ${process.env.WHO}`', "allow: hasScope('a')"),
  ),
  '.env': 'WORD=hello\nPORT=1',
};
const CURSOR = '.cursor/mcp.json';

test.each([
  ['claude-desktop', 'darwin', {}, '/h/Library/Application Support/Claude/claude_desktop_config.json'],
  ['claude-desktop', 'win32', { APPDATA: 'D:\\R' }, 'D:\\R\\Claude\\claude_desktop_config.json'],
  ['claude-desktop', 'linux', {}, '/h/.config/Claude/claude_desktop_config.json'],
  ['claude-code', 'win32', {}, 'C:\\h\\.claude.json'],
  ['claude-code', 'linux', { CLAUDE_CONFIG_DIR: '/c' }, '/c/.claude.json'],
  ['cursor', 'darwin', {}, '/h/.cursor/mcp.json'],
  ['cursor', 'win32', {}, 'C:\\h\\.cursor\\mcp.json'],
  ['vscode', 'darwin', {}, '/h/Library/Application Support/Code/User/mcp.json'],
  ['vscode', 'win32', {}, 'C:\\h\\AppData\\Roaming\\Code\\User\\mcp.json'],
  ['vscode', 'linux', { XDG_CONFIG_HOME: '/x' }, '/x/Code/User/mcp.json'],
])("%s on %s with %j has the user's file at %s", (client, platform, env, file) => {
  expect(CLIENTS[client].userFile({ platform, env, home: platform === 'win32' ? 'C:\\h' : '/h' })).toBe(file);
});

test("Claude Desktop's MSIX build gets the file that it reads", () => {
  const exists = (path) => path.includes('Packages');
  expect(CLIENTS['claude-desktop'].userFile({ platform: 'win32', home: 'C:\\h', env: {}, exists })).toBe(
    'C:\\h\\AppData\\Local\\Packages\\Claude_pzs8sxrjxfjjc\\LocalCache\\Roaming\\Claude\\claude_desktop_config.json',
  );
});

test.each([
  [['claude-desktop'], /home.*claude_desktop_config\.json$/, 'mcpServers', undefined],
  [['claude-code'], /project.\.mcp\.json$/, 'mcpServers', 'stdio'],
  [['cursor', '--global'], /home.\.cursor.mcp\.json$/, 'mcpServers', 'stdio'],
  [['vscode', '--dev'], /project.\.vscode.mcp\.json$/, 'servers', 'stdio'],
])('%j writes an entry that starts the server from any folder', async (args, place, section, type) => {
  const { stdout } = await project(SERVER).tercet('install', ...args, '--scopes', 'a', '--env', 'WHO=a=b c', '--json');
  const { file } = JSON.parse(stdout);
  expect(file).toMatch(place);
  const entry = JSON.parse(readFileSync(file, 'utf8'))[section].sample;
  expect(entry.type).toBe(type);
  expect(await (await clientOf(entry, '2025')).call('greet')).toBe('hello a=b c');
});

test('other entries, comments, line ends and indentation stay, and a second run changes nothing', async () => {
  const lines = [
    '// mine',
    '{',
    '\t"mcpServers": {',
    '\t\t/* first */',
    '\t\t"other": {"command": "x", "n": 1.0}, // last',
    '\t},',
    '\t"id": 12345678901234567890',
    '}',
    '',
  ];
  const { tercet, read } = project({ ...SERVER, [CURSOR]: `\uFEFF${lines.join('\r\n')}` });
  expect((await tercet('install', 'cursor')).stdout).toContain('Added "sample"');
  const text = read(CURSOR);
  expect(text.replace(/\t\t"sample": \{[^]*?\r\n\t\t\},\r\n/, '')).toBe(lines.join('\r\n'));
  expect((await tercet('install', 'cursor')).stdout).toContain('Updated "sample"');
  expect(read(CURSOR)).toBe(text);
});

test("an update keeps the entry's other fields and variables", async () => {
  const old = { mcpServers: { mine: { command: 'old', args: [], env: { KEY: 'kept' }, timeout: 5 } } };
  const { tercet, read } = project({ ...SERVER, [CURSOR]: JSON.stringify(old) });
  await tercet('install', 'cursor', '--name', 'mine', '--env', 'WHO=me');
  expect(JSON.parse(read(CURSOR)).mcpServers).toMatchObject({
    mine: { command: process.execPath, env: { KEY: 'kept', WHO: 'me' }, timeout: 5 },
  });
});

test.each(['', '\n', '// only a comment', '{}', '{"mcpServers":{/* none */}}'])('%j is a fine start', async (text) => {
  const { tercet, read } = project({ ...SERVER, [CURSOR]: text });
  await tercet('install', 'cursor', '--dev');
  const errors = [];
  expect(parse(read(CURSOR), errors).mcpServers.sample.type).toBe('stdio');
  expect(errors).toEqual([]);
  expect(read(CURSOR)).toContain(/\/\/.*|\/\*.*\*\//.exec(text)?.[0] ?? '{');
});

test.each([
  ['{\n"mcpServers": {\n"a": }', 'on line 3'],
  ['[]', 'its content is not an object'],
  ['{"mcpServers":[]}', '"mcpServers" is not an object'],
  ['{"mcpServers":{},"mcpServers":{}}', 'there twice'],
  ['{"mcpServers":{"sample":{"url":"https://example.com/mcp"}}}', 'a remote server'],
  [Buffer.from('\uFEFF{}', 'utf16le'), 'not UTF-8'],
])('%j is refused and left as it was', async (text, message) => {
  const { tercet, write, root } = project(SERVER);
  write(CURSOR, text);
  expect(await tercet('install', 'cursor', '--dev')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(message),
  });
  expect(readFileSync(join(root, CURSOR))).toEqual(Buffer.from(text));
});

test('the file is replaced in one step, through a link and with its mode', async () => {
  const { tercet, read, root } = project({ ...SERVER, 'dotfiles/mcp.json': '{}' });
  const real = join(root, 'dotfiles/mcp.json');
  chmodSync(real, 0o640);
  mkdirSync(join(root, '.cursor'));
  symlinkSync(real, join(root, CURSOR));
  const before = statSync(real);
  await tercet('install', 'cursor', '--dev');
  expect(lstatSync(join(root, CURSOR)).isSymbolicLink()).toBe(true);
  expect(read('dotfiles/mcp.json')).toContain('"sample"');
  expect(statSync(real).mode).toBe(before.mode);
  expect(statSync(real).ino).not.toBe(before.ino);
});

test('--print shows this entry alone, and writes nothing', async () => {
  const text = '{"mcpServers":{"other":{"env":{"KEY":"secret"}}}}';
  const { tercet, read, root } = project({ ...SERVER, [CURSOR]: text });
  expect(Object.keys(JSON.parse((await tercet('install', 'cursor', '--print')).stdout).mcpServers)).toEqual(['sample']);
  expect(read(CURSOR)).toBe(text);
  expect(existsSync(join(root, 'dist'))).toBe(false);
});

test.each(['\uFEFFWORD=hello\r\n', '\uFEFF# A note\r\nWORD=hello\r\n'])('the entry reads the .env %j', async (text) => {
  const { tercet, read } = project({ ...SERVER, '.env': `${text}WHO=file` });
  await tercet('install', 'cursor', '--scopes', 'a', '--env', 'WHO=me');
  const { call } = await clientOf(JSON.parse(read(CURSOR)).mcpServers.sample);
  expect(await call('greet')).toBe('hello me');
});

test.each([[[]], [['--dev']]])('with %j, relative paths hold wherever the client starts it', async (flags) => {
  const head = "import { readFileSync } from 'node:fs'; const text = readFileSync('data.txt', 'utf8');";
  const { tercet, read } = project({
    'src/server.ts': serverSource(toolSource('ask', 'text'), { head }),
    'data.txt': 'mine',
  });
  await tercet('install', 'cursor', ...flags);
  const { call } = await clientOf({ ...JSON.parse(read(CURSOR)).mcpServers.sample, cwd: scratch() });
  expect(await call('ask')).toBe('mine');
});
