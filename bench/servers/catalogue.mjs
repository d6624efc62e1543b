// What every server under test publishes, and what it must answer.

export const IDENTITY = { name: 'bench', version: '1.0.0' };

/** How many capabilities the harness asked this process for. */
export const SIZE = Number(process.env.SIZE ?? 20);

/** A mixed catalogue takes these in turn. Any other holds tools alone. */
export const KINDS = ['tool', 'template', 'prompt'];

export function catalogue(size = SIZE) {
  return Array.from({ length: size }, (_, index) => ({
    index,
    name: `rsvp_${index}`,
    description: `Register a person and their guests for an event of series ${index}`,
  }));
}

export function seat(capability, { event_id, name, guests }) {
  return `${capability}: ${name} and ${guests} guests have seats at ${event_id}`;
}

export function seatResult(capability, input) {
  return { content: [{ type: 'text', text: seat(capability, input) }] };
}

export const MEGABYTE = 'A "line" of text\n'.repeat(58_824).slice(0, 1_000_000);
