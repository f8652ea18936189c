// Runs the check with no imports at all, as a browser could.
import { readFileSync } from "node:fs";

const { instance } = await WebAssembly.instantiate(readFileSync(process.argv[2]));
const status = instance.exports.main(0, 0);
console.log(`wasm: ${status === 0 ? "1 passed, 0 failed" : "0 passed, 1 failed"}`);
process.exit(status);
