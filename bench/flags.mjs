import { parseArgs } from 'node:util';

/** Reads the command line. `refuse(message)` ends the program with that and the usage. */
export function readFlags(usage, types) {
  const refuse = (message) => {
    console.error(`${message}\n\n${usage}`);
    process.exit(2);
  };
  const options = Object.entries({ ...types, help: 'boolean' }).map(([name, type]) => [name, { type }]);
  try {
    const { values } = parseArgs({ options: Object.fromEntries(options) });
    if (!values.help) return { flags: values, refuse };
  } catch (error) {
    refuse(error.message);
  }
  console.log(usage);
  process.exit(0);
}
