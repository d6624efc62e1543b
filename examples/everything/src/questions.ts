import { IsString } from 'class-validator';
import { Context, Describe, Service, Tool } from 'tercet';
import { Account, Choices, Color, Consent, Defaults, Name } from './forms.js';

class ForModel {
  @Describe('What to ask the model') @IsString() prompt!: string;
}

class ForPerson {
  @Describe('What to tell the person') @IsString() message!: string;
}

function outcome(answer: object | undefined): string {
  return answer ? `action=accept, content=${JSON.stringify(answer)}` : 'action=decline';
}

export async function askName(ctx: Context, key = 'user_name'): Promise<string> {
  return (await ctx.elicit('What is your name?', Name, { key }))?.name ?? 'stranger';
}

/** Questions to the client. Each handler runs once, from top to bottom, in both eras. */
@Service()
export class Questions {
  @Tool("Ask the client's model")
  async testSampling({ prompt }: ForModel, ctx: Context): Promise<string> {
    const { text } = await ctx.sample({
      messages: [{ role: 'user', content: { type: 'text', text: prompt } }],
      maxTokens: 100,
    });
    return `LLM response: ${text}`;
  }

  @Tool('Ask the person to fill in a form')
  async testElicitation({ message }: ForPerson, ctx: Context): Promise<string> {
    return `User response: ${outcome(await ctx.elicit(message, Account))}`;
  }

  @Tool('Ask with a form that has defaults', { name: 'test_elicitation_sep1034_defaults' })
  async askWithDefaults(ctx: Context): Promise<string> {
    return `Elicitation completed: ${outcome(await ctx.elicit('Check these details', Defaults))}`;
  }

  @Tool('Ask with a form that has each kind of choice', { name: 'test_elicitation_sep1330_enums' })
  async askWithChoices(ctx: Context): Promise<string> {
    return `Elicitation completed: ${outcome(await ctx.elicit('Make your choices', Choices))}`;
  }

  // The suite calls some behaviours by several names.
  @Tool("Ask the person's name", { name: 'test_input_required_result_elicitation' })
  @Tool("Ask the person's name, on a stream", { name: 'test_streaming_elicitation' })
  async greetPerson(ctx: Context): Promise<string> {
    return `Hello, ${await askName(ctx)}!`;
  }

  @Tool("Ask the client's model for a capital", { name: 'test_input_required_result_sampling' })
  @Tool('Fail with a client that cannot sample', { name: 'test_missing_capability' })
  async askCapital(ctx: Context): Promise<string> {
    return (await ctx.sample('What is the capital of France?', { key: 'capital_question' })).text;
  }

  @Tool("List the client's roots", { name: 'test_input_required_result_list_roots' })
  async listRoots(ctx: Context): Promise<string> {
    const roots = await ctx.roots({ key: 'client_roots' });
    return `Roots: ${roots.map(({ uri }) => uri).join(', ')}`;
  }

  @Tool('Resume from a sealed state', { name: 'test_input_required_result_request_state' })
  @Tool('Refuse a state that was altered', { name: 'test_input_required_result_tampered_state' })
  async resume(ctx: Context): Promise<string> {
    return `state-ok: ${outcome(await ctx.elicit('Please confirm', Consent, { key: 'confirm' }))}`;
  }

  @Tool('Ask three questions in one round', { name: 'test_input_required_result_multiple_inputs' })
  async askTogether(ctx: Context): Promise<string> {
    const [name, greeting, roots] = await Promise.all([
      askName(ctx),
      ctx.sample('Generate a greeting', { key: 'greeting' }),
      this.listRoots(ctx),
    ]);
    return `${greeting.text} ${name}. ${roots}`;
  }

  @Tool('Ask two questions, one after the other', { name: 'test_input_required_result_multi_round' })
  async askInTurn(ctx: Context): Promise<string> {
    const name = await askName(ctx, 'step1');
    const favorite = await ctx.elicit('What is your favorite color?', Color, { key: 'step2' });
    return `${name} likes ${favorite?.color ?? 'no color'}.`;
  }

  @Tool('Ask only what this client can answer', { name: 'test_input_required_result_capabilities' })
  async askWhatIsPossible(ctx: Context): Promise<string> {
    const { elicitation, sampling } = ctx.client.capabilities;
    if (elicitation) return this.greetPerson(ctx);
    return sampling ? this.askCapital(ctx) : 'This client takes no questions.';
  }
}
