import { type Content, Service, Tool, UserError, audio, embed, image, text } from 'tercet';
import { PIXEL, SILENCE } from './media.js';

/** Each kind of result that a tool can give. */
@Service()
export class Results {
  @Tool('Return text', { readOnly: true })
  testSimpleText(): string {
    return 'This is a simple text response for testing.';
  }

  @Tool('Return an image', { readOnly: true })
  testImageContent(): Content {
    return image(PIXEL, 'image/png');
  }

  @Tool('Return a sound', { readOnly: true })
  testAudioContent(): Content {
    return audio(SILENCE, 'audio/wav');
  }

  @Tool('Return an embedded resource', { readOnly: true })
  testEmbeddedResource(): Content {
    return embed('test://embedded-resource', 'This is an embedded resource content.');
  }

  @Tool('Return text, an image and a resource together', { readOnly: true })
  testMultipleContentTypes(): Content[] {
    return [
      text('Multiple content types test:'),
      image(PIXEL, 'image/png'),
      embed('test://mixed-content-resource', JSON.stringify({ test: 'data', value: 123 }), 'application/json'),
    ];
  }

  @Tool('Fail with a message for the model', { readOnly: true })
  testErrorHandling(): never {
    throw new UserError('This tool intentionally returns an error for testing');
  }
}
