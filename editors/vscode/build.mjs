// Bundles the extension, and gathers the licences of the packages that went into the bundle.
import fs from "node:fs";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: ["src/extension.ts"],
  outfile: "dist/extension.js",
  bundle: true,
  minify: true,
  metafile: true,
  platform: "node",
  target: "node20",
  external: ["vscode"],
});

const packages = new Set(Object.keys(metafile.inputs).flatMap((file) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(file)?.[0] ?? []));
const notices = [...packages].sort().map((dir) => {
  const licence = fs.readdirSync(dir).find((name) => /^licen[cs]e/i.test(name));
  if (!licence) throw new Error(`${dir} is bundled, but has no licence file`);
  return `${dir.split("node_modules/").at(-1)}\n\n${fs.readFileSync(`${dir}/${licence}`, "utf8")}`;
});
fs.writeFileSync("dist/NOTICES.txt", notices.join("\n\n"));
fs.copyFileSync("../../LICENSE", "LICENSE");
