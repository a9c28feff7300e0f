// The buttons and fields. Each sends a request to the server, and is kept in sync with the world's status.

/** @import { Camera } from "./camera.js" */
/** @import { Link } from "./link.js" */
/** @import { City, Status, Update } from "./protocol.js" */

import { find, fit, input, part, ticked, write } from "./dom.js";
import { showNotice } from "./panels.js";
import { positionOf, stopsOf } from "./timeline.js";

const TIERS = ["dots", "stubs", "actors"];
/** When following starts, the map zooms in to at most this many metres per pixel. */
const FOLLOW_PIXEL_M = 0.9;

export class Controls {
    /** @type {Status | undefined} */
    #status;
    /** @type {City | undefined} */
    city;
    #hasSelected = false;
    /** The field that the user is editing. Updates must not overwrite it. @type {EventTarget | null} */
    #editing = null;

    /** @param {Camera} camera @param {Link} link */
    constructor(camera, link) {
        this.camera = camera;
        /** @param {string} id @param {() => unknown} act @param {string} event */
        const on = (id, act, event = "click") => part(id).addEventListener(event, act);
        const [preset, observer] = ["#preset", "#observer"].map((id) => find(id, HTMLSelectElement));
        on("pause", () => link.send({ direct: this.#status?.transport?.isPaused ? "play" : "pause" }));
        on("step-frame", () => link.send({ direct: "stepFrame" }));
        on("step-system", () => link.send({ direct: "stepSystem" }));
        on("rewind", () => {
            const stop = this.#status && stopsOf(this.#status).at(input("rewind").value === input("rewind").max ? -1 : input("rewind").valueAsNumber);
            if (stop) link.send({ direct: { rewind: { frame: stop.frame } } });
        }, "input");
        on("observer", () => this.#follow(observer.selectedIndex, false), "change");
        on("follow", () => this.#follow(camera.observer, this.#hasSelected && !(camera.followsSelected && camera.isFollowing)));
        on("close", () => link.send({ direct: "closeFile" }));
        on("whole", () => this.city && camera.frame(this.city.bounds));
        on("release", () => link.send({ direct: { release: { observer: camera.observer } } }));
        on("dismiss", () => link.send({ change: "dismissPolice" }));
        on("deselect", () => link.send("deselect"));
        on("hour", () => link.send({ change: { hour: input("hour").valueAsNumber } }), "input");
        on("preset", () => {
            if (preset.value) link.send({ change: { preset: preset.value } });
            preset.value = "";
        }, "change");
        for (const tier of TIERS) on(`budget-${tier}`, () => this.#setBudget(link, tier), "change");
        on("recording", () => this.#open(link), "change");

        addEventListener("pointerdown", ({ target }) => (this.#editing = target));
        addEventListener("keydown", ({ target }) => (this.#editing = target));
        addEventListener("input", ({ target }) => (this.#editing = target));
        for (const done of ["change", "focusout"]) addEventListener(done, () => (this.#editing = null));
    }

    /** @param {number} observer @param {boolean} followsSelected */
    #follow(observer, followsSelected) {
        Object.assign(this.camera, { observer, followsSelected, isFollowing: true, pixelM: Math.min(this.camera.pixelM, FOLLOW_PIXEL_M) });
    }

    /** @param {Link} link @param {string} changed */
    #setBudget(link, changed) {
        const field = input(`budget-${changed}`);
        const budgets = TIERS.map((tier, index) => [tier, tier === changed ? field.valueAsNumber : this.#status?.budgets[index]]);
        if (field.checkValidity()) link.send({ change: { budgets: Object.fromEntries(budgets) } });
        else showNotice(`The budget of ${changed} must be a whole number from 0 to ${Number(field.max).toLocaleString("en")}.`, true);
    }

    /** @param {Link} link */
    async #open(link) {
        const file = input("recording").files?.[0];
        if (file) await link.sendFile(file).catch((error) => showNotice(error.message, true));
        input("recording").value = "";
    }

    /** @param {string} id @param {number} value */
    #set(id, value) {
        if (input(id) !== this.#editing && input(id).valueAsNumber !== value) input(id).valueAsNumber = value;
    }

    /** @param {Update} update */
    follow({ status, selected, city }) {
        const [{ camera }, { transport, observers, frame }, before] = [this, status, this.#status];
        [this.#status, this.#hasSelected] = [status, Boolean(selected)];
        // Give the user control of a newly added observer, without moving the map.
        if (before && !city && ticked("tool")[0] === "addObserver" && observers.length === before.observers.length + 1) {
            Object.assign(camera, { observer: observers.length - 1, isFollowing: false, followsSelected: false });
        }
        if (camera.followsSelected && !selected) Object.assign(camera, { followsSelected: false, isFollowing: false });
        document.body.classList.toggle("has-host", Boolean(transport));
        document.body.classList.toggle("has-pilot", transport?.isRecording === false);
        document.body.classList.toggle("is-recording", transport?.isRecording === true);
        write(part("pause"), transport?.hasEnded ? "Replay" : transport?.isPaused ? "Play" : "Pause");
        part("close").hidden = !transport?.isSent;
        part("follow").ariaPressed = String(camera.isFollowing && camera.followsSelected === Boolean(selected));
        this.#set("hour", status.hour);
        TIERS.forEach((tier, index) => this.#set(`budget-${tier}`, status.budgets[index]));
        const stops = stopsOf(status);
        if (input("rewind") !== this.#editing) input("rewind").max = String(stops.length - 1);
        this.#set("rewind", Math.max(0, stops.findLastIndex((it) => it.frame <= frame)));
        write(part("position"), positionOf(status));

        if (camera.observer >= observers.length) camera.observer = 0;
        const select = find("#observer", HTMLSelectElement);
        fit(select, observers.map(() => "option")).forEach((option, index) => write(option, `Observer ${index + 1}`));
        if (select.selectedIndex !== camera.observer) select.selectedIndex = camera.observer;
        [camera.eye, camera.followed] = selected && camera.followsSelected ? selected : [observers[camera.observer], observers[camera.observer]?.at];
        camera.isInStreet = ticked("view")[0] === "street" && camera.eye !== undefined;
    }
}
