import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { type Example, startExample } from './support/examples.js';
import { NODE_22, describeWith, testTool } from './support/needs.js';
import { start } from './support/processes.js';
import { textOf } from './support/serving.js';

const INSPECTOR = testTool('.bin/mcp-inspector');
const TOKEN = 'sample-organizer';

describeWith({ 'Node 22': NODE_22, 'the Inspector': INSPECTOR })("the official Inspector's CLI", () => {
  let meetup: Example;
  // It keeps its settings in the home folder.
  let home: string;

  beforeAll(async () => {
    home = mkdtempSync(join(tmpdir(), 'tercet-inspector-'));
    meetup = await startExample('meetup', { ORGANIZER_TOKEN: TOKEN });
  }, 120_000);

  afterAll(async () => {
    await meetup.stop();
    rmSync(home, { recursive: true });
  });

  async function inspect(method: string, ...flags: string[]) {
    const target = [meetup.url, '--header', `Authorization: Bearer ${TOKEN}`];
    const cli = start(NODE_22!, [INSPECTOR!, '--cli', ...target, '--method', method, ...flags], {
      env: { HOME: home },
    });
    if ((await cli.exited) !== 0) throw new Error(cli.stdout + cli.stderr);
    return JSON.parse(cli.stdout);
  }

  test('lists tools whose schemas it finds portable, and calls one', async () => {
    expect((await inspect('tools/list', '--strict')).tools).toHaveLength(4);
    const seat = await inspect('tools/call', '--tool-name', 'rsvp', '--tool-arg', 'event_id=event-2', 'name=Sam');
    expect(seat.structuredContent).toEqual({ event_id: 'event-2', seat: 1, name: 'Sam' });
  }, 60_000);

  test('lists and reads a resource', async () => {
    const [{ uri }] = (await inspect('resources/list')).resources;
    expect(JSON.parse(textOf(await inspect('resources/read', '--uri', uri)))).toMatchObject({
      id: 'event-1',
      rsvps: [],
    });
  }, 60_000);

  test('lists and gets a prompt', async () => {
    const [{ name }] = (await inspect('prompts/list')).prompts;
    expect(textOf(await inspect('prompts/get', '--prompt-name', name))).toContain('friendly reminder');
  }, 60_000);
});
