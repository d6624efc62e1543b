// A server as a program of its own, for the tests of stdio, signals and a small heap.
import { setTimeout as delay } from 'node:timers/promises';
import { IsInt, IsString } from 'class-validator';
import { Context, Registry, Resource, Service, Tool, createServer, hasScope, raw, tool } from 'tercet';

class Name {
  @IsString() name!: string;
}
class Wait {
  @IsInt() ms!: number;
}

@Service()
class Journal {
  readonly lines: string[] = [];

  constructor(private readonly registry: Registry) {}

  onStart() {
    console.log('Starting');
    if (process.env.FAIL) throw new Error('no database');
    // It would keep the process up for ever.
    setInterval(() => {}, 1000);
  }

  async onStop() {
    await delay(5);
    console.log(`Stopped after ${this.lines.length} calls`);
  }

  @Tool('Writes, asks twice and writes again')
  async interview(ctx: Context) {
    this.lines.push('before');
    const answers = [await ctx.elicit('First?', Name), await ctx.elicit('Second?', Name)];
    this.lines.push(...answers.map((answer) => answer!.name));
    ctx.updated('journal://lines');
  }

  @Tool('Takes its time')
  async wait({ ms }: Wait, ctx: Context) {
    this.lines.push('wait');
    process.stdout.write('Waiting\n');
    await delay(ms, undefined, { signal: ctx.signal }).catch(() => console.log('Aborted'));
    return 'done';
  }

  @Tool('Takes any object', { input: { type: 'object', properties: { data: { type: 'object' } } } })
  take(input: object) {
    return input;
  }

  @Tool('Returns what is not JSON')
  unfit() {
    return raw({ content: [], _meta: { count: 1n } });
  }

  @Tool('Adds a tool', { allow: hasScope('admin') })
  async grow() {
    await this.registry.add(tool({ name: 'late', description: 'Added later', run() {} }));
  }

  @Resource('journal://lines')
  read() {
    return this.lines.join();
  }
}

await createServer({ name: 'program', version: '1.0.0', providers: [Journal] }).run();
