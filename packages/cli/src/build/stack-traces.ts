import type { SourceMap, SourceMapping } from 'node:module';

/**
 * Makes a bundle's stack traces name the source files. Node's own way parses the map at start-up; this reads it from the
 * bundle's last line when a stack is first needed. Its text is copied into the bundle, so it uses nothing outside itself.
 */
export function mapStackTraces(url: string): void {
  const { fileURLToPath } = process.getBuiltinModule('node:url');
  let map: SourceMap | undefined;

  function readMap(): SourceMap {
    const code = process.getBuiltinModule('node:fs').readFileSync(new URL(url));
    const payload = Buffer.from(code.toString('latin1', code.lastIndexOf(',') + 1), 'base64');
    return new (process.getBuiltinModule('node:module').SourceMap)(JSON.parse(payload.toString()));
  }

  function locate(frame: NodeJS.CallSite): string {
    const text = (frame as { toString(): string }).toString();
    if (frame.getFileName() !== url) return text;
    const line = frame.getLineNumber()!;
    const column = frame.getColumnNumber()!;
    try {
      const found = (map ??= readMap()).findEntry(line - 1, column - 1) as SourceMapping;
      if (found.generatedLine !== line - 1) return text;
      const source = process.getBuiltinModule('node:path').resolve(fileURLToPath(url), '..', found.originalSource);
      const place = `${source}:${found.originalLine + 1}:${found.originalColumn + 1}`;
      return text.replace(`${url}:${line}:${column}`, () => place);
    } catch {
      // The bundle is gone from the disk, and the error that is being reported matters more.
      return text;
    }
  }

  Error.prepareStackTrace = (error, frames) =>
    [Error.prototype.toString.call(error), ...frames.map(locate)].join('\n    at ');
}
