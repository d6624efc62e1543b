import { createServer } from 'tercet';
import { Notes } from './notes.js';

export default createServer({
  name: '{{name}}',
  version: '0.1.0',
  providers: [Notes],
});
