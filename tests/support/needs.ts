import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { describe } from '@jest/globals';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** A path inside the packages of tests/tools, if `.ci/run` has installed them. */
export function testTool(path: string): string | undefined {
  const file = join(ROOT, 'tests/tools/node_modules', path);
  return existsSync(file) ? file : undefined;
}

/** The Node 22 that those tools need. */
export const NODE_22 = testTool('node/bin/node');

export function onPath(program: string): string | undefined {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
}

/** `describe`, or a skip that says what is missing. Each key names something that the tests need. */
export function describeWith(needs: Record<string, unknown>): (title: string, tests: () => void) => void {
  const missing = Object.keys(needs).filter((name) => !needs[name]);
  return (title, tests) => {
    if (missing.length === 0) return describe(title, tests);
    process.stderr.write(`Skipping "${title}": it needs ${missing.join(' and ')}. See docs/contributing.md.\n`);
    describe.skip(title, tests);
  };
}
