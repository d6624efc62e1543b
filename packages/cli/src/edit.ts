export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** The code with these spans replaced. They are in order, and do not overlap. */
export function edited(code: string, edits: readonly Edit[]): string {
  const pieces = edits.map(({ start, text }, index) => code.slice(edits[index - 1]?.end, start) + text);
  return pieces.join('') + code.slice(edits.at(-1)?.end);
}
