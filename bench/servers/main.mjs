// Serves the default export of a compiled Tercet program.
import { pathToFileURL } from 'node:url';

await (await import(pathToFileURL(process.argv[2]).href)).default.run();
