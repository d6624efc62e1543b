import * as fs from 'node:fs';
import { expect, jest, test } from '@jest/globals';
import { connect, serve } from '../../../tests/support/serving.js';
import { folderWith } from './folder.fixture.js';

jest.unstable_mockModule('node:fs', () => ({
  ...fs,
  watch() {
    throw Object.assign(new Error('System limit for number of file watchers reached'), { code: 'ENOSPC' });
  },
}));
const { FileProvider } = await import('tercet/files');

test('with no watches left, it warns once and polls', async () => {
  const { root, put } = folderWith({ 'a/one.txt': '1', 'b/two.txt': '2' });
  const logged = [];
  const log = { level: 'warn', write: ({ message }) => logged.push(message) } as const;
  const client = await connect(serve([new FileProvider({ root })], { log }));
  await client.subscribe('file:///a/one.txt');
  await client.listResources();
  put('a/one.txt', 'edited');
  put('b/three.txt', '3');
  await client.nextNotification('resources/updated', { timeoutMs: 20_000 });
  await client.nextNotification('resources/list_changed', { timeoutMs: 20_000 });
  expect(logged).toEqual([expect.stringContaining('max_user_watches')]);
});
