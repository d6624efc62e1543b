import { createServer } from 'tercet';
import { redis } from 'tercet/redis';
import { Changes } from './changes.js';
import { Inputs } from './inputs.js';
import { Notifications } from './notifications.js';
import { Prompts } from './prompts.js';
import { Questions } from './questions.js';
import { Resources } from './resources.js';
import { Results } from './results.js';
import { Tasks } from './tasks.js';

export default createServer({
  name: 'everything',
  version: '1.0.0',
  instructions: 'Shows each feature of the protocol. These are the fixtures of the official conformance suite.',
  providers: [Results, Inputs, Notifications, Questions, Tasks, Changes, Resources, Prompts],
  backend: process.env.REDIS_URL ? redis(process.env.REDIS_URL) : undefined,
});
