import { type Capability, Provider, Service, Tool, prompt, tool } from 'tercet';
import { Revisions } from './revisions.js';

/** Lists that change while clients are connected. */
@Service()
export class Changes extends Provider {
  constructor(private readonly revisions: Revisions) {
    super();
  }

  override async capabilities(): Promise<Capability[]> {
    const run = (): string => 'Only the description changes.';
    return [
      tool({
        name: 'revised_tool',
        description: `Revision ${await this.revisions.current('tool')}`,
        readOnly: true,
        run,
      }),
      prompt({ name: 'revised_prompt', description: `Revision ${await this.revisions.current('prompt')}`, run }),
    ];
  }

  @Tool('Change the list of tools')
  testTriggerToolChange(): Promise<string> {
    return this.#revise('tool');
  }

  @Tool('Change the list of prompts')
  testTriggerPromptChange(): Promise<string> {
    return this.#revise('prompt');
  }

  async #revise(kind: 'tool' | 'prompt'): Promise<string> {
    await this.revisions.advance(kind);
    await this.changed();
    return `revised_${kind} has a new description.`;
  }
}
