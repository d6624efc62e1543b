// Loaded into a server under test, to answer the harness from inside it.
import { Session } from 'node:inspector/promises';
import { setImmediate as turn } from 'node:timers/promises';

const inspector = new Session();

const answers = {
  usage() {
    const { user, system } = process.cpuUsage();
    return { cpuUs: user + system, rss: process.memoryUsage.rss() };
  },
  async collect() {
    // What finalizers let go of takes a further collection.
    for (let pass = 0; pass < 3; pass++) await turn(globalThis.gc());
    return process.memoryUsage();
  },
  async startProfile() {
    inspector.connect();
    await inspector.post('Profiler.enable');
    await inspector.post('Profiler.setSamplingInterval', { interval: 200 });
    return inspector.post('Profiler.start');
  },
  async stopProfile() {
    const { profile } = await inspector.post('Profiler.stop');
    inspector.disconnect();
    return profile;
  },
};

// Worker threads inherit `--import`, and have no channel.
if (process.send) {
  process.on('message', async (question) => process.send(await answers[question]()));
  process.on('disconnect', () => process.exit(1));
}
