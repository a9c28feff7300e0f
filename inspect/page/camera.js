// The page's camera: a top-down map view, or a street view from an observer's camera.

/** @import { Eye, Point, Vector } from "./protocol.js" */

/**
 * @typedef {object} Lens
 * @property {Vector} focus Everything is drawn relative to this point, so that floats stay precise far from the origin.
 * @property {number[]} matrix
 * @property {number} pixel The size of a pixel: metres in the map view, radians in the street view.
 * @property {number} sightM The view distance. It is zero in the map view.
 */

const MIN_PIXEL_M = 0.02;
const MAX_PIXEL_M = 400;
const MAX_SIGHT_M = 1200;
const MAX_FOV_DEG = 120;
const NEAR_M = 0.3;
const EYE_M = 1.7;

/** @param {number[]} vector */
const unit = (vector) => vector.map((value) => value / (Math.hypot(...vector) || 1));

export class Camera {
    /** @type {Point} */
    centre = [0, 0];
    pixelM = 0.9;
    isFollowing = true;
    /** Whether the camera follows the selected member instead of an observer. */
    followsSelected = false;
    /** The point that the map keeps centred while following. @type {Vector | undefined} */
    followed;
    isInStreet = false;
    observer = 0;
    /** @type {Eye | undefined} */
    eye;

    /** @param {HTMLCanvasElement} canvas */
    constructor(canvas) {
        this.canvas = canvas;
    }

    get #size() {
        return [this.canvas.clientWidth || 1, this.canvas.clientHeight || 1];
    }

    /** The corners of the map view, with a margin so that a pan has members to show before the next update. */
    get corners() {
        return [-0.55, 0.55].map((side) => this.centre.map((middle, axis) => middle + side * this.#size[axis] * this.pixelM));
    }

    /** @param {[Vector, Vector]} bounds */
    frame([low, high]) {
        this.centre = [(low[0] + high[0]) / 2, (low[1] + high[1]) / 2];
        this.pixelM = 1.05 * Math.max(MIN_PIXEL_M, ...this.#size.map((pixels, axis) => (high[axis] - low[axis]) / pixels));
        this.isFollowing = false;
    }

    /** @param {number} right @param {number} down */
    pan(right, down) {
        this.centre = [this.centre[0] - right * this.pixelM, this.centre[1] + down * this.pixelM];
        this.isFollowing = false;
    }

    /** @param {number} factor @param {Point} pixel The zoom's fixed point, unless the camera is following. */
    zoom(factor, pixel) {
        const before = this.#onMap(pixel);
        this.pixelM = Math.min(MAX_PIXEL_M, Math.max(MIN_PIXEL_M, this.pixelM * factor));
        const after = this.#onMap(pixel);
        if (!this.isFollowing) this.centre = [this.centre[0] + before[0] - after[0], this.centre[1] + before[1] - after[1]];
    }

    /** @param {Point} pixel @returns {Point} */
    #onMap([x, y]) {
        const [width, height] = this.#size;
        return [this.centre[0] + (x - width / 2) * this.pixelM, this.centre[1] - (y - height / 2) * this.pixelM];
    }

    /** @param {Eye} eye */
    #axes({ facing, fovDeg }) {
        const ahead = unit(facing);
        const right = ahead[0] || ahead[1] ? unit([ahead[1], -ahead[0], 0]) : [1, 0, 0];
        const up = [right[1] * ahead[2], -right[0] * ahead[2], right[0] * ahead[1] - right[1] * ahead[0]];
        const pixel = (2 * Math.tan((Math.min(fovDeg, MAX_FOV_DEG) * Math.PI) / 360)) / this.#size[0];
        return { ahead, right, up, pixel };
    }

    /** Returns the world position under a pixel, with a pick radius (map view) or a ray (street view). @param {Point} pixel */
    aim([x, y]) {
        if (!this.isInStreet || !this.eye) return { at: this.#onMap([x, y]), withinM: 5 * this.pixelM };
        const { ahead, right, up, pixel } = this.#axes(this.eye);
        const [across, rise] = [(x - this.#size[0] / 2) * pixel, (this.#size[1] / 2 - y) * pixel];
        const ray = ahead.map((value, axis) => value + right[axis] * across + up[axis] * rise);
        const [from, heightM] = [this.eye.at, this.eye.altitudeM + EYE_M];
        const farM = Math.min(this.eye.viewM, heightM / Math.max(-ray[2], 1e-3));
        return { at: [0, 1].map((axis) => from[axis] + ray[axis] * farM), line: { from, way: ray } };
    }

    /** The horizon's position on the screen, from 0 at the top to 1 at the bottom. */
    get horizon() {
        if (!this.eye) return 0.5;
        const { ahead, up, pixel } = this.#axes(this.eye);
        return 0.5 + ahead[2] / Math.max(up[2], 1e-3) / pixel / this.#size[1];
    }

    /** @param {number} seconds The time since the last update, over which the observer is extrapolated. @returns {Lens} */
    lens(seconds) {
        const [{ eye }, [width, height]] = [this, this.#size];
        const extrapolate = (/** @type {Vector | undefined} */ point) => /** @type {Vector | undefined} */ (eye && point?.map((value, axis) => value + eye.velocity[axis] * seconds));
        const [at, followed] = [extrapolate(eye?.at), extrapolate(this.followed)];
        if (followed && this.isFollowing) this.centre = [followed[0], followed[1]];
        if (!this.isInStreet || !eye || !at) {
            const [x, y] = [2 / (width * this.pixelM), 2 / (height * this.pixelM)];
            const matrix = [x, 0, 0, 0, 0, y, 0, 0, 0, 0, 0, 0, 0, 0, 0, 1];
            return { focus: [...this.centre, 0], matrix, pixel: this.pixelM, sightM: 0 };
        }
        const { ahead, right, up, pixel } = this.#axes(eye);
        const [x, y] = [2 / (width * pixel), 2 / (height * pixel)];
        const columns = [0, 1, 2].flatMap((axis) => [right[axis] * x, up[axis] * y, ahead[axis], ahead[axis]]);
        const sightM = Math.max(1, Math.min(eye.viewM, MAX_SIGHT_M));
        return { focus: at, matrix: [...columns, 0, 0, -2 * NEAR_M, 0], pixel, sightM };
    }
}
