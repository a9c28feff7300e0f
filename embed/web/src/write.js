// Validates JavaScript values, and writes them to the module's memory.

import { arrays, ThrongError } from "./memory.js";
import { layouts } from "./schema.generated.js";

/** @typedef {import("./memory.js").Memory} Memory */

/** @param {string} path @param {string} wanted @returns {never} */
export function refuse(path, wanted) {
    throw new ThrongError("invalid", `${path} must be ${wanted}`);
}

/** Converts a bool, enum or number for the module. @param {string} type @param {unknown} value @param {string} path */
export function toNumber(type, value, path) {
    const layout = layouts[type];
    if (layout.kind === "enum") {
        const index = layout.names.findIndex((name) => name === value);
        return index >= 0 ? index : refuse(path, `one of ${layout.names.join(", ")}`);
    }
    if (layout.kind !== "number") return typeof value === "boolean" ? Number(value) : refuse(path, "true or false");
    if (layout.bits.startsWith("f")) return typeof value === "number" ? value : refuse(path, "a number");
    const bits = 8 * layout.size;
    const whole = typeof value === "bigint" ? value : Number.isSafeInteger(value) ? BigInt(Number(value)) : -1n;
    if (whole !== BigInt.asUintN(bits, whole)) refuse(path, `a whole number from 0 to ${2n ** BigInt(bits) - 1n}`);
    return bits === 64 ? whole : Number(whole);
}

/** @param {Memory} memory @param {unknown} value @param {string} path */
export function writeText(memory, value, path) {
    if (typeof value !== "string" || value.includes("\0")) refuse(path, "a string without a null character");
    const bytes = new TextEncoder().encode(value);
    const start = memory.allocate(bytes.length + 1);
    memory.bytes(start).set(bytes);
    return start;
}

/** @param {unknown} value @param {string} path */
function toArray(value, path) {
    const isList = typeof value === "object" && value !== null && Symbol.iterator in value;
    return isList ? Array.from(/** @type {Iterable<unknown>} */ (value)) : refuse(path, "a list");
}

/** Returns the address and the count. @param {Memory} memory @param {string} type @param {unknown} value @param {string} path */
export function writeItems(memory, type, value, path) {
    if (type === "U8" && value instanceof Uint8Array) {
        // Allocating may grow the memory, which detaches a view of it.
        const bytes = value.buffer === memory.view.buffer ? value.slice() : value;
        const start = memory.allocate(bytes.length);
        memory.bytes(start).set(bytes);
        return [start, bytes.length];
    }
    const [items, { size }] = [toArray(value, path), layouts[type]];
    const start = memory.allocate(items.length * size);
    items.forEach((item, index) => writeOverDefaults(memory, type, start + index * size, item, `${path}[${index}]`));
    return [start, items.length];
}

/** @param {Memory} memory @param {string} type @param {number} at */
export function writeDefaults(memory, type, at) {
    const layout = layouts[type];
    if (layout.kind !== "record") return;
    if (layout.isSized) memory.view.setUint32(at, layout.size, true);
    if (layout.defaults) memory.functions[layout.defaults](at);
}

/** @param {Memory} memory @param {string} type @param {number} at @param {unknown} value @param {string} path */
export function writeOverDefaults(memory, type, at, value, path) {
    writeDefaults(memory, type, at);
    write(memory, type, at, value, path);
}

/** @param {unknown} value @param {string} path */
function toRecord(value, path) {
    if (typeof value !== "object" || value === null || Array.isArray(value)) refuse(path, "an object");
    return /** @type {Record<string, unknown>} */ (value);
}

/**
 * @param {Memory} memory @param {import("./schema.js").Field[]} fields @param {number} at
 * @param {Record<string, unknown>} given @param {string} path
 */
function writeFields(memory, fields, at, given, path) {
    for (const [key, value] of Object.entries(given)) {
        const [, type, offset] =
            fields.find(([name]) => name === key) ??
            refuse(`the field \`${key}\` of ${path}`, `one of ${fields.map(([name]) => name).join(", ")}`);
        if (value !== undefined || layouts[type].kind === "optional") write(memory, type, at + offset, value, `${path}.${key}`);
    }
}

/** @param {Memory} memory @param {import("./schema.js").Bits} bits @param {number} at @param {number | bigint} value */
function put(memory, bits, at, value) {
    new arrays[bits](/** @type {ArrayBuffer} */ (memory.view.buffer), at, 1)[0] = value;
}

/** @param {Memory} memory @param {string} type @param {number} at @param {unknown} value @param {string} path @returns {void} */
function write(memory, type, at, value, path) {
    const layout = layouts[type];
    switch (layout.kind) {
        case "text":
            return put(memory, "u32", at, writeText(memory, value, path));
        case "array": {
            const items = toArray(value, path);
            if (items.length !== layout.count) refuse(path, `a list of ${layout.count}`);
            const { size } = layouts[layout.of];
            return items.forEach((item, index) => write(memory, layout.of, at + index * size, item, `${path}[${index}]`));
        }
        case "list":
            return writeItems(memory, layout.of, value, path).forEach((word, index) => put(memory, "u32", at + 8 * index, word));
        case "optional":
            put(memory, "u8", at, Number(value !== undefined));
            return value === undefined ? undefined : writeOverDefaults(memory, layout.of, at + layout.offset, value, path);
        case "record": {
            const given = toRecord(value, path);
            // Omitted coordinates are zero. Mixing them with the default would change the vector's
            // direction.
            if (type === "Point" || type === "Vector") memory.bytes(at, layout.size).fill(0);
            return writeFields(memory, layout.fields, at, given, path);
        }
        case "union": {
            const { tag, ...given } = toRecord(value, path);
            const index = layout.variants.findIndex(([name]) => name === tag);
            if (index < 0) refuse(`${path}.tag`, `one of ${layout.variants.map(([name]) => name).join(", ")}`);
            const fields = layout.variants[index][1];
            memory.bytes(at, layout.size).fill(0);
            put(memory, "u32", at, index + 1);
            fields.forEach(([, of, offset]) => writeDefaults(memory, of, at + offset));
            return writeFields(memory, fields, at, given, path);
        }
        default:
            return put(memory, layout.kind === "number" ? layout.bits : "u8", at, toNumber(type, value, path));
    }
}
