import type { Api } from "./api.generated.js";

export * from "./api.generated.js";

/** A list in the module's memory, whose items are read on access. */
export interface Items<T> extends Iterable<T> {
    readonly length: number;
    at(index: number): T | undefined;
}

/** The input form of a `T`. Omitted fields take their defaults, and a list may be any iterable. */
export type Given<T> = T extends string | number | bigint | boolean | undefined
    ? T
    : T extends Iterable<infer Item>
      ? Iterable<Given<Item>>
      : { [Key in keyof T]?: Given<T[Key]> } & (T extends { tag: string } ? Pick<T, "tag"> : unknown);

/** Thrown when a call fails. The call has changed nothing. */
export class ThrongError extends Error {
    readonly status: import("./api.generated.js").Status;
}

/** Loads the module from bytes or a URL. The default is the `throng.wasm` in this package. */
export function load(source?: BufferSource | WebAssembly.Module | URL | string): Promise<Api>;
