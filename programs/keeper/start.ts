/** Unpacks the program that lies beside this file, and runs it. The pod has nowhere to write it to. */
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { compileFunction } from "node:vm";
import { brotliDecompressSync } from "node:zlib";

const source = brotliDecompressSync(readFileSync(join(__dirname, "main.js.br"))).toString();
compileFunction(source, ["require"], { filename: "main.js" })(require);
