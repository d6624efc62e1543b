// Servers under test log to stderr. Tests that read the log pass `log` to createServer.
process.env.TERCET_LOG ??= 'silent';
