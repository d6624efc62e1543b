import { type Capability, Provider, Service, Tool, prompt, tool } from 'tercet';

/** Lists that change while clients are connected. */
@Service()
export class Changes extends Provider {
  readonly #revisions = { tool: 1, prompt: 1 };

  override capabilities(): Capability[] {
    const run = (): string => 'Only the description changes.';
    return [
      tool({ name: 'revised_tool', description: `Revision ${this.#revisions.tool}`, readOnly: true, run }),
      prompt({ name: 'revised_prompt', description: `Revision ${this.#revisions.prompt}`, run }),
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
    const revision = ++this.#revisions[kind];
    await this.changed();
    return `revised_${kind} is at revision ${revision}.`;
  }
}
