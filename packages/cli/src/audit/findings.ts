import type { Kind, Published } from 'tercet';
import { nameOf } from '../survey.js';
import { rejectionsOf } from './schema-rejections.js';

export interface Finding {
  readonly level: 'error' | 'warning';
  readonly code: string;
  readonly kind: Kind;
  readonly name: string;
  readonly message: string;
}

interface Check extends Pick<Finding, 'level' | 'code'> {
  /** Only its author can follow the advice, so a proxied or generated capability is spared it. */
  readonly forAuthor?: boolean;
  /** A message for each fault. */
  find(item: Published): string | readonly string[] | false | undefined;
}

const CHECKS: readonly Check[] = [
  {
    level: 'error',
    code: 'rejected-schema',
    find: ({ capability, input }) => capability.kind === 'tool' && input && rejectionsOf(input),
  },
  {
    level: 'warning',
    code: 'unguarded-write',
    find: ({ capability: { kind, readOnly, allow } }) =>
      kind === 'tool' &&
      !readOnly &&
      allow.length === 0 &&
      'It may change things and has no rule, so every caller can use it. Add `allow`, or `readOnly: true` if it changes nothing.',
  },
  {
    level: 'warning',
    code: 'should-be-resource',
    forAuthor: true,
    find: ({ capability: { kind, readOnly }, input = {} }) =>
      kind === 'tool' &&
      readOnly &&
      Object.keys(input.properties ?? {}).length === 0 &&
      !input.additionalProperties &&
      'It is read-only and takes no input. As a resource, the host could read and cache it with no step by the model.',
  },
  {
    level: 'warning',
    code: 'missing-description',
    forAuthor: true,
    find: ({ capability }) =>
      !capability.description?.trim() && 'It has no description, so its name alone must say when to use it. Add one.',
  },
];

export function findingsOn(item: Published): Finding[] {
  const subject = { kind: item.capability.kind, name: nameOf(item) };
  return CHECKS.filter((check) => !(check.forAuthor && item.capability.foreign)).flatMap((check) =>
    [check.find(item) || []].flat().map((message) => ({ level: check.level, code: check.code, ...subject, message })),
  );
}
