import { type JsonSchema, type Published, describeRule } from 'tercet';
import { type Survey, nameOf } from '../survey.js';
import { type Access, accessOf } from './access.js';
import { Fingerprints, fingerprint } from './fingerprints.js';

export const FORMAT = 1;
export const SECTIONS = ['tools', 'resources', 'prompts'] as const;

/** What a contract says of one capability. */
export interface Terms {
  readonly title?: string;
  readonly description?: string;
  readonly mimeType?: string;
  readonly annotations?: Readonly<Record<string, unknown>>;
  readonly confirm?: true;
  readonly task?: 'optional' | 'required';
  /** The rules as people read them. */
  readonly rules: readonly string[];
  /** The rules as `--check` compares them. */
  readonly access: Access;
  readonly input?: JsonSchema;
  readonly output?: JsonSchema;
  /** The fingerprint of a prompt's wording. */
  readonly wording?: string;
}

/** The content of a contract file. It has no version, date or path, so it changes only when the surface does. */
export interface Surface extends Record<(typeof SECTIONS)[number], Readonly<Record<string, Terms>>> {
  readonly contract: number;
  readonly name: string;
  readonly instructions?: string;
  readonly authenticates: boolean;
}

/** The same JSON, in an order that does not depend on how the source is arranged. */
function canonical<T>(json: T): T {
  const text = JSON.stringify(json, (key, value: unknown) => {
    if (Array.isArray(value)) return key === 'required' ? (value as string[]).toSorted() : value;
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
  });
  return text && JSON.parse(text);
}

function termsOf({ capability, listing, input, output }: Published, fingerprints: Fingerprints): Terms {
  const { kind, title, description, confirm, task, allow, run, wording } = capability;
  const isRequired = typeof task === 'object' && task.required;
  return {
    title,
    description,
    mimeType: listing.mimeType as string | undefined,
    annotations: canonical(listing.annotations as Terms['annotations']),
    confirm: confirm ? true : undefined,
    task: task ? (isRequired ? 'required' : 'optional') : undefined,
    rules: allow.map(describeRule),
    access: accessOf(capability, (rule) => fingerprints.of(rule)),
    input: canonical(input),
    output: canonical(output),
    wording: kind !== 'prompt' ? undefined : wording === undefined ? fingerprints.of(run) : fingerprint(wording),
  };
}

export function surfaceOf({ options, published, code }: Survey): Surface {
  const fingerprints = new Fingerprints(code);
  const section = (kind: string): Record<string, Terms> =>
    Object.fromEntries(
      published
        .filter((item) => item.capability.kind === kind)
        .map((item) => [nameOf(item), termsOf(item, fingerprints)]),
    );
  return {
    contract: FORMAT,
    name: options.name,
    instructions: options.instructions,
    authenticates: options.authenticate !== undefined,
    tools: section('tool'),
    resources: section('resource'),
    prompts: section('prompt'),
  };
}
