import { Audience } from '../load/audience.mjs';
import { times } from '../load/measure.mjs';
import { serveHttp } from '../load/subject.mjs';
import { CALLERS, mixedRequests, visitor } from './traffic.mjs';

const listeners = (era) => (subject, count) => new Audience().open(count, (index) => visitor(subject, index, era));

const HOLDINGS = {
  'An idle 2025 session': (subject, count) =>
    times(count, async (index) => (await visitor(subject, index, '2025')).close()),
  'A 2025 session with its stream': listeners('2025'),
  'A 2026 stream': listeners('2026'),
};

/** The memory that each session and stream holds, each kind in a fresh server with the default limits. */
export async function sizing(program, count) {
  const rows = [];
  for (const [held, open] of Object.entries(HOLDINGS)) {
    const subject = await serveHttp(program, { SETTINGS: JSON.stringify({ callers: CALLERS }) });
    await mixedRequests(subject, count);
    const before = await subject.ask('collect');
    const audience = await open(subject, count);
    const after = await subject.ask('collect');
    const bytes = after.heapUsed + after.external - before.heapUsed - before.external;
    rows.push({ held, count, eachKb: bytes / count / 1024, rssMb: after.rss / 2 ** 20 });
    audience?.close();
    await subject.stop();
  }
  return rows;
}
