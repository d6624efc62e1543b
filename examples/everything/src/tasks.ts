import { setTimeout as delay } from 'node:timers/promises';
import { IsNumber, IsString, Max, Min } from 'class-validator';
import { Context, Describe, Service, Tool, UserError } from 'tercet';
import { askName } from './questions.js';

class Computation {
  @Describe('How long it takes') @IsNumber() @Min(0) @Max(120) seconds: number = 1;
  @IsString() label: string = 'computation';
}

class Deletion {
  @IsString() filename: string = 'sample.txt';
}

/** Long work: a task for clients with the tasks extension, and an ordinary call for the others. */
@Service()
export class Tasks {
  @Tool('Take some seconds', { task: true, idempotent: true })
  async slowCompute({ seconds, label }: Computation, ctx: Context): Promise<string> {
    await delay(seconds * 1000, undefined, { signal: ctx.signal });
    return `Finished ${label} in ${seconds} s.`;
  }

  @Tool('Complete with an error for the model', { task: { required: true } })
  async failingJob(ctx: Context): Promise<never> {
    await delay(1000, undefined, { signal: ctx.signal });
    throw new UserError('This job fails on purpose.');
  }

  @Tool('Fail as a bug would', { task: true })
  protocolErrorJob(): never {
    throw new Error('This job crashes on purpose.');
  }

  @Tool('Ask before pretending to delete a file', { task: true })
  async confirmDelete({ filename }: Deletion, ctx: Context): Promise<string> {
    const answer = await ctx.elicit(`Delete ${filename}?`, {
      type: 'object',
      properties: { confirm: { type: 'boolean' } },
    });
    return answer?.confirm ? `Pretended to delete ${filename}.` : `Kept ${filename}.`;
  }

  @Tool('Wait for two answers at once', { task: true })
  async multiInput(ctx: Context): Promise<string> {
    const names = await Promise.all([askName(ctx, 'first'), askName(ctx, 'second')]);
    return `Hello, ${names.join(' and ')}!`;
  }

  @Tool('Ask for a name first, and only then become a task', {
    input: { type: 'object', properties: {} },
    task: { required: true, prepare: async (_input, ctx) => ({ name: await askName(ctx) }) },
  })
  testToolWithTask({ name }: { name: string }): string {
    return `Hello, ${name}!`;
  }
}
