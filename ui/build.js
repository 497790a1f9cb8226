// Bundles src/ into dist/: a page for each entry, and gzipped files whose names hold their digests.
import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { gzipSync } from "node:zlib";
import { build } from "esbuild";

const WORKERS = {
  editor: "monaco-editor/editor/editor.worker.js",
  json: "monaco-editor/languages/features/json/json.worker.js",
  graphql: "monaco-graphql/esm/graphql.worker.js",
};

const OPTIONS = {
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  outdir: "dist/assets",
  entryNames: "[name]-[hash]",
  chunkNames: "part-[hash]",
  loader: { ".woff2": "file", ".ttf": "file", ".svg": "file", ".graphql": "text" },
  alias: { "@/graphql": "./src/api/operation.ts" },
  legalComments: "eof",
  metafile: true,
  write: false,
  logLevel: "warning",
};

async function bundle(entry, options = {}) {
  const { outputFiles, metafile } = await build({ ...OPTIONS, entryPoints: [entry], ...options });
  for (const file of outputFiles) writeFileSync(`${file.path}.gz`, gzipSync(file.contents));
  const [path, output] = Object.entries(metafile.outputs).find(([, { entryPoint }]) =>
    entryPoint?.endsWith(basename(entry)),
  );
  return {
    script: `assets/${basename(path)}`,
    style: output.cssBundle && `assets/${basename(output.cssBundle)}`,
  };
}

async function page(name, entry, define = {}) {
  const { script, style } = await bundle(entry, { splitting: true, define });
  const icon = `data:image/svg+xml,${encodeURIComponent(readFileSync("src/shell/mark.svg", "utf8"))}`;
  const html = readFileSync("src/page.html", "utf8");
  writeFileSync(
    `dist/${name}`,
    html.replace("{script}", script).replace("{style}", style).replace("{icon}", icon),
  );
}

async function graphiql() {
  const built = Object.entries(WORKERS).map(async ([name, entry]) => [name, (await bundle(entry)).script]);
  const workers = Object.fromEntries(await Promise.all(built));
  await page("graphiql.html", "src/graphiql/main.tsx", { WORKERS: JSON.stringify(workers) });
}

rmSync("dist", { recursive: true, force: true });
mkdirSync("dist/assets", { recursive: true });
await Promise.all([page("index.html", "src/main.tsx"), graphiql()]);
