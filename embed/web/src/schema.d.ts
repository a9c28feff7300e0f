// The shapes of the generated tables.

/** A field's name, the name of its layout, and its offset. */
export type Field = [string, string, number];

export type Bits = "u8" | "u16" | "u32" | "u64" | "f32" | "f64";

export type Layout = { size: number } & (
    | { kind: "bool" | "text" }
    | { kind: "number"; bits: Bits }
    | { kind: "enum"; names: string[] }
    | { kind: "object" | "list"; of: string }
    | { kind: "array"; of: string; count: number }
    | { kind: "optional"; of: string; offset: number }
    | { kind: "record"; isSized: boolean; defaults?: string; fields: Field[] }
    | { kind: "union"; variants: [string, Field[]][] }
);

export interface Call {
    symbol: string;
    /** The call's class, or an empty string. */
    owner: string;
    name: string;
    isMethod: boolean;
    /** Whether finding nothing is a normal result. */
    looksUp: boolean;
    /** The name, role and layout of each parameter. */
    parameters: [string, "value" | "in" | "items" | "room" | "out" | "name", string][];
}
