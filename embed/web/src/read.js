// Converts the module's output to JavaScript values.

import { arrays } from "./memory.js";
import { layouts } from "./schema.generated.js";

/**
 * @typedef {object} Source
 * @property {import("./memory.js").Memory} memory
 * @property {(owner: string, id: bigint) => unknown} wrap Wraps an id in an object.
 * @property {(() => void) | undefined} checkLoan Throws once a frame is invalid. Set only for frames, whose lists are not copied.
 */

/** @type {Record<import("./schema.js").Bits, (view: DataView, at: number) => number | bigint>} */
const numbers = {
    u8: (view, at) => view.getUint8(at),
    u16: (view, at) => view.getUint16(at, true),
    u32: (view, at) => view.getUint32(at, true),
    u64: (view, at) => view.getBigUint64(at, true),
    f32: (view, at) => view.getFloat32(at, true),
    f64: (view, at) => view.getFloat64(at, true),
};

/** @param {Source} source @param {string} type @param {number} start @param {number} length */
export function readItems(source, type, start, length) {
    return Array.from({ length }, (_, index) => read(source, type, start + index * layouts[type].size));
}

/** @param {Source} source @param {string} type @param {number} start @param {number} length */
function readList(source, type, start, length) {
    const { memory, checkLoan } = source;
    const layout = layouts[type];
    checkLoan?.();
    if (layout.kind === "number" && type.toLowerCase() === layout.bits) {
        const view = new arrays[layout.bits](/** @type {ArrayBuffer} */ (memory.view.buffer), length && start, length);
        return checkLoan ? view : view.slice();
    }
    if (!checkLoan) return readItems(source, type, start, length);
    return {
        length,
        /** @param {number} index */
        at(index) {
            checkLoan();
            const place = Math.trunc(index < 0 ? length + index : index);
            return place >= 0 && place < length ? read(source, type, start + place * layout.size) : undefined;
        },
        *[Symbol.iterator]() {
            for (let index = 0; index < length; index++) yield this.at(index);
        },
    };
}

/**
 * @param {Source} source @param {import("./schema.js").Field[]} fields @param {number} at
 * @param {Record<string, unknown>} into
 */
function readFields(source, fields, at, into) {
    const { view } = source.memory;
    for (const [name, type, offset] of fields) {
        const layout = layouts[type];
        if (layout.kind !== "list" || !source.checkLoan) {
            into[name] = read(source, type, at + offset);
            continue;
        }
        // Growing the memory detaches existing views, so each view is created on access.
        const [start, length] = [view.getUint32(at + offset, true), view.getUint32(at + offset + 8, true)];
        Object.defineProperty(into, name, { enumerable: true, get: () => readList(source, layout.of, start, length) });
    }
    return into;
}

/** @param {Source} source @param {string} type @param {number} at @returns {unknown} */
export function read(source, type, at) {
    const layout = layouts[type];
    const { view } = source.memory;
    switch (layout.kind) {
        case "bool":
            return view.getUint8(at) !== 0;
        case "number":
            return numbers[layout.bits](view, at);
        case "enum":
            return layout.names[view.getUint8(at)];
        case "text":
            return source.memory.text(view.getUint32(at, true));
        case "object":
            return source.wrap(layout.of, view.getBigUint64(at, true));
        case "array":
            return readItems(source, layout.of, at, layout.count);
        case "list":
            return readList(source, layout.of, view.getUint32(at, true), view.getUint32(at + 8, true));
        case "optional":
            return view.getUint8(at) === 0 ? undefined : read(source, layout.of, at + layout.offset);
        case "record":
            return readFields(source, layout.fields, at, {});
        case "union": {
            const [tag, fields] = layout.variants[view.getUint32(at, true) - 1] ?? ["unknown", []];
            return readFields(source, fields, at, { tag });
        }
    }
}
