// The text panels round the canvas.

/** @import { Camera } from "./camera.js" */
/** @import { Answer, StreetUpdate, Update } from "./protocol.js" */

import { fit, part, write } from "./dom.js";

const NOTICE_MS = 4000;
const SCALE_PIXELS = 140;
/** Budgets are always used up when the streets are full, so they are not reported as limits. */
const USUAL_LIMITS = /budget$/;

let noticeTimer = 0;
let areOverlaysPartial = false;
/** @type {string | null} */
let dismissed = null;
part("problem").addEventListener("click", () => showProblem((dismissed = part("problem").textContent)));
part("notice").addEventListener("click", () => (part("notice").hidden = true));

/** Shows a message for `NOTICE_MS`. @param {string} text @param {boolean} isError */
export function showNotice(text, isError) {
    const notice = Object.assign(part("notice"), { textContent: text, hidden: false });
    notice.classList.toggle("is-error", isError);
    clearTimeout(noticeTimer);
    noticeTimer = window.setTimeout(() => (notice.hidden = true), NOTICE_MS);
}

/** Shows an error until the user clicks it, or until a call without text clears it. @param {string | null | undefined} text */
export function showProblem(text) {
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
        nextSystem && `Next system: ${nextSystem}`,
        status.isFilling && "Filling after a cut",
        limits.length > 0 && `Held back by ${limits.join(", ")}`,
        members && members.oneIn > 1 && `One member in ${members.oneIn} is drawn`,
        street && street.leftOut > 0 && `The furthest ${street.leftOut.toLocaleString("en")} members are not drawn`,
        areOverlaysPartial && "Zoom in to see the complete overlays",
    ];
    write(part("state"), states.filter(Boolean).join(" · "));
    showProblem(transport?.problem);
    if (city) write(part("credit"), city.credit);
    if (notice) showNotice(notice.text, notice.isError);
}

/** @param {StreetUpdate} street */
export function showSky({ light }) {
    const [zenith, haze] = light.slice(3).map((colour) => `rgb(${colour.map((value) => Math.round(255 * value))})`);
    Object.entries({ zenith, haze }).forEach(([name, colour]) => part("city").parentElement?.style.setProperty(`--${name}`, colour));
}

/** @param {Camera} camera */
export function showScale({ pixelM }) {
    const maxM = SCALE_PIXELS * pixelM;
    const metres = [5, 2, 1].map((step) => step * 10 ** Math.floor(Math.log10(maxM))).find((it) => it <= maxM) ?? maxM;
    write(part("scale"), metres < 1000 ? `${metres} m` : `${metres / 1000} km`);
    part("scale").style.width = `${metres / pixelM}px`;
}

/** @param {Answer} answer */
export function showAnswer({ title, summary, sections }) {
    // Freeze the list while the pointer is over it, so that a click cannot land on the wrong row.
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
