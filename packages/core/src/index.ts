export type { Binding } from './container/binding.js';
export { Inject } from './container/injectable.js';
export { config } from './declare/config.js';
export { Prompt, Resource, Service, Tool } from './declare/decorators.js';
export { prompt, resource, tool } from './declare/functions.js';
export { Provider } from './declare/provider.js';
export { type Providable, mount } from './declare/scan.js';
export { rateLimit } from './dispatch/rate-limit.js';
export { validate } from './dispatch/validate.js';
export {
  type Authenticate,
  type AuthenticationScheme,
  type Authenticator,
  bearer,
  bearerTokens,
} from './model/authentication.js';
export {
  Backend,
  type BackendHost,
  type SessionStore,
  type Signal,
  type TaskHandle,
  type TaskJob,
  type TaskQueue,
  type TaskState,
} from './model/backend.js';
export type { Caller } from './model/caller.js';
export type {
  Capability,
  Guards,
  Kind,
  Page,
  PromptOptions,
  ResourceInstance,
  ResourceOptions,
  ToolOptions,
} from './model/capability.js';
export {
  type Content,
  type Message,
  type ResourcePart,
  assistant,
  audio,
  embed,
  image,
  link,
  raw,
  text,
  user,
} from './model/content.js';
export { Context } from './model/context.js';
export { BootError, UserError } from './model/errors.js';
export { type Token, token } from './model/key.js';
export type { Limits, Rate } from './model/limits.js';
export { Log, type LogEntry } from './model/log.js';
export type { Call, CallRecord, Middleware } from './model/middleware.js';
export { safeNames } from './model/name.js';
export { loadPeer } from './model/peer-dependency.js';
export type { Question, Root, Sample, SampleRequest } from './model/question.js';
export { type Rule, allOf, anyOf, describeRule, hasScope, isReadOnly } from './model/rule.js';
export type { JsonSchema, Schema } from './model/schema.js';
export type { ServerOptions } from './options.js';
export { claimStdout } from './protocol/stdout.js';
export { Registry } from './registry/registry.js';
export { Describe, flattenRoot } from './schema/index.js';
export { type Published, type Server, createServer } from './server.js';
