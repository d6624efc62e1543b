import { isAbsolute } from 'node:path';
import { build } from 'rolldown';

/** Compiles a program of this checkout into one file. Its packages, `tercet` among them, stay imports. */
export async function bundle(input, file) {
  await build({
    input,
    platform: 'node',
    external: (id) => !id.startsWith('.') && !id.startsWith('\0') && !id.startsWith('@oxc-project/') && !isAbsolute(id),
    tsconfig: false,
    transform: { decorator: { legacy: true, emitDecoratorMetadata: true } },
    output: { file, sourcemap: 'inline', codeSplitting: false },
  });
}
