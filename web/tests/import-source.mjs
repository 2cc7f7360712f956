// Node cannot import TypeScript, so unit tests import a module of src/ through esbuild.
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

export async function importSource(path) {
  const entry = fileURLToPath(new URL(`../src/${path}`, import.meta.url));
  const { outputFiles } = await build({ entryPoints: [entry], bundle: true, format: "esm", write: false });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}
