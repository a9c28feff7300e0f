// Mouse and touch input: a drag pans or turns, the wheel and a pinch zoom, and a click uses the tool.

/** @import { Camera } from "./camera.js" */
/** @import { Link } from "./link.js" */

import { ticked } from "./dom.js";

/** A press that moves further than this is a drag, not a click. */
const CLICK_PIXELS = 4;
const TURN_PER_PIXEL = 0.004;
const ZOOM_PER_PIXEL = 0.0018;
const PIXELS_PER_LINE = 30;

/** @param {Camera} camera @param {Link} link @param {[number, number]} pixel */
function useTool(camera, link, pixel) {
    const [[tool], { at, withinM, line }] = [ticked("tool"), camera.aim(pixel)];
    if (tool === "inspect") link.send(line ? { aim: line } : { pick: { at, withinM } });
    else if (tool === "addObserver") link.send({ direct: { addObserver: { at } } });
    else if (tool === "driveTo" || tool === "teleport") link.send({ direct: { [tool]: { observer: camera.observer, at } } });
    else link.send({ change: { [tool]: at } });
}

/** @param {Camera} camera @param {Link} link */
export function listenToPointer(camera, link) {
    const { canvas } = camera;
    /** @type {Map<number, [number, number]>} */
    const held = new Map();
    let dragged = 0;
    canvas.addEventListener("pointerdown", (event) => {
        if (event.button !== 0) return;
        dragged = held.size > 0 ? Infinity : 0;
        held.set(event.pointerId, [event.offsetX, event.offsetY]);
        canvas.setPointerCapture(event.pointerId);
    });
    canvas.addEventListener("pointermove", ({ pointerId, offsetX: x, offsetY: y }) => {
        const [last, other] = [held.get(pointerId), [...held].find(([id]) => id !== pointerId)?.[1]];
        if (!last) return;
        held.set(pointerId, [x, y]);
        dragged += Math.hypot(x - last[0], y - last[1]);
        if (dragged <= CLICK_PIXELS) return;
        if (other) camera.zoom(Math.hypot(last[0] - other[0], last[1] - other[1]) / (Math.hypot(x - other[0], y - other[1]) || 1), other);
        else if (!camera.isInStreet) camera.pan(x - last[0], y - last[1]);
        else link.send({ direct: { turn: { observer: camera.observer, radians: (x - last[0]) * TURN_PER_PIXEL } } });
    });
    canvas.addEventListener("pointerup", (event) => {
        if (held.delete(event.pointerId) && dragged <= CLICK_PIXELS) useTool(camera, link, [event.offsetX, event.offsetY]);
    });
    canvas.addEventListener("pointercancel", (event) => held.delete(event.pointerId));
    canvas.addEventListener("wheel", (event) => {
        event.preventDefault();
        const pixels = event.deltaY * (event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE);
        if (!camera.isInStreet) camera.zoom(Math.exp(pixels * ZOOM_PER_PIXEL), [event.offsetX, event.offsetY]);
    }, { passive: false });
}
