// Bundles the dashboard: `node build.mjs OUTDIR` writes index.html, app.js and app.css there.
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

if (process.argv.length !== 3) {
  console.error("usage: node build.mjs OUTDIR");
  process.exit(2);
}

try {
  await build({
    absWorkingDir: fileURLToPath(new URL(".", import.meta.url)),
    entryPoints: [
      { in: "src/index.html", out: "index" },
      { in: "src/main.tsx", out: "app" },
      { in: "src/styles/app.css", out: "app" },
    ],
    outdir: resolve(process.argv[2]),
    loader: { ".html": "copy" },
    bundle: true,
    minify: true,
    target: "es2022",
    // The licence of both libraries asks for a notice in every copy.
    banner: {
      js: "/*! Includes Preact (c) Jason Miller and uPlot (c) Leon Sorokin, both under the MIT License. */",
    },
    logLevel: "warning",
  });
} catch (error) {
  // esbuild has already printed the errors that it lists.
  if (!error.errors?.length) console.error(error.message);
  process.exit(1);
}
