// `npm test [-- jest arguments]`: sets up, then runs Jest.
import { spawnSync } from 'node:child_process';
import { root, setUp } from './setup.mjs';

setUp();
const node = ['--experimental-vm-modules', '--no-warnings'];
const { status } = spawnSync(process.execPath, [...node, 'node_modules/jest/bin/jest.js', ...process.argv.slice(2)], {
  cwd: root,
  stdio: 'inherit',
});
process.exit(status ?? 1);
