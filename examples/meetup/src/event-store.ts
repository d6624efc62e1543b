import { Inject, Service, UserError } from 'tercet';
import { DATABASE, type Database } from './database.js';

export interface MeetupEvent {
  readonly id: string;
  readonly title: string;
  readonly starts_at: string;
  readonly venue: string;
  /** A speaker's handle. */
  readonly speaker: string | null;
}

export interface Seat {
  readonly seat: number;
  readonly name: string;
}

const FOUR_WEEKS_MS = 28 * 24 * 60 * 60 * 1000;

/** The events, and who comes to them. */
@Service()
export class EventStore {
  constructor(@Inject(DATABASE) private readonly db: Database) {}

  /** The soonest first. Once the last event has begun, the meetup recurs, so there is always one. */
  upcoming(): [MeetupEvent, ...MeetupEvent[]] {
    const [next, ...later] = this.db
      .prepare<[string], MeetupEvent>(
        'SELECT id, title, starts_at, venue, speaker FROM events WHERE starts_at > ? ORDER BY starts_at',
      )
      .all(new Date().toISOString());
    if (next) return [next, ...later];
    this.db
      .prepare("INSERT INTO events (title, starts_at, venue) VALUES ('Sample: open floor', ?, 'Sample Hall')")
      .run(`${new Date(Date.now() + FOUR_WEEKS_MS).toISOString().slice(0, 10)}T18:00:00.000Z`);
    return this.upcoming();
  }

  seats(eventId: string): Seat[] {
    return this.db
      .prepare<[string], Seat>('SELECT seat, name FROM rsvps WHERE event_id = ? ORDER BY seat')
      .all(eventId);
  }

  /** Gives a person a seat, or the one that they have. Case and spacing do not make another person. */
  register(eventId: string, givenName: string): Seat {
    if (!this.upcoming().some(({ id }) => id === eventId)) {
      throw new UserError(`No upcoming event has the id "${eventId}". list_events gives the ids.`);
    }
    const name = givenName.normalize().trim().replaceAll(/\s+/g, ' ');
    // The update changes nothing. It is there so that RETURNING also gives a seat that exists.
    return this.db
      .prepare<object, Seat>(
        `INSERT INTO rsvps (event_id, seat, name, person)
         VALUES (@eventId, (SELECT coalesce(max(seat), 0) + 1 FROM rsvps WHERE event_id = @eventId), @name, @person)
         ON CONFLICT (event_id, person) DO UPDATE SET name = name
         RETURNING seat, name`,
      )
      .get({ eventId, name, person: name.toLowerCase() })!;
  }
}
