import { setTimeout as delay } from 'node:timers/promises';
import { Context, Service, Tool } from 'tercet';

const STEP_MS = 50;

/** What a tool can tell the client while it runs. */
@Service()
export class Notifications {
  @Tool('Send three log messages', { readOnly: true })
  async testToolWithLogging(ctx: Context): Promise<string> {
    for (const message of ['Tool execution started', 'Tool processing data', 'Tool execution completed']) {
      ctx.client.log('info', message);
      await delay(STEP_MS);
    }
    return 'Sent three log messages.';
  }

  @Tool('Log one message, which only a client that asked for logs gets', { readOnly: true })
  testLoggingTool(ctx: Context): string {
    ctx.client.log('info', 'The tool ran');
    return 'Logged one message.';
  }

  @Tool('Report progress three times', { readOnly: true })
  async testToolWithProgress(ctx: Context): Promise<string> {
    for (const done of [0, 50, 100]) {
      ctx.progress(done, 100);
      await delay(STEP_MS);
    }
    return 'Reported progress three times.';
  }

  @Tool('Answer after a pause, in which a client may lose its stream', { readOnly: true })
  async testReconnection(): Promise<string> {
    await delay(2 * STEP_MS);
    return 'Answered after a pause.';
  }
}
