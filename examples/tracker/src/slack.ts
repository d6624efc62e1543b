import { Matches, MaxLength } from 'class-validator';
import { Context, Describe, Service, Tool, UserError } from 'tercet';
import { Settings } from './settings.js';

const TIMEOUT_MS = 10_000;

class SlackMessage {
  // Slack cuts a message at 40,000 characters, which this stays below however much of it is escaped.
  @Describe('Plain text: markup and mentions are shown as typed')
  @Matches(/\S/, { message: 'text must not be blank' })
  @MaxLength(4000)
  text!: string;
}

/** Slack's three control characters. Unescaped, `<!channel>` would notify everyone. */
function escaped(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}

/** Posts to the one channel that an incoming webhook belongs to. */
@Service()
export class Slack {
  constructor(private readonly settings: Settings) {}

  @Tool("Post a message to the team's Slack channel, once the person has confirmed it", {
    destructive: false,
    openWorld: true,
    confirm(this: Slack, { text }: SlackMessage) {
      if (!this.settings.slackWebhookUrl)
        throw new UserError('Slack is not set up: the server needs SLACK_WEBHOOK_URL.');
      return `Post this to Slack?\n\n${text}`;
    },
  })
  async sendMessage({ text }: SlackMessage, ctx: Context): Promise<string> {
    // The webhook's URL is a secret, so no message quotes it.
    const response = await fetch(this.settings.slackWebhookUrl!, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ text: escaped(text), mrkdwn: false }),
      // A redirect would be followed as a GET, which succeeds and posts nothing.
      redirect: 'manual',
      signal: AbortSignal.any([ctx.signal, AbortSignal.timeout(TIMEOUT_MS)]),
    }).catch((cause: unknown) => {
      throw new UserError('Slack did not answer. Look in the channel before you send the message again.', { cause });
    });
    // Slack's body is one word, such as `ok` or `channel_is_archived`.
    const word = /^\w*$/.exec(await response.text())?.[0];
    if (response.ok) return 'Posted.';
    if (response.status === 429) {
      throw new UserError(`Slack's rate limit is reached. Wait ${response.headers.get('retry-after') ?? 1} s.`);
    }
    throw new UserError(`Slack refused the message: ${word || `status ${response.status}`}.`);
  }
}
