// Keyboard input: moves the observer, and presses the buttons that have shortcuts.

/** @import { Camera } from "./camera.js" */
/** @import { Link } from "./link.js" */

import { part } from "./dom.js";

/** Held keys are sent again at this interval, because the server releases them after a timeout. */
const REPEAT_MS = 200;
/** The positive and negative keys of each axis. These are physical key codes, so they work on any layout. */
const AXES = {
    ahead: [["KeyW", "ArrowUp"], ["KeyS", "ArrowDown"]],
    left: [["KeyA"], ["KeyD"]],
    turn: [["KeyQ", "ArrowLeft"], ["KeyE", "ArrowRight"]],
};
/** @type {Record<string, string | undefined>} */
const BUTTONS = { Space: "pause", Period: "step-frame", Comma: "step-system", Escape: "deselect" };

/** Whether the focused control handles this key itself. @param {KeyboardEvent} event */
function isForControl({ target, code }) {
    if (!(target instanceof Element) || code === "Escape") return false;
    if (target.matches("select, [type=search], [type=number]")) return true;
    return code.startsWith("Arrow") ? target.matches("input") : code === "Space" && target.matches("input, button");
}

/** @param {Camera} camera @param {Link} link */
export function listenToKeys(camera, link) {
    /** @type {Set<string>} */
    const held = new Set();
    let isHurried = false;
    const steer = () => {
        const [ahead, left, turn] = Object.values(AXES).map((sides) => {
            const [more, less] = sides.map((keys) => Number(keys.some((key) => held.has(key))));
            return more - less;
        });
        link.send({ direct: { steer: { observer: camera.observer, steering: { ahead, left, turn, isHurried } } } });
    };
    addEventListener("keydown", (event) => {
        isHurried = event.shiftKey;
        if (event.ctrlKey || event.metaKey || event.altKey || isForControl(event)) return;
        const button = BUTTONS[event.code];
        if (button && part(button).checkVisibility()) {
            part(button).click();
        } else if (Object.values(AXES).flat(2).includes(event.code) && document.body.classList.contains("has-pilot")) {
            held.add(event.code);
            if (!event.repeat) steer();
        } else {
            return;
        }
        event.preventDefault();
    });
    addEventListener("keyup", (event) => {
        isHurried = event.shiftKey;
        if (held.delete(event.code)) steer();
    });
    // A clicked control gives up the focus, so that shortcuts still work. A control reached by keyboard keeps it.
    addEventListener("pointerup", () => setTimeout(() => {
        const focused = document.activeElement;
        if (focused instanceof HTMLElement && focused.matches("button, [type=radio], [type=checkbox], [type=range], [type=file]")) focused.blur();
    }));
    addEventListener("change", ({ target }) => target instanceof HTMLSelectElement && target.matches(":hover") && target.blur());
    addEventListener("blur", () => held.clear());
    setInterval(() => held.size > 0 && steer(), REPEAT_MS);
}
