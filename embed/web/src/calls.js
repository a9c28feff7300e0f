// Builds the classes and functions of a loaded module from the generated table of calls.

import { Memory, ThrongError } from "./memory.js";
import { read, readItems } from "./read.js";
import { calls, constants, layouts } from "./schema.generated.js";
import { refuse, toNumber, writeDefaults, writeItems, writeOverDefaults, writeText } from "./write.js";

/** The initial capacity for a list of results. */
const ROOM = 64;
/** Calls that keep a world's frame valid, in addition to lookups and calls that list results. */
const KEEPS_FRAME = /^(submit|check.*|stateHash|validate|dotCount|config|city|simd|memory|vehicleSize|contains|save|snapshot|receive|connection|stats)$/;

class Bound {
    /** Each object's class and id, and a count of calls that may have invalidated its frame. A mirror shares its world's count. */
    #objects = /** @type {WeakMap<object, { owner: string, id: bigint, changes: { count: number } }>} */ (new WeakMap());
    /** Set after a trap, which leaves the module unusable in the middle of a call. */
    #fault = /** @type {ThrongError | undefined} */ (undefined);
    prototypes = /** @type {Record<string, Record<string, unknown>>} */ ({});

    /** @param {WebAssembly.Instance} instance */
    constructor(instance) {
        this.memory = new Memory(instance);
    }

    /** @param {string} owner @param {bigint} id */
    wrap = (owner, id, changes = { count: 0 }) => {
        const object = Object.create(this.prototypes[owner]);
        this.#objects.set(object, { owner, id, changes });
        return object;
    };

    /** @param {import("./schema.js").Call["parameters"][0]} parameter @param {unknown} value @returns {unknown[]} */
    #lower([name, role, type], value) {
        const [{ memory }, layout] = [this, layouts[type]];
        if (role === "name") return [writeText(memory, value, name)];
        if (role === "items") return writeItems(memory, type, value, name);
        if (layout.kind === "object" && role === "value") {
            const held = this.#objects.get(Object(value));
            return held?.owner === layout.of ? [held.id] : refuse(name, `a ${layout.of} of this module`);
        }
        if (role === "value") return [toNumber(type, value, name)];
        if (role === "room") {
            const room = Number(toNumber("U32", value ?? ROOM, "most"));
            return [memory.allocate(room * layout.size), room, memory.allocate(8)];
        }
        const at = memory.allocate(layout.size);
        if (role === "in") writeOverDefaults(memory, type, at, value, name);
        else writeDefaults(memory, type, at);
        return [at];
    }

    /** @param {import("./schema.js").Call} call @param {unknown[]} values @returns {unknown} */
    invoke(call, values) {
        if (this.#fault) throw this.#fault;
        const { memory } = this;
        const shared = call.owner === "Mirror" ? this.#objects.get(Object(values[0]))?.changes : undefined;
        const wrap = (/** @type {string} */ owner, /** @type {bigint} */ id) => this.wrap(owner, id, shared);
        const last = call.parameters.length - 1;
        const [, role, type] = call.parameters[last];
        try {
            const lowered = call.parameters.map((parameter, index) => this.#lower(parameter, values[index]));
            const checkLoan = this.#lend(call, values[0]);
            const status = memory.functions[call.symbol](...lowered.flat()) & 0xff;
            const name = layouts.Status.kind === "enum" ? layouts.Status.names[status] : "";
            if (name === "notFound" && call.looksUp) return undefined;
            if (name !== "ok") throw new ThrongError(name, memory.text(memory.functions.throng_message() >>> 0));

            const [start, room, countAt] = lowered[last].map(Number);
            const source = { memory, wrap, checkLoan: type === "Frame" ? checkLoan : undefined };
            if (role !== "room") return role === "out" ? read(source, type, start) : undefined;
            const count = memory.view.getUint32(countAt, true);
            if (count > room && values[last] === undefined) return this.invoke(call, [...values.slice(0, last), count]);
            return readItems(source, type, start, Math.min(count, room));
        } catch (error) {
            if (!(error instanceof WebAssembly.RuntimeError)) throw error;
            const cause = memory.text(memory.functions.throng_message() >>> 0);
            this.#fault = new ThrongError("panic", `${cause || error.message}; the module must be loaded again`);
            throw this.#fault;
        } finally {
            if (!this.#fault) memory.release();
        }
    }

    /** Returns a function that throws once this call's frame is no longer valid. @param {import("./schema.js").Call} call @param {unknown} object */
    #lend(call, object) {
        const held = this.#objects.get(Object(object));
        if (!held) return undefined;
        const asks = call.looksUp ? call.name !== "runSystem" : call.parameters.some(([, role]) => role === "room");
        if (!asks && !KEEPS_FRAME.test(call.name)) held.changes.count += 1;
        const { count } = held.changes;
        return () => {
            if (held.changes.count !== count) throw new ThrongError("stale", "this frame is no longer valid: call world.frame() for the current one");
        };
    }
}

/** @param {WebAssembly.Instance} instance */
export function bind(instance) {
    const bound = new Bound(instance);
    const api = /** @type {Record<string, Record<string, unknown>>} */ (structuredClone(constants));
    for (const call of calls) {
        const owner = call.owner === "" ? api : (api[call.owner] ??= {});
        const prototype = (bound.prototypes[call.owner] ??= {});
        /** @this {unknown} @param {unknown[]} values */
        const method = function (...values) {
            return bound.invoke(call, call.isMethod ? [this, ...values] : values);
        };
        Object.assign(call.isMethod ? prototype : owner, { [call.name]: method });
    }
    return /** @type {import("./api.generated.js").Api} */ (/** @type {unknown} */ (api));
}
