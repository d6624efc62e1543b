import { isDeepStrictEqual } from 'node:util';
import { describeAccess, newWays } from './access.js';
import { schemaChanges } from './schema-changes.js';
import { SECTIONS, type Surface, type Terms } from './surface.js';

export interface Change {
  readonly level: 'breaking' | 'widened' | 'compatible';
  /** Such as "tool rsvp". */
  readonly subject: string;
  readonly message: string;
}

type Note = (level: Change['level'], message: string) => void;

function compareAccess(before: Terms, after: Terms, note: Note): void {
  const was = describeAccess(before.access);
  const opened = newWays(before.access, after.access);
  if (opened.length > 0) note('widened', `now open to ${describeAccess(opened)}; it was open to ${was}`);
  else if (newWays(after.access, before.access).length > 0) {
    note('compatible', `access is narrowed to ${describeAccess(after.access)}; it was open to ${was}`);
  }
  if (before.confirm && !after.confirm) note('widened', 'it no longer asks the person to confirm');
  if (!before.confirm && after.confirm) note('compatible', 'it now asks the person to confirm');
}

function compareTerms(before: Terms, after: Terms, note: Note): void {
  compareAccess(before, after, note);
  if (before.output && !after.output) note('breaking', 'its output schema is removed');
  if (!before.output && after.output) note('compatible', 'it now has an output schema');
  const schemas = [
    ...schemaChanges('input', before.input ?? {}, after.input ?? {}),
    ...(before.output && after.output ? schemaChanges('output', before.output, after.output) : []),
  ];
  for (const { breaking, message } of schemas) note(breaking ? 'breaking' : 'compatible', message);

  const changed = (what: string, old: unknown, now: unknown, breaking: unknown): void => {
    if (isDeepStrictEqual(old, now)) return;
    const [from, to] = [old, now].map((value) => JSON.stringify(value) ?? 'unset');
    note(breaking ? 'breaking' : 'compatible', `${what} went from ${from} to ${to}`);
  };
  changed('mimeType', before.mimeType, after.mimeType, before.mimeType);
  changed('task', before.task, after.task, after.task === 'required');
  for (const hint of Object.keys({ ...before.annotations, ...after.annotations })) {
    const old = before.annotations?.[hint];
    // Clients run a read-only tool without asking.
    changed(hint, old, after.annotations?.[hint], hint === 'readOnlyHint' && old);
  }
  for (const text of ['title', 'description', 'wording'] as const) {
    if (before[text] !== after[text]) note('compatible', `its ${text} changed`);
  }
}

export function changesBetween(before: Surface, after: Surface): Change[] {
  const changes: Change[] = [];
  const about =
    (subject: string): Note =>
    (level, message) =>
      void changes.push({ level, subject, message });
  const server = about('server');
  if (before.authenticates && !after.authenticates) server('widened', 'it no longer authenticates its callers');
  if (!before.authenticates && after.authenticates) server('compatible', 'it now authenticates its callers');
  for (const text of ['name', 'instructions'] as const) {
    if (before[text] !== after[text]) server('compatible', `its ${text} changed`);
  }
  for (const section of SECTIONS) {
    const old = new Map(Object.entries(before[section]));
    const now = new Map(Object.entries(after[section]));
    for (const name of new Set([...old.keys(), ...now.keys()])) {
      const note = about(`${section.slice(0, -1)} ${name}`);
      if (!now.has(name)) note('breaking', 'removed');
      else if (!old.has(name)) note('compatible', `added, open to ${describeAccess(now.get(name)!.access)}`);
      else compareTerms(old.get(name)!, now.get(name)!, note);
    }
  }
  return changes;
}
