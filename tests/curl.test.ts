import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from '@jest/globals';
import { startExample } from './support/examples.js';
import { ROOT, describeWith, onPath } from './support/needs.js';
import { afterTest } from './support/serving.js';

/** The page shows only the first items of a list. */
function shortened(answer, shown) {
  if (Array.isArray(answer) && Array.isArray(shown)) return shown.map((item, index) => shortened(answer[index], item));
  if (typeof answer !== 'object' || typeof shown !== 'object') return answer;
  return Object.fromEntries(Object.keys(shown).map((key) => [key, shortened(answer[key], shown[key])]));
}

describeWith({ curl: onPath('curl') })('docs/curl.md', () => {
  test('each command, pasted into one shell, gives the answer that is shown', async () => {
    const page = readFileSync(join(ROOT, 'docs/curl.md'), 'utf8');
    const steps = [...page.matchAll(/```sh\n([^`]+)```(?:\s+```json\n([^`]+)```)?/g)];
    const tracker = await startExample('tracker', { REPO_DIR: '' });
    afterTest(tracker.stop);
    const script = steps.map(([, commands]) => commands.replace('http://127.0.0.1:3000/mcp', tracker.url));
    const outputs = execFileSync('sh', ['-ec', script.join("printf '\\0'\n")], { encoding: 'utf8' }).split('\0');

    expect(steps.filter(([, , shown]) => shown)).toHaveLength(page.split('```json').length - 1);
    for (const [index, [, commands, shown]] of steps.entries()) {
      const expected = shown ? JSON.parse(shown) : '';
      const answer = shown ? shortened(JSON.parse(outputs[index]), expected) : outputs[index];
      expect({ commands, answer }).toEqual({ commands, answer: expected });
    }
  }, 120_000);
});
