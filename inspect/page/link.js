// The WebSocket connection. The server limits unacknowledged updates, so a slow page receives fewer.

/** @import { Update } from "./protocol.js" */

const RETRY_MS = 1000;
const PIECE_BYTES = 60_000;
const MAX_FILE_BYTES = 256 << 20;
const MARK_BYTES = 6;
const DETAIL_BYTES = 4;
const STROKE_BYTES = 16;

/** @param {ArrayBuffer} buffer @returns {Update} */
function decode(buffer) {
    let read = 4;
    /** @param {number} length */
    const take = (length) => {
        const bytes = new Uint8Array(buffer, read, length);
        read += Math.ceil(length / 4) * 4;
        return bytes;
    };
    /** @type {Update} */
    const update = JSON.parse(new TextDecoder().decode(take(new DataView(buffer).getUint32(0, true))));
    const { members, layers, street } = update;
    if (members) {
        members.marks = take(members.count * MARK_BYTES);
        members.details = take(members.hasDetails ? members.count * DETAIL_BYTES : 0);
    }
    for (const layer of layers) layer.strokes = take(layer.count * STROKE_BYTES);
    if (street) street.blobs = street.blobBytes.map(take);
    return update;
}

export class Link {
    /** @type {WebSocket | undefined} */
    #socket;
    #unseen = 0;

    /** @param {(update: Update) => void} onUpdate @param {(isOpen: boolean) => void} onChange */
    constructor(onUpdate, onChange) {
        const connect = () => {
            if (document.hidden) return void setTimeout(connect, RETRY_MS);
            const socket = (this.#socket = new WebSocket(`ws://${location.host}/socket`));
            socket.binaryType = "arraybuffer";
            socket.onopen = () => onChange(true);
            socket.onclose = () => {
                this.#unseen = 0;
                onChange(false);
                setTimeout(connect, RETRY_MS);
            };
            socket.onmessage = ({ data }) => {
                onUpdate(decode(data));
                this.#unseen++;
                this.#acknowledge();
            };
        };
        document.addEventListener("visibilitychange", () => this.#acknowledge());
        connect();
    }

    /** A hidden page acknowledges nothing, so the server stops building updates for it. */
    #acknowledge() {
        for (; this.#unseen > 0 && !document.hidden; this.#unseen--) this.send("seen");
    }

    /** @param {string | object} request One of the requests defined in src/request.rs. */
    send(request) {
        if (this.#socket?.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify(request));
    }

    /** @param {File} file */
    async sendFile(file) {
        if (file.size > MAX_FILE_BYTES) throw new Error("The file is over 256 MiB. Open it with `throng view` instead.");
        const bytes = new Uint8Array(await file.arrayBuffer());
        if (this.#socket?.readyState !== WebSocket.OPEN) throw new Error("There is no connection.");
        this.send({ direct: { nameFile: file.name } });
        for (let start = 0; start < bytes.length; start += PIECE_BYTES) this.#socket.send(bytes.subarray(start, start + PIECE_BYTES));
        this.#socket.send(new Uint8Array());
    }
}
