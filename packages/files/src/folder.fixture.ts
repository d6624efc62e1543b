import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterTest } from '../../../tests/support/serving.js';

/** A folder `root` with these files, inside a scratch folder that goes after the test. */
export function folderWith(files: Record<string, string | Uint8Array>) {
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'tercet-files-')));
  afterTest(() => rmSync(scratch, { recursive: true }));
  const root = join(scratch, 'root');
  const at = (path: string) => join(root, path);
  const put = (path: string, content: string | Uint8Array) => {
    mkdirSync(dirname(at(path)), { recursive: true });
    writeFileSync(at(path), content);
  };
  mkdirSync(root);
  for (const [path, content] of Object.entries(files)) put(path, content);
  return { root, at, put };
}
