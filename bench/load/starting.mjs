import { interleave, median } from './measure.mjs';
import { StdioClient } from './stdio-client.mjs';
import { Subject } from './subject.mjs';

/**
 * The median milliseconds of each entrant, `{ program, env, era, first }`, from its spawn until `first(client)` has its
 * answer over stdio.
 */
export async function startTimes(entrants, starts) {
  const start = async ({ program, env, era, first }) => {
    const spawned = performance.now();
    const subject = new Subject(process.execPath, program, { env });
    await first(await new StdioClient(subject.child, era).open());
    const ms = performance.now() - spawned;
    await subject.stop();
    return ms;
  };
  return (await interleave(entrants, starts, start)).map(median);
}
