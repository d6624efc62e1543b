import { createServer } from 'tercet';
import { SqlProvider } from 'tercet/sql';
import { testClient } from 'tercet/testing';

const [url, sql] = process.argv.slice(2);
const providers = [new SqlProvider({ url, timeoutMs: 600_000 })];
const client = await testClient(createServer({ name: 'sample', version: '1.0.0', providers }));
console.log('started');
console.log(JSON.stringify((await client.callTool({ name: 'run_query', arguments: { sql } })).structuredContent));
await client.close();
await client.server.close();
