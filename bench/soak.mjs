// `npm run soak`: see docs/performance.md.
import { setUp } from '../scripts/setup.mjs';
import { readFlags } from './flags.mjs';
import { figure, markdown } from './report/tables.mjs';

const FULL = { requests: 1_000_000, abandoned: 10_000, streams: 5000 };
const MAX_GROWTH = 0.1;
const MAX_MINUTES = 30;
const USAGE = `npm run soak -- [options]
  --requests N  fewer than a million, with sessions and streams in proportion
  --json        print JSON
  --write       put the results into the docs`;

const { flags, refuse } = readFlags(USAGE, { requests: 'string', json: 'boolean', write: 'boolean' });
const requests = Number(flags.requests ?? FULL.requests);
if (!Number.isInteger(requests) || requests < 1000 || requests > FULL.requests) {
  refuse(`--requests takes a whole number from 1000 to ${FULL.requests}.`);
}
if (flags.write && requests < FULL.requests) refuse('--write takes a full run, so it does not go with --requests.');
const scaled = (count) => Math.ceil((count * requests) / FULL.requests);
const size = { requests, abandoned: scaled(FULL.abandoned), streams: scaled(FULL.streams) };

setUp();
// These import what has only now been installed.
const { compiled } = await import('./servers/index.mjs');
const { endure } = await import('./soak/endurance.mjs');
const { sizing } = await import('./soak/sizing.mjs');

setTimeout(() => {
  throw new Error(`The soak is not done after ${MAX_MINUTES} minutes.`);
}, MAX_MINUTES * 60_000).unref();

const program = await compiled('everyday');
const { answered, changeMs, warmMb, endMb } = await endure(program, size);
const growth = endMb / warmMb - 1;
const checks = Object.entries({
  'Mixed requests, each with the right answer': figure(answered),
  'Sessions abandoned, and streams dropped': `${figure(size.abandoned)} of each`,
  'Open streams that all got a change': `${figure(size.streams)}, within ${figure(changeMs)} ms`,
  'Heap when warm': `${warmMb.toFixed(1)} MB`,
  'Heap at the end': `${endMb.toFixed(1)} MB (${figure(growth * 100)}% more; the limit is ${MAX_GROWTH * 100}%)`,
}).map(([check, result]) => ({ check, result }));
console.error('Measuring sessions and streams');
const soak = { checks, sizing: await sizing(program, Math.max(size.streams, 500)) };

console.log(flags.json ? JSON.stringify(soak, null, 2) : Object.values(soak).map(markdown).join('\n\n'));
if (flags.write) await (await import('./report/page.mjs')).writePage({ soak });
if (growth > MAX_GROWTH) {
  console.error('The heap did not come back to its warm size.');
  process.exitCode = 1;
}
