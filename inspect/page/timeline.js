// The rewind slider, which moves between snapshots.

/** @import { Status } from "./protocol.js" */

/** @param {number} seconds */
const clock = (seconds) => `${Math.floor(seconds / 60)}:${String(Math.floor(seconds % 60)).padStart(2, "0")}`;

/** Returns the slider's stops: each snapshot, and the latest frame if that is later. @param {Status} status */
export function stopsOf({ transport, frame, seconds }) {
    const bookmarks = transport?.bookmarks ?? [];
    return (bookmarks.at(-1)?.frame ?? -1) < frame ? [...bookmarks, { frame, seconds }] : bookmarks;
}

/** @param {Status} status */
export const positionOf = (status) => `${clock(status.seconds)} of ${clock(stopsOf(status).at(-1)?.seconds ?? 0)}`;
