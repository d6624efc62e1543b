import { bearerTokens, createServer } from 'tercet';
import { Notes } from './notes.js';

export default createServer({
  name: '{{name}}',
  version: '0.1.0',
  providers: [Notes],
  // The server does not start without MCP_TOKEN.
  authenticate: bearerTokens([{ token: process.env.MCP_TOKEN, id: 'owner' }]),
  http: { hosts: process.env.ALLOWED_HOSTS?.split(/[\s,]+/).filter(Boolean) },
});
