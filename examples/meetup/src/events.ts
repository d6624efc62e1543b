import { IsString, Matches, MaxLength } from 'class-validator';
import { Context, Describe, Prompt, Resource, Service, Tool } from 'tercet';
import { EventStore, type MeetupEvent, type Seat } from './event-store.js';

const NEXT_EVENT = 'meetup://events/next';

class Rsvp {
  @Describe('An id from list_events') @IsString() event_id!: string;

  @Describe('Who is coming')
  @Matches(/\S/, { message: 'name must not be blank' })
  @MaxLength(100)
  name!: string;
}

/** One domain, offered three ways: to the model, to the host application and to the person. */
@Service()
export class Events {
  constructor(private readonly store: EventStore) {}

  @Tool("List the upcoming events, soonest first, each with its id and its speaker's handle", { readOnly: true })
  listEvents(): { events: MeetupEvent[] } {
    return { events: this.store.upcoming() };
  }

  @Tool('Register a person for an event. Someone who has a seat keeps it.', { idempotent: true, destructive: false })
  rsvp({ event_id, name }: Rsvp, ctx: Context): Seat & { event_id: string } {
    const seat = this.store.register(event_id, name);
    ctx.updated(NEXT_EVENT);
    return { event_id, ...seat };
  }

  @Resource(NEXT_EVENT, { description: 'The next event and its RSVPs', mimeType: 'application/json' })
  nextEvent(): MeetupEvent & { rsvps: Seat[] } {
    const [event] = this.store.upcoming();
    return { ...event, rsvps: this.store.seats(event.id) };
  }

  @Prompt('Draft a reminder for people who have not replied to the next event')
  draftRsvpReminder(): string {
    const { title, starts_at, venue, rsvps } = this.nextEvent();
    return [
      'Write a short, friendly reminder for members who have not replied yet. End by asking them to RSVP.',
      `Event: ${title}`,
      `When: ${starts_at}`,
      `Where: ${venue}`,
      `RSVPs so far: ${rsvps.length}`,
    ].join('\n');
  }
}
