import { randomBytes } from 'node:crypto';

export interface Role {
  readonly id: string;
  readonly scopes: string[];
  readonly token: string;
  /** The environment variable that holds the token, unless it was made at random. */
  readonly variable: string | undefined;
}

function role(id: string, scopes: string[], variable: string): Role {
  const token = process.env[variable];
  if (token) return { id, scopes, token, variable };
  return { id, scopes, token: randomBytes(24).toString('hex'), variable: undefined };
}

export const organizer = role('organizer', ['organizer'], 'ORGANIZER_TOKEN');
export const attendee = role('attendee', [], 'ATTENDEE_TOKEN');
