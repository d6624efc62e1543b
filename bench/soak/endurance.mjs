import { setTimeout as delay } from 'node:timers/promises';
import { Audience } from '../load/audience.mjs';
import { RAISED_RATE } from '../load/everyday-workloads.mjs';
import { timed } from '../load/measure.mjs';
import { serveHttp } from '../load/subject.mjs';
import { figure } from '../report/tables.mjs';
import { CALLERS, abandonSessions, dropStreams, mixedRequests, visitor } from './traffic.mjs';

/** Short, so that what is abandoned ends within the run. A dropped 2025 call runs on, as that era asks, until `callMs`. */
const LIMITS = { sessionIdleMs: 4000, callMs: 4000, rate: RAISED_RATE };
/** A call times out, its session then idles, and the sweep comes by. */
const EXPIRY_MS = LIMITS.callMs + LIMITS.sessionIdleMs * 1.5;
const LAPS = 10;
/** Enough for the compiler to have done its work, whose code counts as heap. */
const WARM = { requests: 40_000, abandoned: 1000, streams: 400 };

async function lap(subject, requests, abandoned) {
  const [answered] = await Promise.all([
    mixedRequests(subject, requests),
    abandonSessions(subject, abandoned),
    dropStreams(subject, abandoned),
  ]);
  return answered;
}

/** Gives the milliseconds until the last stream had the change. */
async function changeForAll(subject, streams) {
  const audience = await new Audience().open(streams, (index) => visitor(subject, index));
  const writer = await visitor(subject, 0);
  const ms = await timed(() => audience.change(writer, 0));
  audience.close();
  writer.close();
  return ms;
}

async function restingHeapMb(subject) {
  await delay(EXPIRY_MS);
  return (await subject.ask('collect')).heapUsed / 2 ** 20;
}

/** Throws at the first wrong or lost answer. */
export async function endure(program, { requests, abandoned, streams }) {
  const subject = await serveHttp(program, { SETTINGS: JSON.stringify({ callers: CALLERS, limits: LIMITS }) });
  console.error('Warming up');
  await lap(subject, WARM.requests, WARM.abandoned);
  await changeForAll(subject, WARM.streams);
  const warmMb = await restingHeapMb(subject);

  let answered = 0;
  for (let done = 0; done < LAPS; done++) {
    const part = (total) => Math.floor((total * (done + 1)) / LAPS) - Math.floor((total * done) / LAPS);
    answered += await lap(subject, part(requests), part(abandoned));
    console.error(`${figure(answered)} answered, RSS ${figure((await subject.ask('usage')).rss / 2 ** 20)} MB`);
  }
  const changeMs = await changeForAll(subject, streams);
  const endMb = await restingHeapMb(subject);
  await subject.stop();
  return { answered, changeMs, warmMb, endMb };
}
