import { compare, httpClients } from '../load/measure.mjs';
import { serveHttp } from '../load/subject.mjs';
import { calls, checkValidation, lists } from '../load/workloads.mjs';
import { atLeast } from '../report/tables.mjs';
import { ERAS, FLOOR, TERCET } from '../servers/index.mjs';

const WORKLOADS = [
  { name: 'tools/call, 20 tools', size: 20, make: calls, goals: { 2026: 3, 2025: 2 } },
  { name: 'tools/list, 20 tools', size: 20, make: lists, goals: { 2026: 5, 2025: 2 } },
  { name: 'tools/list, 1,000 tools', size: 1000, make: lists, goals: { 2026: 20, 2025: 20 } },
];

/** The same server in every framework, on Streamable HTTP. */
export default async function http(options) {
  const rows = [];
  const targets = [];
  for (const { name, size, make, goals } of WORKLOADS) {
    for (const era of ERAS) {
      const title = `${name}, ${era}`;
      if (!options.wants(title)) continue;
      const servers = options.servers.filter(({ eras }) => eras.includes(era));
      const entrants = [];
      for (const server of servers) {
        const subject = await serveHttp(await server.program(), { SIZE: size, ERA: era });
        const clients = await httpClients(subject, era);
        if (server !== FLOOR) await checkValidation(clients[0]);
        for (const client of clients) client.close();
        entrants.push({ subject, clients, workload: make(size), isTercet: server === TERCET });
      }
      const results = await compare(title, entrants, options);
      await Promise.all(entrants.map(({ subject }) => subject.stop()));

      const peers = results.filter((_, index) => servers[index].isPeer).map(({ cpuUs }) => cpuUs);
      for (const [index, result] of results.entries()) {
        const speedup = peers.length > 0 ? Math.min(...peers) / result.cpuUs : undefined;
        rows.push({ request: name, era, server: servers[index].label, ...result, speedup });
        if (speedup && servers[index] === TERCET) {
          targets.push(atLeast(`${title}: the fastest peer's CPU over Tercet's`, speedup, goals[era]));
        }
      }
    }
  }
  return { requests: rows, targets };
}
