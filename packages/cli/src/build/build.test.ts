import { cpSync, mkdirSync, readdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import Database from 'better-sqlite3';
import { ROOT } from '../../../../tests/support/needs.js';
import { start, urlOf } from '../../../../tests/support/processes.js';
import { ERAS, afterTest } from '../../../../tests/support/serving.js';
import { clientOf, project, scratch, serverSource, toolSource } from '../project.fixture.js';

const SHOP = {
  'tsconfig.json': '\uFEFF{ // aliases\r\n "compilerOptions": { "paths": { "@/*": ["./src/*"] } } }',
  'src/till.ts': `import { Service } from 'tercet';
@Service()
export class Till {
  open(): never {
    throw new Error('It is stuck');
  }
}`,
  'src/server.ts': `import { Transform } from 'class-transformer';
import { IsEmail, IsString } from 'class-validator';
import { Context, Service, Tool, createServer } from 'tercet';
import { Till } from '@/till.js';
class Order {
  @IsEmail() email!: string;
  @IsString() @Transform(({ value }) => value.toUpperCase()) item!: string;
}
class Size { @IsString() size!: string }
@Service()
class Shop {
  constructor(private readonly till: Till) {}
  @Tool('Order') order(input: Order) { return \`\${input.item} → \${this.constructor.name}\`; }
  @Tool('Pay') pay() { this.till.open(); }
}
export default createServer({ name: 'shop', version: '1.0.0', providers: [Shop] });`,
};

/** Builds, and moves the bundle to where there are no packages. */
async function shipped(files: Record<string, string>) {
  const app = project(files);
  expect(await app.tercet('build')).toMatchObject({ code: 0, stderr: '' });
  expect(readdirSync(join(app.root, 'dist'))).toEqual(['server.mjs']);
  const file = join(scratch(), 'dist/server.mjs');
  cpSync(join(app.root, 'dist/server.mjs'), file);
  return { ...app, file };
}

test('the bundle serves both eras on stdio and HTTP, with no node_modules', async () => {
  const { file } = await shipped(SHOP);
  const http = start(process.execPath, [file, '--port', '0']);
  afterTest(() => http.stop());
  for (const target of [{ args: [file] }, await urlOf(http)]) {
    for (const era of ERAS) {
      const { call } = await clientOf(target, era);
      expect(await call('order', { email: 'sample@example.com', item: 'tea' })).toBe('TEA → Shop');
      expect(await call('order', { email: 'nope', item: 'tea' })).toContain('email');
    }
  }
});

test('what a server does not use stays out', async () => {
  const code = (await shipped(SHOP)).read('dist/server.mjs');
  for (const unused of ['libphonenumber', 'function isCreditCard', 'AjvJsonSchemaValidator', 'OAuthTokensSchema']) {
    expect([unused, code.includes(unused)]).toEqual([unused, false]);
  }
});

test('a stack trace names the source file and line', async () => {
  const { call, seen, client } = await clientOf({ args: [(await shipped(SHOP)).file] }, '2025');
  await call('pay');
  await client.close();
  expect(seen.stderr).toMatch(/Error: It is stuck\\n +at Till\.open \([^)]*src.+till\.ts:5:\d+\)/);
  expect(seen.stderr).toMatch(/at Shop\.pay \([^)]*server\.ts:14:\d+\)/);
});

