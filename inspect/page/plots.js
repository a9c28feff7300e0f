// Per-frame plots of the last ten seconds. Pointing at a frame freezes the plots and shows that frame's values.

/** @import { Sample, Update } from "./protocol.js" */

import { find, fit, part, resize, variable, write } from "./dom.js";

const KEPT = 600;
const KEY_LENGTH = 4;
/** There are enough colours to give each phase a different one. */
const COLOURS = [
    "#4fc3e8", "#f0abfc", "#a3b1cc", "#ff8a3d", "#5eead4", "#bef264", "#3d8bfd", "#ffc857", "#ff5c8a",
    "#9a8cff", "#ff5252", "#ffe08a", "#e8ecf4", "#d9799c", "#0d9488", "#3ddc84", "#b45309",
];

/** @param {number[]} values */
const sum = (values) => values.reduce((total, value) => total + value, 0);
/** @param {number} microseconds */
const milliseconds = (microseconds) => `${(microseconds / 1000).toFixed(2)} ms`;

class Plot {
    /** @type {string[]} */
    names = [];
    colours = COLOURS;

    /** @param {string} id @param {(sample: Sample) => number[]} valuesOf */
    constructor(id, valuesOf) {
        this.valuesOf = valuesOf;
        this.canvas = find("canvas", HTMLCanvasElement, part(id));
        this.figure = find("b", HTMLElement, part(id));
        this.key = find(".key", HTMLElement, part(id));
    }

    /** @param {number} series */
    #colour(series) {
        return this.colours[series % this.colours.length];
    }

    /** @param {Sample[]} samples @param {number} top @param {boolean} isStacked @param {number | undefined} pointed */
    draw(samples, top, isStacked, pointed) {
        resize(this.canvas);
        // `willReadFrequently` selects software drawing, which leaves the GPU free for the city.
        const pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d", { willReadFrequently: true }));
        const { width, height } = this.canvas;
        const [step, floors] = [width / KEPT, samples.map(() => 0)];
        const left = (/** @type {number} */ index) => (KEPT - samples.length + index) * step;
        pen.clearRect(0, 0, width, height);
        this.names.forEach((_, series) => {
            pen.fillStyle = this.#colour(series);
            samples.forEach((sample, index) => {
                const rise = (this.valuesOf(sample)[series] / top) * height;
                if (!isStacked) pen.fillRect(left(index), height - rise - devicePixelRatio, Math.max(step, 1), 1.5 * devicePixelRatio);
                else if (rise > 0.05) pen.fillRect(left(index), height - (floors[index] += rise), Math.max(step, 1), rise);
            });
        });
        pen.fillStyle = "#fff";
        if (pointed !== undefined) pen.fillRect(left(pointed), 0, 1, height);
    }

    /** Writes the caption, and a legend of the largest series. @param {string} figure @param {number[]} values @param {(value: number) => string} format */
    label(figure, values, format) {
        write(this.figure, figure);
        const largest = [...values.entries()].filter(([, value]) => value > 0);
        if (largest.length > KEY_LENGTH) largest.sort((a, b) => b[1] - a[1]).length = KEY_LENGTH;
        fit(this.key, largest.map(() => "span")).forEach((span, place) => {
            const [series, value] = largest[place];
            write(span, `${this.names[series]} ${format(value)}`);
            span.style.setProperty("--key", this.#colour(series));
        });
    }

    /** @param {Sample[]} samples */
    totals(samples) {
        return this.names.map((_, series) => sum(samples.map((sample) => this.valuesOf(sample)[series])));
    }
}

export class Plots {
    /** @type {Sample[]} */
    #samples = [];
    /** @type {{ samples: Sample[], index: number } | undefined} */
    #held;
    #phases = new Plot("phases", (sample) => sample.microseconds);
    #use = new Plot("use", (sample) => sample.percent);
    #removals = new Plot("removals", (sample) => sample.removals);

    constructor() {
        Object.assign(this.#use, { names: ["dots", "stubs", "actors"], colours: ["dot", "stub", "actor"].map(variable) });
        for (const { canvas } of [this.#phases, this.#use, this.#removals]) {
            canvas.addEventListener("pointermove", ({ offsetX }) => this.#point(offsetX / canvas.clientWidth));
            canvas.addEventListener("pointerleave", () => (this.#held = undefined));
        }
    }

    /** One pixel covers several frames, so this picks the slowest of them. @param {number} across */
    #point(across) {
        const samples = this.#held?.samples ?? [...this.#samples];
        const middle = Math.min(Math.max(Math.round(across * KEPT) - KEPT + samples.length, 0), samples.length - 1);
        const near = [-2, -1, 0, 1, 2].map((step) => middle + step).filter((index) => samples[index]);
        const [index] = near.sort((a, b) => sum(samples[b].microseconds) - sum(samples[a].microseconds));
        this.#held = index === undefined ? undefined : { samples, index };
        this.draw();
    }

    /** @param {Update} update */
    take({ city, samples }) {
        if (city) [this.#phases.names, this.#removals.names] = [city.phases, city.reasons];
        if (city?.isNew) this.#samples = [];
        // A rewind repeats frame numbers, so drop the old samples from those frames on.
        const earlier = this.#samples.filter(({ frame }) => frame < (samples[0]?.frame ?? Infinity));
        this.#samples = [...earlier, ...samples].slice(-KEPT);
    }

    draw() {
        const { samples, index } = this.#held ?? { samples: this.#samples, index: undefined };
        if (samples.length === 0) return;
        const chosen = index === undefined ? samples : [samples[index]];
        const [last, times] = [chosen[chosen.length - 1], samples.map((sample) => sum(sample.microseconds)).sort((a, b) => a - b)];
        const [median, slowest] = [times[times.length >> 1], times[times.length - 1]];
        const removals = this.#removals.totals(chosen);
        // Limit the scale: an instant fill is many times slower than other steps, and would flatten their bars.
        this.#phases.draw(samples, Math.max(1, Math.min(slowest, 5 * median)), true, index);
        this.#use.draw(samples, 1.1 * Math.max(100, ...samples.flatMap((sample) => sample.percent)), false, index);
        this.#removals.draw(samples, Math.max(4, ...samples.map((sample) => sum(sample.removals))), true, index);
        const time = index === undefined ? `${milliseconds(median)}, max ${milliseconds(slowest)}` : `${milliseconds(sum(last.microseconds))} in frame ${last.frame}`;
        this.#phases.label(time, this.#phases.totals(chosen), (total) => (total / chosen.length / 1000).toFixed(2));
        this.#use.label("", last.percent, (percent) => `${percent}%`);
        this.#removals.label(`${sum(removals)} in ${chosen.length === 1 ? `frame ${last.frame}` : `${chosen.length} frames`}`, removals, String);
    }
}
