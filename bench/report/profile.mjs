import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { OUT } from '../servers/index.mjs';
import { markdown } from './tables.mjs';

const SHOWN = 25;

/** Saves a CPU profile, and prints the functions with the most time of their own. */
export function printProfile(title, profile, requests) {
  const file = join(OUT, `${title.replaceAll(/\W+/g, '-')}.cpuprofile`);
  writeFileSync(file, JSON.stringify(profile));
  const frames = new Map(profile.nodes.map(({ id, callFrame }) => [id, callFrame]));
  const totals = new Map();
  for (const [index, id] of profile.samples.entries()) {
    const { functionName, url, lineNumber } = frames.get(id);
    const place = url && ` ${url.replace(/^.*\/(node_modules\/|(?=dist\/[\w-]+\.js))/, '')}:${lineNumber + 1}`;
    const name = (functionName || '(anonymous)') + place;
    totals.set(name, (totals.get(name) ?? 0) + profile.timeDeltas[index]);
  }
  // The inspector's own work in starting the profile.
  totals.delete('dispatch');
  const rows = [...totals]
    .sort(([, a], [, b]) => b - a)
    .slice(0, SHOWN)
    .map(([name, us]) => ({ function: name, selfUs: us / requests }));
  console.error(`\n${file}\n\n${markdown(rows)}\n`);
}
