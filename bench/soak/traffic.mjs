import * as everyday from '../load/everyday-workloads.mjs';
import { HttpClient } from '../load/http-client.mjs';
import { IN_FLIGHT, drive, times } from '../load/measure.mjs';
import { ERAS } from '../servers/index.mjs';

const { ELICITING, NOTE, caller } = everyday;

/** Enough that nobody's share of a limit is reached. */
export const CALLERS = 200;

const MIX = [
  everyday.call,
  everyday.call,
  everyday.plainRead,
  everyday.cachedRead,
  everyday.templateRead,
  everyday.prompt,
  everyday.completion,
  everyday.list,
  everyday.scopedCall,
  everyday.progress,
  everyday.question,
  everyday.writeThenRead,
  everyday.invalidCall,
  everyday.unknownTool,
  everyday.call,
  everyday.scopedCall,
  everyday.templateRead,
];

const eraOf = (index) => ERAS[index % ERAS.length];

export function visitor({ port }, index, era = eraOf(index)) {
  return new HttpClient(port, era, { ...caller(index % CALLERS), capabilities: ELICITING }).open();
}

/** Runs so many checked workloads, half of the clients in each era. A few workloads take two requests. */
export async function mixedRequests(subject, requests) {
  const clients = await Promise.all(Array.from({ length: IN_FLIGHT }, (_, index) => visitor(subject, index)));
  const latencies = await drive(clients, (client, n) => MIX[n % MIX.length](client, n), { requests });
  return latencies.length;
}

/** Sessions that subscribe to something and are never heard of again. */
export function abandonSessions(subject, count) {
  return times(count, async (index) => {
    const client = await visitor(subject, index, '2025');
    await client.result('resources/subscribe', { uri: NOTE });
    client.close();
  });
}

/** Streams of both eras whose client hangs up or resets: notification streams, and calls that are under way. */
export function dropStreams(subject, count) {
  return times(count, async (index) => {
    const client = await visitor(subject, index);
    const rudely = index % 3 === 0;
    if (index % 10 < 8) (await client.subscribe(NOTE, () => {})).close(rudely);
    else {
      const call = { name: 'wait', _meta: { progressToken: index } };
      await new Promise((resolve, reject) => client.request('tools/call', call, resolve).then(reject, reject));
      client.connection.close(rudely);
    }
    client.close();
  });
}
