import { FastMCP } from 'fastmcp';
import { IDENTITY, seat } from './catalogue.mjs';
import { tools } from './zod-tools.mjs';

const { PORT } = process.env;
// Its default logger writes to stdout.
const logger = { debug() {}, info() {}, log() {}, warn() {}, error: console.error };
const server = new FastMCP({ ...IDENTITY, logger, ping: { enabled: false }, roots: { enabled: false } });

server.addTools(
  tools.map(({ name, description, schema }) => ({
    name,
    description,
    parameters: schema,
    execute: async (input) => seat(name, input),
  })),
);

await server.start(
  PORT
    ? { transportType: 'httpStream', httpStream: { port: Number(PORT), host: '127.0.0.1', enableJsonResponse: true } }
    : { transportType: 'stdio' },
);
