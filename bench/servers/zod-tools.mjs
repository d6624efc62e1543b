import { z } from 'zod';
import { catalogue } from './catalogue.mjs';

/** The peers' tools. Each has a schema of its own, built once, with the checks of Tercet's input class. */
export const tools = catalogue().map(({ name, description }) => ({
  name,
  description,
  schema: z.strictObject({
    event_id: z.string().describe('The id of an event'),
    name: z.string().min(1),
    guests: z.int().min(0).default(0),
  }),
}));
