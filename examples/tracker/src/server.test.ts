import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { beforeEach, describe, expect, test } from '@jest/globals';
import { config } from 'tercet';
import { ERAS, afterTest, connect, textOf } from '../../../tests/support/serving.js';
import server from './server.js';
import { Settings } from './settings.js';

const SPRINT = 'project://current/sprint';

let env;

beforeEach(() => {
  const folder = mkdtempSync(join(tmpdir(), 'tracker-'));
  env = { DATA_DIR: folder };
  afterTest(() => rmSync(folder, { recursive: true }));
});

async function open(options = {}) {
  const client = await connect(server, { overrides: [config(Settings, { env })], ...options });
  const read = async (uri) => textOf(await client.readResource({ uri }));
  return Object.assign(client, {
    call: (name, values = {}) => client.callTool({ name, arguments: values }),
    read,
    data: async (uri) => JSON.parse(await read(uri)),
  });
}

const refusal = (words) => ({ isError: true, content: [{ type: 'text', text: expect.stringContaining(words) }] });

async function mockSlack(status = 200, body = 'ok', headers = {}) {
  const posts = [];
  const slack = createServer(async (request, response) => {
    posts.push(await json(request));
    if (status) response.writeHead(status, headers).end(body);
    else response.destroy();
  });
  await once(slack.listen(0, '127.0.0.1'), 'listening');
  afterTest(() => slack.close());
  env.SLACK_WEBHOOK_URL = `http://127.0.0.1:${slack.address().port}/services/secret-part`;
  return posts;
}

