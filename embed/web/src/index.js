import { bind } from "./calls.js";
import { ThrongError } from "./memory.js";
import { apiLevel } from "./schema.generated.js";

export { ThrongError };

/** @param {URL | string} address @returns {Promise<BufferSource>} */
async function download(address) {
    if (address instanceof URL && address.protocol === "file:") {
        // The name is in a variable, so that browser bundlers do not try to resolve it.
        const files = "node:fs/promises";
        return (await import(/* @vite-ignore */ /* webpackIgnore: true */ files)).readFile(address);
    }
    const response = await fetch(address);
    if (!response.ok) throw new ThrongError("file", `${address} returned HTTP status ${response.status}`);
    return response.arrayBuffer();
}

/** @param {BufferSource | WebAssembly.Module | URL | string} source */
export async function load(source = new URL("../throng.wasm", import.meta.url)) {
    const given = source instanceof URL || typeof source === "string" ? await download(source) : source;
    const module = given instanceof WebAssembly.Module ? given : await WebAssembly.compile(given);
    const api = bind(await WebAssembly.instantiate(module));
    if (api.version().apiLevel < apiLevel) throw new ThrongError("unsupported", "throng.wasm is older than this package");
    return api;
}
