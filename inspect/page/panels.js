// The text round the picture.

/** @import { Camera } from "./camera.js" */
/** @import { Answer, StreetUpdate, Update } from "./protocol.js" */

import { fit, part, write } from "./dom.js";

const NOTICE_MS = 4000;
const SCALE_PIXELS = 140;
/** These are spent whenever the streets are full, which is no news. */
const USUAL_LIMITS = /budget$/;

let noticeTimer = 0;
let areOverlaysPartial = false;
/** @type {string | null} */
let dismissed = null;
part("problem").addEventListener("click", () => complain((dismissed = part("problem").textContent)));
part("notice").addEventListener("click", () => (part("notice").hidden = true));

/** Shows a line for a while. @param {string} text @param {boolean} isError */
export function tell(text, isError) {
    const notice = Object.assign(part("notice"), { textContent: text, hidden: false });
    notice.classList.toggle("is-error", isError);
    clearTimeout(noticeTimer);
    noticeTimer = window.setTimeout(() => (notice.hidden = true), NOTICE_MS);
}

/** Shows a line until it is taken back or clicked away. @param {string | null | undefined} text */
export function complain(text) {
    write(part("problem"), text ?? "");
    if (text !== dismissed) dismissed = null;
    part("problem").hidden = !text || text === dismissed;
}

/** @param {Update} update */
export function showStatus({ status, members, city, notice, layers, street }) {
    const { transport, heldBack, nextSystem, hour } = status;
    write(part("title"), transport?.title ?? "a running game");
    ["dots", "stubs", "actors"].forEach((tier, index) => write(part(tier), status.living[index].toLocaleString("en")));
    write(part("time"), [hour, (hour % 1) * 60].map((value) => String(Math.floor(value)).padStart(2, "0")).join(":"));
    write(part("frame"), String(status.frame));
    write(part("length"), transport?.length ? ` of ${transport.length}` : "");
    areOverlaysPartial = layers.find(({ role }) => role === "overlays")?.isPartial ?? areOverlaysPartial;
    const limits = heldBack.filter((limit) => !USUAL_LIMITS.test(limit));
    const states = [
        transport?.hasEnded && "The recording has ended",
        nextSystem && `Next is ${nextSystem}`,
        status.isFilling && "Filling after a cut",
        limits.length > 0 && `Held back by ${limits.join(", ")}`,
        members && members.oneIn > 1 && `One in ${members.oneIn} is drawn`,
        street && street.leftOut > 0 && `The furthest ${street.leftOut.toLocaleString("en")} are not drawn`,
        areOverlaysPartial && "Zoom in to see the overlays whole",
    ];
    write(part("state"), states.filter(Boolean).join(" · "));
    complain(transport?.problem);
    if (city) write(part("credit"), city.credit);
    if (notice) tell(notice.text, notice.isError);
}

/** @param {StreetUpdate} street */
export function showSky({ light }) {
    const [zenith, haze] = light.slice(3).map((colour) => `rgb(${colour.map((value) => Math.round(255 * value))})`);
    Object.entries({ zenith, haze }).forEach(([name, colour]) => part("city").parentElement?.style.setProperty(`--${name}`, colour));
}

/** @param {Camera} camera */
export function showScale({ pixelM }) {
    const most = SCALE_PIXELS * pixelM;
    const metres = [5, 2, 1].map((step) => step * 10 ** Math.floor(Math.log10(most))).find((it) => it <= most) ?? most;
    write(part("scale"), metres < 1000 ? `${metres} m` : `${metres / 1000} km`);
    part("scale").style.width = `${metres / pixelM}px`;
}

/** @param {Answer} answer */
export function showAnswer({ title, summary, sections }) {
    // A list that moved under the pointer would have the wrong row clicked.
    if (!title && !part("subject").textContent && part("answer").matches(":hover")) return;
    write(part("subject"), title);
    write(part("summary"), summary);
    const blocks = fit(part("answer"), sections.flatMap(() => ["h3", "dl"]));
    sections.forEach(({ title, rows }, index) => {
        write(blocks[2 * index], title);
        const cells = fit(blocks[2 * index + 1], rows.flatMap(() => ["dt", "dd"]));
        rows.forEach(({ label, value, id }, row) => {
            const term = cells[2 * row];
            write(term, label);
            write(cells[2 * row + 1], value);
            if (id) Object.assign(term, { tabIndex: 0, role: "link" }).dataset.id = id;
            else ["tabindex", "role", "data-id"].forEach((name) => term.removeAttribute(name));
        });
    });
}
