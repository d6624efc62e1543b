import { Audience } from '../load/audience.mjs';
import * as everyday from '../load/everyday-workloads.mjs';
import { ERAS } from '../servers/index.mjs';

const STREAMS = 1000;

const large = (workload) => ({ inFlight: 2, make: () => workload });

export const core = {
  eras: ERAS,
  workloads: {
    'Tool call': everyday.call,
    'Tool call, 4 call-scoped services and a middleware': everyday.scopedCall,
    'Tool call with progress': everyday.progress,
    'Tool call that asks a question': everyday.question,
    'Tool call with a bad argument': everyday.invalidCall,
    'Resource read': everyday.plainRead,
    'Resource read, cached': everyday.cachedRead,
    'Template read': everyday.templateRead,
    Prompt: everyday.prompt,
    Completion: everyday.completion,
    '1 MB argument, one string': large(everyday.largeText),
    '1 MB argument, 17,500 nested objects': large(everyday.largeRows),
    '1 MB resource': large(everyday.largeRead),
    '1 MB tool result, cut to the limit': large(everyday.largeResult),
  },
};

/** One change at a time, until every stream has it. */
const fanOut = { inFlight: 1, make: async (clientOf) => (await new Audience().open(STREAMS, clientOf)).change };

// Each era has a server of its own, as a change would reach the other's streams too.
export const fanOuts = ERAS.map((era) => ({ eras: [era], workloads: { 'A change, to 1,000 streams': fanOut } }));
