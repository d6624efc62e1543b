import { cpSync, existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { clientOf } from '../../packages/cli/src/project.fixture.js';
import { NODE_22, ROOT, describeWith, onPath, testTool } from '../support/needs.js';
import { eventually, freePort, start, urlOf } from '../support/processes.js';
import { ERAS, afterTest } from '../support/serving.js';

const SLOW = 600_000;
const VERDACCIO = testTool('verdaccio/bin/verdaccio');
// npm tells the scripts that it runs about their own package, which would mislead the npm that these tests run.
const INHERITED = /^npm_(package_|lifecycle_|command$|config_local_prefix$)|^(PORT|NODE_OPTIONS|NODE_ENV)$/;
const ENV = {
  ...Object.fromEntries(
    Object.keys(process.env)
      .filter((name) => INHERITED.test(name))
      .map((name) => [name, undefined]),
  ),
  npm_config_audit: 'false',
  npm_config_fund: 'false',
};

let base: string;
let copy: string;
let tarball: string;
let gitUrl: string;

async function run(cwd: string, [command, ...args]: string[], env = {}) {
  const running = start(command, args, { cwd, env: { ...ENV, ...env } });
  running.child.stdin.end();
  if ((await running.exited) !== 0)
    throw new Error(`${command} ${args.join(' ')} failed:\n${running.stdout}${running.stderr}`);
  return running.stdout;
}

const folder = () => mkdtempSync(join(base, 'my folder '));
const manifestIn = (project: string) => JSON.parse(readFileSync(join(project, 'package.json'), 'utf8'));

async function expectNotes(...target: Parameters<typeof clientOf>) {
  const { call, client } = await clientOf(...target);
  await call('add_note', { text: 'Buy milk' });
  expect((await client.readResource({ uri: 'notes://all' })).contents[0].text).toContain('Buy milk');
  expect((await client.listPrompts()).prompts).toHaveLength(1);
  await client.close();
}

async function expectWorking(project: string, env = {}) {
  for (const script of ['test', 'typecheck', 'build']) await run(project, ['npm', 'run', script], env);
  await expectNotes({ command: 'npm', args: ['start', '--silent', '--', '--stdio'], cwd: project });
}

describeWith({ Verdaccio: VERDACCIO, 'Node 22': NODE_22, git: onPath('git') })('the packages', () => {
  // Packing builds, so it is done in a copy: other tests are running the checkout's own build.
  beforeAll(async () => {
    base = mkdtempSync(join(tmpdir(), 'tercet-packaging-'));
    copy = join(base, 'tercet');
    const files = await run(ROOT, ['git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard']);
    for (const file of files.split('\0').filter((each) => each && existsSync(join(ROOT, each)))) {
      cpSync(join(ROOT, file), join(copy, file));
    }
    const author = ['-c', 'user.name=Test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
    for (const args of [['init'], ['add', '.'], [...author, 'commit', '-m', 'Copy']]) await run(copy, ['git', ...args]);
    gitUrl = `git+${pathToFileURL(copy).href}`;
    symlinkSync(join(ROOT, 'node_modules'), join(copy, 'node_modules'), 'junction');
    await run(copy, ['npm', 'pack', '--pack-destination', base]);
    tarball = join(base, `tercet-${manifestIn(copy).version}.tgz`);
  }, SLOW);

  afterAll(() => rmSync(base, { recursive: true, force: true }), SLOW);

  test.each([
    ['the tarball', () => tarball],
    ['a git URL', () => gitUrl],
  ])(
    "installed from %s, Tercet is small and runs the README's first example",
    async (_from, source) => {
      const project = folder();
      writeFileSync(join(project, 'package.json'), '{ "type": "module" }');
      await run(project, ['npm', 'install', source()]);
      const installed = (await run(project, ['npm', 'ls', '--all', '--parseable'])).trim().split('\n').slice(1);
      expect(installed.length).toBeGreaterThan(1);
      expect(installed.length).toBeLessThanOrEqual(20);

      mkdirSync(join(project, 'src'));
      const [, example] = /```ts.*\n([^]*?)```/.exec(readFileSync(join(ROOT, 'README.md'), 'utf8'));
      writeFileSync(join(project, 'src/server.ts'), example);
      await expect(run(project, ['npx', 'tercet', 'build'])).rejects.toThrow('npm install --save-dev rolldown');
      const { devDependencies } = manifestIn(ROOT);
      const tools = ['rolldown', 'typescript', '@types/node'].map((name) => `${name}@${devDependencies[name]}`);
      await run(project, ['npm', 'install', '--save-dev', ...tools]);

      await run(project, ['npx', 'tercet', 'build']);
      const flags =
        '--strict --module nodenext --types node --experimentalDecorators --emitDecoratorMetadata --outDir out';
      await run(project, ['npx', 'tsc', 'src/server.ts', ...flags.split(' ')]);
      writeFileSync(join(project, 'out/main.js'), "import server from './server.js';\nawait server.run();");
      for (const file of ['dist/server.mjs', 'out/main.js']) {
        for (const era of ERAS) await expectNotes({ args: [file], cwd: project }, era);
      }
    },
    SLOW,
  );

  test(
    'a project made from a git URL depends on that commit, and works',
    async () => {
      const parent = folder();
      await run(parent, ['npm', 'exec', '--yes', `--package=${gitUrl}`, '--', 'create-tercet', 'my-server', '--yes']);
      const commit = (await run(copy, ['git', 'rev-parse', 'HEAD'])).trim();
      expect(manifestIn(join(parent, 'my-server')).dependencies.tercet).toBe(`${gitUrl}#${commit}`);
      await expectWorking(join(parent, 'my-server'));
    },
    SLOW,
  );

  test(
    "an http project made from the tarball outlives it, and its Dockerfile's steps give a guarded server",
    async () => {
      const parent = folder();
      const project = join(parent, 'my-server');
      cpSync(tarball, join(parent, 'tercet.tgz'));
      await run(parent, [
        'npm',
        'exec',
        '--yes',
        '--package=./tercet.tgz',
        '--',
        'create-tercet',
        'my-server',
        '--yes',
        '--template',
        'http',
      ]);
      rmSync(join(parent, 'tercet.tgz'));
      const cliIn = (root: string) => readFileSync(join(root, 'dist/cli.js'), 'utf8');
      expect(cliIn(join(project, 'node_modules/tercet'))).toBe(cliIn(copy));
      await expectWorking(project);

      const read = (file: string) => readFileSync(join(project, file), 'utf8');
      const steps = (word: string) =>
        [...read('Dockerfile').matchAll(new RegExp(`^${word} (.*)`, 'gm'))].map((match) => match[1]);
      const ignored = read('.dockerignore')
        .trim()
        .split('\n')
        .map((line) => new RegExp(`^${line.replaceAll('.', '\\.').replace('*', '.*')}$`));
      const [stage, image] = [folder(), folder()];
      expect(steps('COPY')).toEqual(['. .', '--from=build /app/dist dist']);
      cpSync(project, stage, {
        recursive: true,
        filter: (path) => !ignored.some((line) => line.test(path.slice(project.length + 1))),
      });
      expect(existsSync(join(stage, '.env'))).toBe(false);
      for (const step of steps('RUN')) await run(stage, step.split(' '));
      cpSync(join(stage, 'dist'), join(image, 'dist'), { recursive: true });

      const [, ...args] = JSON.parse(steps('CMD')[0]);
      const env = {
        ...Object.fromEntries(
          steps('ENV')[0]
            .split(' ')
            .map((pair) => pair.split('=')),
        ),
        PORT: '0',
      };
      await expect(run(image, [NODE_22, ...args], env)).rejects.toThrow('is undefined. Set the variable');
      const token = crypto.randomUUID();
      const server = start(NODE_22, args, {
        cwd: image,
        env: { ...ENV, ...env, MCP_TOKEN: token, ALLOWED_HOSTS: 'mcp.example.com' },
      });
      afterTest(() => server.stop());
      const url = await urlOf(server);
      const statusFor = (host: string) =>
        new Promise((resolve) =>
          request(url, { method: 'POST', headers: { host } }, (answer) => resolve(answer.resume().statusCode)).end(),
        );
      expect([await statusFor('mcp.example.com'), await statusFor('other.example.com')]).toEqual([401, 403]);
      await expectNotes(url, '2026', { authorization: `Bearer ${token}` });
    },
    SLOW,
  );

  test(
    'npm create tercet works against a registry that has both packages',
    async () => {
      const home = folder();
      const address = `127.0.0.1:${await freePort()}`;
      const open = { access: '$all', publish: '$all' };
      const config = {
        storage: join(home, 'storage'),
        uplinks: {
          usual: {
            url: (await run(home, ['npm', 'config', 'get', 'registry'])).trim(),
            timeout: '120s',
            max_fails: 100,
          },
        },
        packages: { tercet: open, 'create-tercet': open, '**': { access: '$all', proxy: 'usual' } },
        web: { enable: false },
        log: { type: 'stdout', level: 'warn' },
      };
      writeFileSync(join(home, 'config.yaml'), JSON.stringify(config));
      const registry = start(NODE_22, [VERDACCIO, '--config', join(home, 'config.yaml'), '--listen', address], {
        env: ENV,
      });
      afterTest(() => registry.stop());
      await eventually(async () => (await fetch(`http://${address}/-/ping`)).ok, 60_000);

      // A cache of its own, as npx would keep this version for good.
      const env = {
        npm_config_registry: `http://${address}`,
        npm_config_cache: join(home, 'cache'),
        npm_config_yes: 'true',
      };
      const token = `--//${address}/:_authToken=anonymous`;
      await run(home, ['npm', 'publish', tarball, token], env);
      await run(join(copy, 'packages/create'), ['npm', 'publish', token], env);
      await run(home, ['npm', 'create', 'tercet', 'my-server', '--', '--yes'], env);
      expect(manifestIn(join(home, 'my-server')).dependencies.tercet).toBe(`^${manifestIn(ROOT).version}`);
      expect(existsSync(join(home, 'my-server/.gitignore'))).toBe(true);
      await expectWorking(join(home, 'my-server'), env);
    },
    SLOW,
  );
});