describe.each(ERAS)('a %s client', (era) => {
  test('reads the sample data', async () => {
    const client = await open({ era });

    expect(await client.data('project://PROJ-123/status')).toMatchObject({ key: 'PROJ-123', status: 'in progress' });
    expect((await client.data(SPRINT)).issues).toHaveLength(3);
    expect(await client.read('confluence://page/12345')).toMatch(/^# Sample: how we release\n\nMerge/);
    expect(await client.read('git://repo/main/README.md')).toMatch(/^# Sample shop/);
    expect(await client.read('git://repo/main/src/total.js')).toContain('line.price');
    expect((await client.data('metrics://dashboard/sales')).metrics).toHaveLength(2);
    for (const { uri } of (await client.listResources()).resources) expect(await client.read(uri)).not.toBe('');
    for (const uri of ['project://PROJ-9/status', 'confluence://page/9', 'metrics://dashboard/none']) {
      await expect(client.read(uri)).rejects.toThrow(/not found/i);
    }
  });

  test("creates an issue, which the sprint's subscribers hear of", async () => {
    const client = await open({ era });
    const watcher = await connect(client.server, { era });
    await watcher.subscribe(SPRINT);
    const { structuredContent: issue } = await client.call('create_issue', { repo: 'a/b', title: "It's broken" });

    expect(issue).toMatchObject({ key: 'PROJ-125', title: "It's broken", priority: 'medium', status: 'new' });
    expect((await watcher.nextNotification('resources/updated')).params.uri).toBe(SPRINT);
    expect((await client.data(SPRINT)).issues.at(-1).key).toBe('PROJ-125');
    expect(await client.call('create_issue', { repo: 'a', title: 'b', priority: 'urgent' })).toEqual(
      expect.objectContaining(refusal('critical')),
    );
  });

  test('posts to Slack once confirmed, with markup as text', async () => {
    const posts = await mockSlack();
    const client = await open({ era, elicit: [false, true] });
    const send = () => client.call('send_message', { text: '<!channel> *a* &lt; b' });

    expect(await send()).toMatchObject(refusal('declined'));
    expect(posts).toEqual([]);
    expect(textOf(await send())).toBe('Posted.');
    expect(posts).toEqual([{ text: '&lt;!channel&gt; *a* &amp;lt; b', mrkdwn: false }]);
  });

  test('triages by sampling, and is asked only for what is missing', async () => {
    const asked = [];
    const elicit = ({ requestedSchema }) => (asked.push(requestedSchema.required), { body: 'Slow', assignee: 'sam' });
    const client = await open({ era, sample: '**High**: it is not a low cost.', elicit });
    await client.subscribe('project://PROJ-124/status');
    await client.call('triage_issue', { key: 'PROJ-124' });
    await client.call('triage_issue', { key: 'PROJ-123' });

    expect(asked).toEqual([['body', 'assignee']]);
    expect((await client.nextNotification('resources/updated')).params.uri).toMatch(/PROJ-124/i);
    expect(await client.data('project://PROJ-124/status')).toMatchObject({
      priority: 'high',
      body: 'Slow',
      assignee: 'sam',
      status: 'triaged',
    });
    expect((await client.data('project://PROJ-123/status')).status).toBe('in progress');
  });

  test("lists the unfinished issues of the client's roots", async () => {
    const client = await open({ era, roots: ['file:///work/Shop/', 'file:///work/my%20app'] });
    for (const repo of ['sample/other', 'my app']) await client.call('create_issue', { repo, title: 'A title' });
    const { issues } = (await client.call('list_workspace_issues')).structuredContent;

    expect(issues.map(({ key }) => key)).toEqual(['PROJ-123', 'PROJ-124', 'PROJ-126']);
  });

  test('gets the prompts', async () => {
    const client = await open({ era });
    const get = async (name, values) => JSON.stringify((await client.getPrompt({ name, arguments: values })).messages);

    expect(await get('code-review', { pr_number: '42', focus: 'tests' })).toMatch(
      /#42.*on tests.*\+export.*line\.count/,
    );
    expect(await get('code-review', { pr_number: '7' })).toContain('diff is not attached');
    await expect(get('code-review', {})).rejects.toThrow('pr_number');
    expect(await get('bug-report', { description: 'It crashed' })).toMatch(/Steps to reproduce.*It crashed/);
    expect(await get('meeting-summary')).toMatch(/Action items.*PROJ-123/);
  });
});

test('an issue survives a restart, and run_query sees it but cannot delete it', async () => {
  const before = await open();
  await before.call('create_issue', { repo: 'a/b', title: 'Kept', priority: 'critical' });
  await before.close();
  const client = await open();

  expect((await client.call('run_query', { sql: 'DELETE FROM issues' })).isError).toBe(true);
  const found = await client.call('run_query', {
    sql: 'SELECT title FROM issues WHERE priority = ?',
    params: ['critical'],
  });
  expect(found.structuredContent.rows).toEqual([['Kept']]);
});

test('triage asks the person when the model names no priority, and changes nothing if they decline', async () => {
  const client = await open({ sample: 'Not high, I think.', elicit: [false, { priority: 'low' }] });
  const before = await client.data('project://PROJ-124/status');

  expect((await client.call('triage_issue', { key: 'PROJ-124' })).structuredContent).toMatchObject({
    issue: before,
    missing: ['body', 'assignee', 'priority'],
  });
  expect((await client.call('triage_issue', { key: 'PROJ-123' })).structuredContent.issue.priority).toBe('low');
  expect(await client.call('triage_issue', { key: 'PROJ-9' })).toMatchObject(refusal('no issue "PROJ-9"'));
});

test.each([
  [{ type: 'ref/resource', uri: 'project://{key}/status' }, 'key', 'proj-123', ['PROJ-123']],
  [{ type: 'ref/resource', uri: 'git://repo/{branch}/{+path}' }, 'branch', 'm', ['main']],
  [{ type: 'ref/resource', uri: 'git://repo/{branch}/{+path}' }, 'path', 's', ['src/total.js']],
  [{ type: 'ref/prompt', name: 'code-review' }, 'pr_number', '', ['42']],
])('%j completes %s', async (ref, name, value, expected) => {
  expect((await (await open()).complete({ ref, argument: { name, value } })).completion.values).toEqual(expected);
});

describe('send_message', () => {
  const send = async (options) => (await open(options)).call('send_message', { text: 'Hello' });

  test('says that Slack is not set up before it asks anyone', async () => {
    expect(await send({ elicit: [] })).toMatchObject(refusal('SLACK_WEBHOOK_URL'));
  });

  test('posts nothing for a client that cannot confirm', async () => {
    const posts = await mockSlack();

    expect(await send({ era: '2025' })).toMatchObject(refusal('cannot be asked'));
    expect(posts).toEqual([]);
  });

  test.each([
    [410, 'channel_is_archived', {}, 'channel_is_archived'],
    [429, 'rate_limited', { 'retry-after': '30' }, 'Wait 30 s'],
    [302, '', { location: '/' }, 'status 302'],
    [502, '<p>/services/secret-part</p>', {}, 'status 502'],
    [0, '', {}, 'did not answer'],
  ])('explains status %d without the URL, and does not retry', async (status, body, headers, expected) => {
    const posts = await mockSlack(status, body, headers);
    const result = await send({ elicit: true });

    expect(result).toMatchObject(refusal(expected));
    expect(textOf(result)).not.toContain('secret-part');
    expect(posts).toHaveLength(1);
  });
});

describe('with REPO_DIR', () => {
  const BYTES = Buffer.from([0xff, 0, 0xfe]);
  const FILES = { '--help': 'dashes', 'a b/é*.md': '\ufeffone\r\ntwo', empty: '', 'logo.bin': BYTES };
  const git = (...args) =>
    execFileSync('git', ['-c', 'user.name=Sample', '-c', 'user.email=sample@example.com', ...args], {
      cwd: env.REPO_DIR,
      env: { PATH: process.env.PATH },
      encoding: 'utf8',
    }).trim();

  beforeEach(() => {
    env.REPO_DIR = join(env.DATA_DIR, 'own');
    mkdirSync(join(env.REPO_DIR, 'a b'), { recursive: true });
    for (const [path, content] of Object.entries(FILES)) writeFileSync(join(env.REPO_DIR, path), content);
    git('init', '--initial-branch=trunk');
    git('add', '.');
    git('commit', '-m', 'Start');
    writeFileSync(join(env.REPO_DIR, '.env'), 'not committed');
  });

  test('a new branch can be read, byte for byte', async () => {
    const client = await open();
    const { structuredContent } = await client.call('create_branch', { name: 'fix/PROJ-123' });
    const base = 'git://repo/fix%2FPROJ-123';

    expect(structuredContent.commit).toBe(git('rev-parse', 'trunk'));
    for (const path of ['--help', 'a b/é*.md', 'empty']) {
      expect(await client.read(`${base}/${encodeURI(path)}`)).toBe(FILES[path]);
    }
    expect((await client.readResource({ uri: `${base}/logo.bin` })).contents[0].blob).toBe(BYTES.toString('base64'));
  });

  test('a branch or path is never an option, a revision or a pattern', async () => {
    const client = await open();
    const files = readdirSync(env.REPO_DIR);
    const refs = git('for-each-ref');

    for (const name of ['--force', '-D', '@{-1}', 'HEAD', 'a..b', 'trunk', 'trunk/x']) {
      expect(await client.call('create_branch', { name })).toMatchObject(
        refusal(/^\w/.test(name) ? 'not created' : 'name'),
      );
    }
    for (const from of ['--force', 'trunk~0', 't*', 'a\0b', '']) {
      expect(await client.call('create_branch', { name: 'new', from })).toMatchObject(refusal('no branch'));
    }
    const paths = ['.env', '.git/config', 'a%20b', 'e*', '--output=x', '..%2Ftracker.db', 'a%00b'];
    for (const rest of ['--output=x/empty', 'trunk~0/empty', 'HEAD/empty', ...paths.map((path) => `trunk/${path}`)]) {
      await expect(client.read(`git://repo/${rest}`)).rejects.toThrow(/not found/i);
    }
    expect([readdirSync(env.REPO_DIR), git('for-each-ref')]).toEqual([files, refs]);
  });

  test('a file that is too large is refused', async () => {
    writeFileSync(join(env.REPO_DIR, 'large'), Buffer.alloc(6 * 2 ** 20));
    git('add', 'large');
    git('commit', '-m', 'Grow');

    await expect((await open()).read('git://repo/trunk/large')).rejects.toThrow('over 5 MiB');
  });

  test.each(['a b', 'missing'])('the folder "%s" inside a repository stops the boot', async (folder) => {
    env.REPO_DIR = join(env.REPO_DIR, folder);

    await expect(open()).rejects.toThrow('REPO_DIR must be the top folder');
  });
});
