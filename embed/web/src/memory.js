// The module's memory, and the scratch space in it for the arguments of a call.

export const arrays = {
    u8: Uint8Array,
    u16: Uint16Array,
    u32: Uint32Array,
    u64: BigUint64Array,
    f32: Float32Array,
    f64: Float64Array,
};

const BLOCK_WORDS = 1 << 13;

export class ThrongError extends Error {
    /** @param {string} status @param {string} message */
    constructor(status, message) {
        super(message);
        this.name = "ThrongError";
        this.status = status;
    }
}

export class Memory {
    /** @type {{ start: number, words: number, used: number }[]} */
    #blocks = [];
    #memory;
    #view;

    /** @param {WebAssembly.Instance} instance */
    constructor(instance) {
        this.functions = /** @type {Record<string, (...values: unknown[]) => number>} */ (instance.exports);
        this.#memory = /** @type {WebAssembly.Memory} */ (instance.exports.memory);
        this.#view = new DataView(this.#memory.buffer);
    }

    /** Growing the memory replaces its buffer. */
    get view() {
        if (this.#view.buffer !== this.#memory.buffer) this.#view = new DataView(this.#memory.buffer);
        return this.#view;
    }

    /** @param {number} start @param {number} [length] */
    bytes(start, length) {
        return new Uint8Array(this.view.buffer, start, length);
    }

    /** @param {number} start */
    text(start) {
        const bytes = this.bytes(start);
        return start === 0 ? "" : new TextDecoder().decode(bytes.subarray(0, bytes.indexOf(0)));
    }

    /** Allocates zeroed bytes, which are valid until `release`. @param {number} size */
    allocate(size) {
        const needed = Math.ceil(size / 8);
        let block = this.#blocks.at(-1);
        if (!block || block.used + needed > block.words) {
            const words = Math.max(needed, BLOCK_WORDS);
            const start = words < 2 ** 28 ? this.functions.throng_wasm_allocate(words) >>> 0 : 0;
            if (start === 0) throw new ThrongError("full", `cannot allocate ${size} bytes of arguments`);
            this.#blocks.push((block = { start, words, used: 0 }));
        }
        const start = block.start + 8 * block.used;
        block.used += needed;
        this.bytes(start, size).fill(0);
        return start;
    }

    /** Frees the arguments. One block is kept, so that a frame's calls allocate nothing. */
    release() {
        const kept = this.#blocks.find((block) => block.words === BLOCK_WORDS);
        for (const block of this.#blocks) {
            if (block !== kept) this.functions.throng_wasm_release(block.start, block.words);
        }
        this.#blocks = kept ? [{ ...kept, used: 0 }] : [];
    }
}
