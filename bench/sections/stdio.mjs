import { join } from 'node:path';
import { build } from 'rolldown';
import { IN_FLIGHT, compare } from '../load/measure.mjs';
import { startTimes } from '../load/starting.mjs';
import { StdioClient } from '../load/stdio-client.mjs';
import { Subject } from '../load/subject.mjs';
import { calls, checkTools, checkValidation } from '../load/workloads.mjs';
import { atLeast, atMost } from '../report/tables.mjs';
import { ERAS, FLOOR, OUT, TERCET, source } from '../servers/index.mjs';
import { built } from '../servers/project.mjs';

const SIZE = 20;
const PLAIN_SDKS = ['sdk1', 'sdk2'];

async function measureCalls(servers, era, options) {
  const entrants = [];
  for (const server of servers) {
    const subject = new Subject(process.execPath, await server.program(), { env: { SIZE }, probed: true });
    const client = await new StdioClient(subject.child, era).open();
    await checkValidation(client);
    const clients = Array.from({ length: IN_FLIGHT }, () => client);
    entrants.push({ subject, clients, workload: calls(SIZE), isTercet: server === TERCET });
  }
  const results = await compare(`tools/call on stdio, ${era}`, entrants, options);
  await Promise.all(entrants.map(({ subject }) => subject.stop()));
  return results;
}

/** Bundling is not what the SDK's docs advise, but it shows how much of a built server's lead is due to that. */
async function bundledSdk() {
  const file = join(OUT, 'sdk2-bundled.mjs');
  await build({ input: source('sdk2.mjs'), platform: 'node', output: { file, codeSplitting: false } });
  return [file];
}

async function measureStarts(servers, { pace }) {
  console.error('Measuring start');
  const entrants = [];
  for (const { id, label, program } of servers) {
    entrants.push({ id, label, program: await program() });
    if (id === 'tercet') entrants.push({ id: 'built', label: `${label}, built`, program: await built() });
    if (id === 'sdk2') entrants.push({ id: 'bundled', label: `${label}, bundled`, program: await bundledSdk() });
  }
  const first = async (client) => checkTools(await client.result('tools/list'), SIZE);
  const times = await startTimes(
    entrants.map(({ program }) => ({ program, env: { SIZE }, era: '2025', first })),
    pace.starts,
  );
  const timesOf = (...ids) => times.filter((_, index) => ids.includes(entrants[index].id));
  const sdkMs = Math.min(...timesOf(...PLAIN_SDKS));
  const target = (id, kind, goal) =>
    timesOf(id).map((ms) => atMost(`Start: ${kind} server's time over the plain SDK's`, ms / sdkMs, goal));
  return {
    start: entrants.map(({ label }, index) => ({ server: label, ms: times[index] })),
    targets: sdkMs < Infinity ? [...target('built', 'a built', 0.7), ...target('tercet', 'an unbuilt', 1.2)] : [],
  };
}

/** The same server in every framework, on stdio. */
export default async function stdio(options) {
  const all = options.servers.filter((server) => server !== FLOOR);
  const rows = [];
  const targets = [];
  for (const era of ERAS.filter((era) => options.wants(`tools/call on stdio, ${era}`))) {
    const servers = all.filter(({ eras }) => eras.includes(era));
    const results = await measureCalls(servers, era, options);
    rows.push(...results.map((result, index) => ({ era, server: servers[index].label, ...result })));
    const peers = results.filter((_, index) => servers[index].isPeer).map(({ perSecond }) => perSecond);
    const own = results[servers.indexOf(TERCET)];
    if (own && peers.length > 0) {
      targets.push(atLeast(`Calls per second, ${era}: over the fastest peer's`, own.perSecond / Math.max(...peers), 1));
    }
  }
  const starts = options.wants('start') ? await measureStarts(all, options) : { start: [], targets: [] };
  return { calls: rows, start: starts.start, targets: [...targets, ...starts.targets] };
}
