/**
 * Node's `--env-file` takes a byte order mark for part of the first name, and so loses that variable. This sets it.
 * Its text is copied into built servers, so it uses nothing from outside itself.
 */
export function completeEnvFiles(): void {
  process.execArgv.forEach((arg, at, args) => {
    const [flag, file = args[at + 1]!] = /^--env-file(?:-if-exists)?(?:=(.*))?$/s.exec(arg) ?? [];
    if (!flag) return;
    const fs = process.getBuiltinModule('node:fs');
    // A pipe cannot be read again.
    if (!fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return;
    const variables = process.getBuiltinModule('node:util').parseEnv(new TextDecoder().decode(fs.readFileSync(file)));
    for (const [name, value] of Object.entries(variables)) process.env[name] ??= value;
  });
}
