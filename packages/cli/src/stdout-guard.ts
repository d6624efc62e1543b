/**
 * Sends all output to stderr, and leaves the way to the real stdout where the core looks for it.
 * Its text is copied into built servers, so it uses nothing from outside itself.
 */
export function guardStdout(): void {
  const key = Symbol.for('tercet.stdout');
  if (key in process.stdout) return;
  Object.assign(process.stdout, {
    [key]: process.stdout.write.bind(process.stdout),
    write: process.stderr.write.bind(process.stderr),
  });
  // Loggers such as pino write to the descriptor itself.
  const fs = process.getBuiltinModule('node:fs') as unknown as Record<string, (...args: unknown[]) => unknown>;
  for (const name of ['write', 'writeSync', 'writev', 'writevSync', 'writeFileSync']) {
    fs[name] = new Proxy(fs[name]!, { apply: (call, _self, [to, ...rest]) => call(to === 1 ? 2 : to, ...rest) });
  }
  process.getBuiltinModule('node:module').syncBuiltinESMExports();
}

/** Whether `server.run()` would serve stdio. Its text is copied into built servers too. */
export function servesStdio(): boolean {
  const hasPort = process.argv.some((arg) => /^--port(=|$)/.test(arg)) || process.env.PORT?.trim();
  return !hasPort || process.argv.includes('--stdio');
}
