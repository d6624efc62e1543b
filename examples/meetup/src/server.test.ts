import { once } from 'node:events';
import { mkdtempSync, rmSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { beforeEach, describe, expect, test } from '@jest/globals';
import Sqlite from 'better-sqlite3';
import { config } from 'tercet';
import { ERAS, afterTest, connect, textOf } from '../../../tests/support/serving.js';
import { attendee, organizer } from './roles.js';
import server from './server.js';
import { Settings } from './settings.js';

const NEXT = 'meetup://events/next';
const PROFILE = { login: 'octocat', name: 'The Octocat', bio: null, company: '@github', location: null, blog: '' };

let env;
let github;

beforeEach(async () => {
  github = { requests: [], status: 200, headers: {}, body: PROFILE };
  github.server = createServer((request, response) => {
    github.requests.push(request);
    response.writeHead(github.status, github.headers).end(JSON.stringify(github.body));
  }).listen(0, '127.0.0.1');
  await once(github.server, 'listening');
  env = {
    DATA_DIR: mkdtempSync(join(tmpdir(), 'meetup-')),
    GITHUB_API_URL: `http://127.0.0.1:${github.server.address().port}/api/v3/`,
  };
  afterTest(() => (github.server.close(), rmSync(env.DATA_DIR, { recursive: true })));
});

const open = (options = {}) => connect(server, { as: organizer, overrides: [config(Settings, { env })], ...options });
const call = (client, name, values = {}) => client.callTool({ name, arguments: values });
const nextEvent = async (client) => JSON.parse(textOf(await client.readResource({ uri: NEXT })));
const toolsOf = async (client) => (await client.listTools()).tools.map(({ name }) => name).toSorted();
const failure = (text) => ({ isError: true, content: [{ text: expect.stringContaining(text) }] });

describe.each(ERAS)('a %s client', (era) => {
  test('sees four tools as the organizer, and two as an attendee', async () => {
    const host = await open({ era });
    const guest = await connect(host.server, { era, as: attendee });

    expect(await toolsOf(host)).toEqual(['enrich_speaker_from_github', 'get_speaker', 'list_events', 'rsvp']);
    expect(await toolsOf(guest)).toEqual(['get_speaker', 'list_events']);
    await expect(call(guest, 'rsvp', { event_id: 'event-1', name: 'Sam' })).rejects.toMatchObject({ code: -32602 });
    await expect(call(guest, 'enrich_speaker_from_github', { handle: 'hubot' })).rejects.toMatchObject({
      code: -32602,
    });
    expect((await nextEvent(guest)).rsvps).toEqual([]);
    expect(github.requests).toEqual([]);
  });

  test('goes from the events to a speaker', async () => {
    const client = await open({ era, as: attendee });
    const [{ speaker }] = (await call(client, 'list_events')).structuredContent.events;

    expect(textOf(await call(client, 'get_speaker', { handle: speaker.toUpperCase() }))).toContain(
      'Sample Speaker One',
    );
    expect(await call(client, 'get_speaker', { handle: 'nobody' })).toMatchObject(failure('"nobody"'));
  });

  test('finds an RSVP in a notification, the resource and the prompt', async () => {
    const client = await open({ era });
    const { id, title } = await nextEvent(client);
    await client.subscribe(NEXT);
    await call(client, 'rsvp', { event_id: id, name: 'Sam Sample' });

    expect((await client.nextNotification('resources/updated')).params.uri).toBe(NEXT);
    expect((await nextEvent(client)).rsvps).toEqual([{ seat: 1, name: 'Sam Sample' }]);
    const reminder = textOf(await client.getPrompt({ name: 'draft_rsvp_reminder' }));
    expect(reminder).toContain(title);
    expect(reminder).toContain('RSVPs so far: 1');
  });
});

describe('rsvp', () => {
  test('makes one seat for one person, however the name is typed', async () => {
    const client = await open();
    const names = ['Zoë Sample', 'Zoë Sample', ' ZOË  sample ', 'Zoe\u0308 Sample', "O'Sample"];
    const seats = [];
    for (const name of names) seats.push((await call(client, 'rsvp', { event_id: 'event-1', name })).structuredContent);

    expect(seats.map(({ seat }) => seat)).toEqual([1, 1, 1, 1, 2]);
    expect((await nextEvent(client)).rsvps.map(({ name }) => name)).toEqual(['Zoë Sample', "O'Sample"]);
  });

  test('refuses an unknown event and a blank name', async () => {
    const client = await open();

    expect(await call(client, 'rsvp', { event_id: 'event-9', name: 'Sam' })).toMatchObject(failure('"event-9"'));
    expect(await call(client, 'rsvp', { event_id: 'event-1', name: ' ' })).toMatchObject(failure('blank'));
  });

  test('survives a restart, which seeds nothing again', async () => {
    const before = await open();
    await call(before, 'rsvp', { event_id: 'event-1', name: 'Sam' });
    const events = await call(before, 'list_events');
    await before.close();
    const after = await open();

    expect((await nextEvent(after)).rsvps).toEqual([{ seat: 1, name: 'Sam' }]);
    expect(await call(after, 'list_events')).toEqual(events);
  });
});

test('there is a next event after all the others have passed', async () => {
  const client = await open();
  new Sqlite(join(env.DATA_DIR, 'meetup.db')).exec("UPDATE events SET starts_at = '2020-01-01T18:00:00.000Z'").close();
  const next = await nextEvent(client);

  expect(Date.parse(next.starts_at)).toBeGreaterThan(Date.now());
  expect((await call(client, 'list_events')).structuredContent.events.map(({ id }) => id)).toEqual([next.id]);
  expect(await call(client, 'rsvp', { event_id: 'event-1', name: 'Sam' })).toMatchObject(failure('No upcoming event'));
});

describe('enrich_speaker_from_github', () => {
  const enrich = async (handle = 'octocat') => call(await open(), 'enrich_speaker_from_github', { handle });

  test('saves the profile, and keeps what GitHub leaves empty', async () => {
    env.GITHUB_TOKEN = 'sample-token';
    await enrich();

    expect(github.requests).toMatchObject([
      {
        url: '/api/v3/users/octocat',
        headers: { authorization: 'Bearer sample-token', 'user-agent': 'tercet-meetup' },
      },
    ]);
    expect((await call(await open(), 'get_speaker', { handle: 'octocat' })).structuredContent).toEqual({
      handle: 'octocat',
      name: 'The Octocat',
      bio: 'Sample data. Talks about protocols.',
      company: '@github',
      location: null,
      website: null,
    });
  });

  test('adds a new speaker', async () => {
    github.body = { ...PROFILE, login: 'new-speaker', name: null };

    expect((await enrich('new-speaker')).structuredContent).toMatchObject({
      handle: 'new-speaker',
      name: 'new-speaker',
    });
  });

  test.each([
    [404, {}, 'Not Found', 'no user "octocat"'],
    [401, {}, 'Bad credentials', 'GITHUB_TOKEN'],
    [403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1893456000' }, '', 'after 2030-01-01T00:00:00'],
    [429, { 'retry-after': '30' }, '', 'rate limit is reached. Try again in 30 seconds'],
    [403, { 'x-ratelimit-remaining': '12' }, 'You have exceeded a secondary rate limit', 'in a minute'],
    [403, {}, 'Forbidden', 'status 403'],
    [502, {}, '', 'status 502'],
  ])('explains status %d with %j', async (status, headers, message, expected) => {
    Object.assign(github, { status, headers, body: { message } });

    expect(await enrich()).toMatchObject(failure(expected));
  });

  test('says so when it is offline', async () => {
    github.server.on('connection', (socket) => socket.destroy());

    expect(await enrich()).toMatchObject(failure('could not be reached'));
  });

  test.each(['..', 'a/b', 'a?b', ''])('refuses the handle %j before any request', async (handle) => {
    expect(await enrich(handle)).toMatchObject(failure('handle'));
    expect(github.requests).toEqual([]);
  });
});
