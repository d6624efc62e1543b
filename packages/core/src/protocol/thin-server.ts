import { type BaseContext, type MessageExtraInfo, Server, type ServerContext } from '@modelcontextprotocol/server';

/**
 * The SDK's server, with the full context of a request built only if the handler logs.
 *
 * On Node 20, an object made by `{ ...a, b }` outlives the young heap with all that it holds, and so does a function
 * literal that is assigned to a property. Holding a whole request, either makes collecting it a large part of a call's
 * cost. The SDK builds its context in the first way; our own code on a call's way avoids both.
 */
export class ThinServer extends Server {
  protected override buildContext(base: BaseContext, extra?: MessageExtraInfo): ServerContext {
    const log: ServerContext['mcpReq']['log'] = (...message) => super.buildContext(base, extra).mcpReq.log(...message);
    const ctx = base as ServerContext;
    ctx.mcpReq.log = log;
    return ctx;
  }
}
