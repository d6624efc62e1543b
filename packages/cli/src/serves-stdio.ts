/** Whether `server.run()` would serve stdio. Its text is copied into built servers, so it uses nothing from outside itself. */
export function servesStdio(): boolean {
  const hasPort = process.argv.some((arg) => /^--port(=|$)/.test(arg)) || process.env.PORT?.trim();
  return !hasPort || process.argv.includes('--stdio');
}
