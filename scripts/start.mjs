// `npm start [-- NAME [--stdio]]`: sets up, builds an example and serves it on PORT.
import { existsSync, readdirSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { root, setUp } from './setup.mjs';

const name = process.argv[2] && !process.argv[2].startsWith('-') ? process.argv[2] : 'meetup';
const examples = readdirSync(join(root, 'examples'));
if (!examples.includes(name)) {
  console.error(`There is no example "${name}". The examples are ${examples.join(', ')}.`);
  process.exit(2);
}
setUp();
const { bundle } = await import('./bundle.mjs');
// An example with more to do than serve has a main.ts.
const main = join(root, 'examples', name, 'src/main.ts');
const built = join(root, 'examples', name, 'dist/main.mjs');
// Another start of this example may be loading the file.
const draft = `${built}.${process.pid}`;
await bundle(existsSync(main) ? main : join(main, '../server.ts'), draft);
renameSync(draft, built);
process.env.PORT ||= '3000';
process.setSourceMapsEnabled(true);
await (await import(pathToFileURL(built).href)).default?.run();