test.each([[[]], [['--external', 'noisy']]])(
  'a library that prints as it loads stays off stdout: %j',
  async (flags) => {
    const { tercet, root } = project({
      'node_modules/noisy/package.json': '{"name":"noisy"}',
      'node_modules/noisy/index.js': `console.log('one'); process.stdout.write('two');
      require('fs').writeSync(1, 'three'); exports.folder = __dirname;`,
      'src/server.ts': serverSource(toolSource('ping'), { head: "import 'noisy';" }),
    });
    await tercet('build', ...flags);
    const running = start(process.execPath, [join(root, 'dist/server.mjs'), '--stdio']);
    running.child.stdin.end('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    expect(await running.exited).toBe(0);
    expect(JSON.parse(running.stdout)).toEqual({ jsonrpc: '2.0', id: 1, result: {} });
    expect(running.stderr).toContain('one\ntwothree');
  },
);

test('a native addon stays in node_modules, and is named', async () => {
  const { tercet, root } = project({
    'src/server.ts': serverSource(toolSource('sum', "new Database(':memory:').prepare('select 1 + 2').pluck().get()"), {
      head: "import Database from 'better-sqlite3';",
    }),
  });
  const report = JSON.parse((await tercet('build', '--json', '--out', 'out\\main.mjs')).stdout);
  expect(report).toMatchObject({ file: join(root, 'out/main.mjs'), external: ['better-sqlite3'] });
  expect(await (await clientOf({ args: [report.file] })).call('sum')).toBe('3');
});

test('the base providers work from a bundle that has only its native addon beside it', async () => {
  const upstream = `createServer({ name: 'up', version: '1', providers: [${toolSource('far', "'away'", 'readOnly: true')}] })`;
  const { tercet, root } = project({
    'docs/a.md': 'hello',
    'src/server.ts': serverSource(
      `new SqlProvider({ url: 'sqlite:data.db' }), new FileProvider({ root: 'docs' }), new ProxyProvider({ server: ${upstream} })`,
      {
        head: `import { FileProvider } from 'tercet/files';
          import { ProxyProvider } from 'tercet/proxy';
          import { SqlProvider } from 'tercet/sql';`,
      },
    ),
  });
  new Database(join(root, 'data.db')).exec('CREATE TABLE t (a); INSERT INTO t VALUES (4711)').close();
  const { file, external } = JSON.parse((await tercet('build', '--json')).stdout);
  expect(external).toEqual(['better-sqlite3']);
  const host = scratch();
  cpSync(file, join(host, 'server.mjs'));
  mkdirSync(join(host, 'node_modules'));
  symlinkSync(join(ROOT, 'node_modules/better-sqlite3'), join(host, 'node_modules/better-sqlite3'), 'junction');

  const { call } = await clientOf({ args: [join(host, 'server.mjs')], cwd: root }, '2025');
  expect(await call('run_query', { sql: 'SELECT a FROM t' })).toContain('4711');
  expect(await call('search_files', { query: 'hel' })).toContain('a.md');
  expect(await call('far')).toBe('away');
});

test('a Valibot schema brings its converter along', async () => {
  const { file } = await shipped({
    'src/server.ts': serverSource(toolSource('ping', '1', 'input: v.object({ host: v.string() })'), {
      head: "import * as v from 'valibot';",
    }),
  });
  const { tools } = await (await clientOf({ args: [file] })).client.listTools();
  expect(tools[0].inputSchema.properties).toEqual({ host: { type: 'string' } });
});

test('an optional peer that is not installed fails only when it is used', async () => {
  const { file } = await shipped({
    'src/server.ts': serverSource(toolSource('load', "loadPeer('absent', () => import('absent')).catch(String)"), {
      head: "import { loadPeer } from 'tercet';",
    }),
  });
  expect(await (await clientOf({ args: [file] })).call('load')).toContain('npm install absent');
});

test('import.meta is the source file, in build as in dev', async () => {
  const { tercet, root, cli } = project({
    'src/deep/words.txt': 'beside me',
    'src/deep/words.ts': `import { readFileSync } from 'node:fs';
      // ünïcödé → ahead of it
      export const words = readFileSync(new URL('words.txt', import.meta.url), 'utf8') + ' in ' + import.meta.dirname;`,
    'src/server.ts': serverSource(toolSource('words', 'words'), { head: "import { words } from './deep/words.js';" }),
  });
  await tercet('build');
  for (const args of [[join(root, 'dist/server.mjs')], [cli, 'dev', join(root, 'src/server.ts')]]) {
    expect(await (await clientOf({ args }, '2025')).call('words')).toBe(`beside me in ${join(root, 'src/deep')}`);
  }
});

test.each(['await server.run();', 'void server.run(); export default server;'])(
  'a file that ends in %j serves once',
  async (end) => {
    const source = serverSource('').replace('export default', 'const server =') + end;
    const running = start(process.execPath, [(await shipped({ 'src/server.ts': source })).file, '--stdio']);
    running.child.stdin.end('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');
    await running.exited;
    expect(JSON.parse(running.stdout)).toMatchObject({ id: 1, result: {} });
  },
);

test.each([
  ['const = 1; export default 1;', /server\.ts:1/],
  ["import 'absent'; export default 1;", /server\.ts imports "absent", which cannot be found/],
  ["import './absent.js'; export default 1;", /absent\.js/],
])('a build of %j fails, and keeps the last bundle', async (source, message) => {
  const { tercet, read } = project({ 'src/server.ts': source, 'dist/server.mjs': 'last' });
  const result = await tercet('build');
  expect(result).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
  expect(result.stderr).not.toContain('    at ');
  expect(read('dist/server.mjs')).toBe('last');
});

test('it does not write over a source', async () => {
  const { tercet, read } = project(SHOP);
  expect((await tercet('build', '--out', 'src/till.ts')).code).toBe(2);
  expect(read('src/till.ts')).toBe(SHOP['src/till.ts']);
});

test('a bundle says so if the default export is no server', async () => {
  const { tercet, root } = project({ 'src/server.ts': 'export default function make() {}' });
  await tercet('build');
  const running = start(process.execPath, [join(root, 'dist/server.mjs')]);
  expect(await running.exited).toBe(1);
  expect(running.stderr).toMatch(/^Error: .*gives no server/m);
});
