// The package's types as one file, with only what the entry point reaches. Users then need none of the types that the
// rest imports, and a public signature that names a type which is not exported fails the build.
import { execFileSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { Extractor, ExtractorConfig } from "@microsoft/api-extractor";

export function buildDeclarations() {
  execFileSync("node_modules/.bin/tsc", ["--project", "tsconfig.build.json"], { stdio: "inherit" });
  const config = ExtractorConfig.loadFileAndPrepare("api-extractor.json");
  const quiet = (message) => void (message.handled = message.logLevel === "info");
  if (!Extractor.invoke(config, { messageCallback: quiet }).succeeded) process.exit(1);
  rmSync("dist/.types", { recursive: true });

  // API Extractor exports a class as a value even where the entry point exports only its type.
  const entry = readFileSync("lib/index.ts", "utf8");
  const isType = (name) => new RegExp(`type ${name}\\b|export type \\{[^}]*\\b${name}\\b`).test(entry);
  const text = readFileSync(config.untrimmedFilePath, "utf8");
  const mended = text.replace(/^export (declare class (\w+) [^]*?^})/gm, (whole, declaration, name) =>
    isType(name) ? `${declaration}\nexport type { ${name} };` : whole,
  );
  writeFileSync(config.untrimmedFilePath, mended);
}
