// `npm run bench`: see docs/performance.md.
import { parseArgs } from 'node:util';
import { install, setUp } from '../scripts/setup.mjs';
import { markdown } from './report/tables.mjs';

const SECTIONS = ['http', 'scale', 'stdio', 'wide'];
const USAGE = `npm run bench -- [options]
  --only a,b     sections: ${SECTIONS.join(', ')}
  --servers a,b  floor, tercet, sdk1, sdk2, nest, fastmcp
  --match TEXT   only the measurements whose title matches this regular expression
  --quick        one short round: it checks the answers, and its figures mean little
  --profile      also profile Tercet, and print where its time goes
  --json         print JSON
  --write        put the results into docs/performance.md`;

function refuse(message) {
  console.error(`${message}\n\n${USAGE}`);
  process.exit(2);
}

function readFlags() {
  const text = { type: 'string' };
  const flag = { type: 'boolean' };
  const options = { only: text, servers: text, match: text, quick: flag, profile: flag, json: flag, write: flag };
  try {
    const { values } = parseArgs({ options: { ...options, help: flag } });
    return { ...values, pattern: new RegExp(values.match ?? '', 'i') };
  } catch (error) {
    return refuse(error.message);
  }
}

function choose(list, known) {
  const chosen = list?.split(',') ?? known;
  for (const name of chosen) if (!known.includes(name)) refuse(`"${name}" is not one of ${known.join(', ')}.`);
  return chosen;
}

const flags = readFlags();
if (flags.help) {
  console.log(USAGE);
  process.exit(0);
}
if (flags.write && (flags.quick || flags.servers || flags.match)) {
  refuse('--write takes whole sections at full length, so it does not go with --quick, --servers or --match.');
}
const sections = choose(flags.only, SECTIONS);

setUp();
install(import.meta.dirname, '--ignore-scripts');
// These import what has only now been installed.
const { SERVERS } = await import('./servers/index.mjs');
const { PACES } = await import('./load/measure.mjs');
const { describeMachine } = await import('./report/machine.mjs');

const ids = choose(
  flags.servers,
  SERVERS.map(({ id }) => id),
);
const options = {
  servers: SERVERS.filter(({ id }) => ids.includes(id)),
  wants: (title) => flags.pattern.test(title),
  pace: flags.quick ? PACES.quick : PACES.full,
  profile: flags.profile,
};

const results = { machine: describeMachine() };
for (const section of sections) {
  results[section] = await (await import(`./sections/${section}.mjs`)).default(options);
  const tables = Object.values(results[section]).filter((rows) => rows.length > 0);
  if (!flags.json && tables.length > 0) console.log(`\n## ${section}\n\n${tables.map(markdown).join('\n\n')}\n`);
}
console.log(flags.json ? JSON.stringify(results, null, 2) : markdown(results.machine.setting));
if (flags.write) await (await import('./report/page.mjs')).writePage(results);
