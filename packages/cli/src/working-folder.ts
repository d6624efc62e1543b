/** Follows `--cwd`. Its text is copied into built servers, so it uses nothing from outside itself. */
export function enterWorkingFolder(): void {
  const at = process.argv.findIndex((arg) => /^--cwd(=|$)/.test(arg));
  if (at !== -1) process.chdir(process.argv[at]!.slice('--cwd='.length) || process.argv[at + 1]!);
}
