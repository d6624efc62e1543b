import { anyOf, bearerTokens, config, createServer, hasScope, isReadOnly } from 'tercet';
import { database } from './database.js';
import { Events } from './events.js';
import { attendee, organizer } from './roles.js';
import { Settings } from './settings.js';
import { Speakers } from './speakers.js';

export default createServer({
  name: 'meetup',
  version: '1.0.0',
  instructions: "A developer meetup. Start with list_events, which gives the events' ids and the speakers' handles.",
  providers: [config(Settings), database, Events, Speakers],
  authenticate: bearerTokens([organizer, attendee].map(({ id, scopes, token }) => ({ id, scopes, token }))),
  // One server, two blast radii. A new tool is the organizer's alone until it is marked `readOnly`.
  allow: anyOf(hasScope('organizer'), isReadOnly),
});
