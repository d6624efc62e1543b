import { IsOptional, IsString } from 'class-validator';
import { type Content, Context, Describe, Prompt, Service, embed, image } from 'tercet';
import { PIXEL } from './media.js';

class TwoArguments {
  @Describe('First test argument') @IsString() arg1!: string;
  @Describe('Second test argument') @IsString() arg2!: string;
}

class Embedding {
  @Describe('The URI of the resource to embed') @IsString() resourceUri!: string;
}

class Place {
  @Describe('The name of a city') @IsString() city!: string;
  @Describe('The name of its state') @IsOptional() @IsString() state?: string;
}

class Background {
  @IsString() context!: string;
}

/** Prompts with arguments, completion, media and a question. */
@Service()
export class Prompts {
  @Prompt('A prompt with no arguments')
  testSimplePrompt(): string {
    return 'This is a simple prompt for testing.';
  }

  @Prompt('A prompt with two arguments', { complete: { arg1: ['paris', 'park', 'party'] } })
  testPromptWithArguments({ arg1, arg2 }: TwoArguments): string {
    return `Prompt with arguments: arg1='${arg1}', arg2='${arg2}'`;
  }

  @Prompt('A prompt with a required and an optional argument', { name: 'args-prompt' })
  weather({ city, state }: Place): string {
    return `What's the weather in ${state ? `${city}, ${state}` : city}?`;
  }

  @Prompt('A prompt that embeds a resource')
  testPromptWithEmbeddedResource({ resourceUri }: Embedding): (Content | string)[] {
    return [
      embed(resourceUri, 'Embedded resource content for testing.'),
      'Please process the embedded resource above.',
    ];
  }

  @Prompt('A prompt with an image')
  testPromptWithImage(): (Content | string)[] {
    return [image(PIXEL, 'image/png'), 'Please analyze the image above.'];
  }

  @Prompt('A prompt that asks the person first')
  async testInputRequiredResultPrompt(ctx: Context): Promise<string> {
    const answer = await ctx.elicit('What context should the prompt use?', Background, { key: 'user_context' });
    return `Answer in this context: ${answer?.context ?? 'none'}`;
  }
}
