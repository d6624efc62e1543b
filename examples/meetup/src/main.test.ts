import { execSync } from 'node:child_process';
import { expect, test } from '@jest/globals';
import { startExample } from '../../../tests/support/examples.js';
import { eventually } from '../../../tests/support/processes.js';
import { afterTest } from '../../../tests/support/serving.js';

async function pasteCurl(env) {
  const meetup = await startExample('meetup', env);
  afterTest(meetup.stop);
  const line = await eventually(() => /^curl .*\n/m.exec(meetup.running.stdout)?.[0]);
  const answer = JSON.parse(execSync(line, { encoding: 'utf8', env: { PATH: process.env.PATH, ...env } }));
  return { ...meetup, events: answer.result.structuredContent.events };
}

test('npm start prints the URL, each role with its token, and a curl line that works', async () => {
  const { running, url, events } = await pasteCurl({ ORGANIZER_TOKEN: '', ATTENDEE_TOKEN: '' });
  const [heading, organizer, attendee] = running.stdout.split('\n\n');

  expect(events[0].id).toBe('event-1');
  expect(heading).toContain(url);
  expect(organizer).toMatch(/^organizer\n +token +\w{48}\n +tools .*\brsvp\b/);
  expect(attendee).toMatch(
    /^attendee\n +token +\w{48}\n +tools +(get_speaker, list_events|list_events, get_speaker)\n/,
  );
  expect((await fetch(url, { method: 'POST' })).status).toBe(401);
}, 120_000);

test('tokens from the environment work, and are not printed', async () => {
  const { running, events } = await pasteCurl({ ORGANIZER_TOKEN: 'secret-one', ATTENDEE_TOKEN: 'secret-two' });

  expect(events).toHaveLength(2);
  expect(running.stdout + running.stderr).not.toContain('secret-');
}, 120_000);
