import {
  cpSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Client as Client2026, StreamableHTTPClientTransport as Http2026 } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { Client as Client2025 } from '@modelcontextprotocol/sdk/client/index.js';
import { StreamableHTTPClientTransport as Http2025 } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ToolListChangedNotificationSchema } from '@modelcontextprotocol/sdk/types.js';
import { ROOT } from '../../../tests/support/needs.js';
import { start } from '../../../tests/support/processes.js';
import { afterTest } from '../../../tests/support/serving.js';

export function scratch() {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), 'tercet & tést ')));
  afterTest(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A project with the built package installed, in a path with spaces. It borrows the checkout's other packages. */
export function project(files: Record<string, string>) {
  const base = scratch();
  const root = join(base, 'my project');
  const home = join(base, 'home');
  symlinkSync(join(ROOT, 'node_modules'), join(base, 'node_modules'), 'junction');
  for (const path of ['package.json', 'dist']) {
    const filter = (source: string) => !source.endsWith('types');
    cpSync(join(ROOT, path), join(root, 'node_modules/tercet', path), { recursive: true, filter });
  }
  const cli = join(root, 'node_modules/tercet/dist/cli.js');
  const write = (path: string, text: string | Uint8Array) => {
    mkdirSync(dirname(join(root, path)), { recursive: true });
    writeFileSync(join(root, path), text);
  };
  for (const [path, text] of Object.entries({ 'package.json': '{"type":"module"}', ...files })) write(path, text);

  const launch = (args: string[], env = {}) => {
    const settings = {
      HOME: home,
      USERPROFILE: home,
      XDG_CONFIG_HOME: '',
      CLAUDE_CONFIG_DIR: '',
      APPDATA: '',
      LOCALAPPDATA: '',
    };
    const running = start(process.execPath, [cli, ...args], {
      cwd: root,
      env: { ...settings, PORT: undefined, ...env },
    });
    afterTest(() => running.stop('SIGKILL'));
    return running;
  };
  const tercet = async (...args: string[]) => {
    const running = launch(args);
    return { code: await running.exited, stdout: running.stdout, stderr: running.stderr };
  };
  return { root, home, cli, write, launch, tercet, read: (path: string) => readFileSync(join(root, path), 'utf8') };
}

/** The source of a server with these providers, after `head`. */
export function serverSource(providers: string, { head = '', options = '' } = {}) {
  return `import { allOf, anyOf, bearerTokens, createServer, hasScope, isReadOnly, prompt, resource, tool } from 'tercet';
${head}
export default createServer({ name: 'sample', version: '1.0.0', providers: [${providers}], ${options} });`;
}

export function toolSource(name: string, value = "'done'", options = '') {
  return `tool({ name: '${name}', description: 'A sample', run: () => ${value}, ${options} })`;
}

/** A real client of a program on stdio, or of a URL. `seen` holds what the server has sent it besides answers. */
export async function clientOf(
  target: string | { command?: string; args: string[]; cwd?: string; env?: any },
  era = '2026',
  headers = {},
) {
  const info = { name: 'test', version: '1.0.0' };
  const seen = { listChanged: 0, stderr: '', errors: [] as unknown[] };
  let transport: any;
  if (typeof target === 'string') {
    transport = new (era === '2025' ? Http2025 : Http2026)(new URL(target), { requestInit: { headers } });
  } else {
    transport = new StdioClientTransport({ command: process.execPath, ...target, stderr: 'pipe' });
    transport.stderr.on('data', (text: Buffer) => (seen.stderr += text));
  }
  const onChanged = () => {
    seen.listChanged++;
  };
  let client: any;
  if (era === '2025') {
    client = new Client2025(info);
    client.setNotificationHandler(ToolListChangedNotificationSchema, onChanged);
  } else {
    const tools = { autoRefresh: false, debounceMs: 0, onChanged };
    client = new Client2026(info, { versionNegotiation: { mode: { pin: '2026-07-28' } }, listChanged: { tools } });
  }
  client.onerror = (error: unknown) => seen.errors.push(error);
  afterTest(() => client.close());
  await client.connect(transport);
  return {
    client,
    seen,
    call: async (name: string, args = {}) =>
      (await client.callTool({ name, arguments: args })).content[0].text as string,
    tools: async () => (await client.listTools()).tools.map((tool: any) => tool.name) as string[],
  };
}
