import type { Api } from "./api.generated.js";

export * from "./api.generated.js";

/** A list in the module's memory, whose items are read as they are asked for. */
export interface Items<T> extends Iterable<T> {
    readonly length: number;
    at(index: number): T | undefined;
}

/** What may be given for a `T`. Fields that are left out have their defaults, and any list will do. */
export type Given<T> = T extends string | number | bigint | boolean | undefined
    ? T
    : T extends Iterable<infer Item>
      ? Iterable<Given<Item>>
      : { [Key in keyof T]?: Given<T[Key]> } & (T extends { tag: string } ? Pick<T, "tag"> : unknown);

/** A call failed, and changed nothing. */
export class ThrongError extends Error {
    readonly status: import("./api.generated.js").Status;
}

/** Loads the module: from its bytes or its address, or else from beside this package's source. */
export function load(source?: BufferSource | WebAssembly.Module | URL | string): Promise<Api>;
