import type { Root } from 'tercet';

type Fields = Record<string, unknown>;

/** A list gives its answers in turn, a function gets each question, and anything else answers every time. */
type Scripted<Question, Answer> = Answer | readonly Answer[] | ((question: Question) => Answer | Promise<Answer>);

/** How the client answers the server's questions. It declares only the capabilities that are scripted. */
export interface Script {
  /** Answers `ctx.elicit` and `confirm`: the form's fields to accept, `true` to accept with none, `false` to decline. */
  readonly elicit?: Scripted<{ message: string; requestedSchema?: Fields; url?: string }, Fields | boolean | undefined>;
  /** Answers `ctx.sample` with the model's text. */
  readonly sample?: Scripted<Fields, string | Fields>;
  readonly roots?: readonly (string | Root)[];
}

export interface Answering {
  readonly capabilities: Record<string, object>;
  readonly handlers: Record<string, (request: { params?: never }) => Promise<Fields>>;
}

function player<Question, Answer>(
  name: string,
  script: Scripted<Question, Answer>,
): (question: Question) => Promise<Answer> {
  if (typeof script === 'function') return async (question) => (script as (question: Question) => Answer)(question);
  const left = Array.isArray(script) ? [...(script as Answer[])] : undefined;
  return async () => {
    if (left?.length === 0) throw new Error(`The server asked more questions than \`${name}\` has answers.`);
    return left ? left.shift()! : (script as Answer);
  };
}

export function answering({ elicit, sample, roots }: Script): Answering {
  const { capabilities, handlers }: Answering = { capabilities: {}, handlers: {} };
  if (elicit !== undefined) {
    const play = player('elicit', elicit);
    capabilities.elicitation = { form: {}, url: {} };
    handlers['elicitation/create'] = async ({ params }) => {
      const answer = await play(params!);
      if (!answer) return { action: 'decline' };
      if (answer === true) return { action: 'accept', ...('url' in params! ? {} : { content: {} }) };
      const fields =
        (params as { requestedSchema?: { properties?: object } } | undefined)?.requestedSchema?.properties ?? {};
      return 'action' in answer && !('action' in fields) ? answer : { action: 'accept', content: answer };
    };
  }
  if (sample !== undefined) {
    const play = player('sample', sample);
    capabilities.sampling = { tools: {} };
    handlers['sampling/createMessage'] = async ({ params }) => {
      const answer = await play(params!);
      return typeof answer === 'string'
        ? { role: 'assistant', model: 'scripted', content: { type: 'text', text: answer } }
        : answer;
    };
  }
  if (roots) {
    capabilities.roots = {};
    handlers['roots/list'] = async () => ({
      roots: roots.map((root) => (typeof root === 'string' ? { uri: root } : root)),
    });
  }
  return { capabilities, handlers };
}
