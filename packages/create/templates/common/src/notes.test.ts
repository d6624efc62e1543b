import { afterEach, beforeEach, expect, test } from '@jest/globals';
import { type TestClient, testClient } from 'tercet/testing';
import { NoteStore } from './note-store.js';
import server from './server.js';

let client: TestClient;

// A real MCP client, with no network. The override gives each test a store of its own.
beforeEach(async () => {
  client = await testClient(server, { overrides: [{ provide: NoteStore, useValue: new NoteStore() }] });
});

afterEach(() => client.close());

test('a saved note is in the resource and in the prompt', async () => {
  const saved = await client.callTool({ name: 'add_note', arguments: { text: 'Buy milk' } });
  expect(saved.structuredContent).toEqual({ id: 1, text: 'Buy milk' });

  const { contents } = await client.readResource({ uri: 'notes://all' });
  expect(contents).toMatchObject([{ text: expect.stringContaining('Buy milk') }]);

  const { messages } = await client.getPrompt({ name: 'summarize_notes' });
  expect(messages).toMatchObject([{ content: { text: expect.stringContaining('- Buy milk') } }]);
});

test('an empty note is refused', async () => {
  const result = await client.callTool({ name: 'add_note', arguments: { text: '' } });
  expect(result.isError).toBe(true);
});
