import { Module } from '@nestjs/common';
import { NestFactory } from '@nestjs/core';
import { McpStrategy, StdioTransport, StreamableHttpTransport } from '@rekog/mcp-nest';
import { IDENTITY, seatResult } from './catalogue.mjs';
import { tools } from './zod-tools.mjs';

const { PORT } = process.env;
const transport = PORT
  ? new StreamableHttpTransport({ statefulMode: true, enableJsonResponse: true })
  : new StdioTransport();
const strategy = new McpStrategy({ ...IDENTITY, transports: [transport], logging: false });

// Tools that are registered like this skip Nest's pipeline, which decorated ones go through.
for (const { name, description, schema } of tools) {
  strategy.registerTool({ name, description, parameters: schema, handler: (input) => seatResult(name, input) });
}

class App {}
Module({})(App);

if (PORT) {
  const { FastifyAdapter } = await import('@nestjs/platform-fastify');
  const app = await NestFactory.create(App, new FastifyAdapter(), { logger: false });
  strategy.setHttpAdapter(app.getHttpAdapter());
  app.connectMicroservice({ strategy });
  await app.startAllMicroservices();
  await app.listen(Number(PORT), '127.0.0.1');
} else await (await NestFactory.createMicroservice(App, { strategy, logger: false })).listen();
