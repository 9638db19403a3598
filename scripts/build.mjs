// Builds dist/: the library with its types, and each program as a self-contained bundle.
import { readdirSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";
import { buildDeclarations } from "./declarations.mjs";
import { buildShapes } from "./shapes.mjs";

rmSync("dist", { recursive: true, force: true });
buildDeclarations();
buildShapes();

for (const file of readdirSync(new URL("bundles", import.meta.url))) {
  const { default: options } = await import(`./bundles/${file}`);
  await build({ bundle: true, platform: "node", target: "node26", logLevel: "warning", ...options });
}

// For setup.sh.
writeFileSync("dist/.built", "");
