// Draws the street view, with the kit's scenery and figures.

/** @import { Lens } from "./camera.js" */
/** @import { Program } from "./gl.js" */
/** @import { StreetUpdate, Vector } from "./protocol.js" */

import { areSame, link, use } from "./gl.js";
import { SCENERY, figures } from "./shaders.js";

/** @typedef {"natural" | "tier" | "score"} Colours */
/** @typedef {{ array: WebGLVertexArrayObject, buffers: WebGLBuffer[], count: number }} Mesh */

const { BYTE, FLOAT, UNSIGNED_BYTE } = WebGLRenderingContext;
/** The size, type and offset of each attribute. */
const VERTEX = [[3, FLOAT, 0], [2, FLOAT, 12], [3, BYTE, 20], [4, UNSIGNED_BYTE, 24]];
const VERTEX_BYTES = 28;
const ROW_BYTES = 32;
const TABLE_WIDTH = 64;
/** The maximum distance of a cell's scenery from the cell's centre. */
const CELL_REACH_M = 280;

export class Street {
    #gl;
    #tiers;
    #scenery;
    #rows;
    /** @type {Program | undefined} */
    #figures;
    /** @type {Mesh[]} */
    #shapes = [];
    /** @type {WebGLTexture[]} */
    #textures = [];
    /** @type {Map<number, { origin: Vector, meshes: Mesh[] }>} */
    #cells = new Map();
    /** @type {StreetUpdate | null} */
    #last = null;

    /** @param {WebGL2RenderingContext} gl @param {number[]} tiers The colour of each tier. */
    constructor(gl, tiers) {
        this.#gl = gl;
        this.#tiers = tiers;
        this.#scenery = link(gl, SCENERY);
        this.#rows = gl.createBuffer();
        ["facade", "windows"].forEach((name, index) => gl.uniform1i(use(gl, this.#scenery)(name), index + 1));
    }

    /** @param {Uint8Array[]} blobs The first two blobs are consumed. @returns {Mesh} */
    #takeMesh(blobs) {
        const [gl, parts] = [this.#gl, blobs.splice(0, 2)];
        const array = gl.createVertexArray();
        gl.bindVertexArray(array);
        const buffers = [gl.ARRAY_BUFFER, gl.ELEMENT_ARRAY_BUFFER].map((target, index) => {
            const buffer = gl.createBuffer();
            gl.bindBuffer(target, buffer);
            gl.bufferData(target, parts[index], gl.STATIC_DRAW);
            return buffer;
        });
        VERTEX.forEach(([size, type, offset], location) => {
            gl.enableVertexAttribArray(location);
            gl.vertexAttribPointer(location, size, type, false, VERTEX_BYTES, offset);
        });
        return { array, buffers, count: parts[1].length / 4 };
    }

    /** @param {Mesh[]} meshes */
    #drop(meshes) {
        for (const { array, buffers } of meshes.splice(0)) {
            this.#gl.deleteVertexArray(array);
            buffers.forEach((buffer) => this.#gl.deleteBuffer(buffer));
        }
    }

    /** @param {string} shader @param {Uint8Array[]} blobs @param {number} shapes */
    #takeModels(shader, blobs, shapes) {
        const gl = this.#gl;
        gl.uniform4fv(use(gl, (this.#figures ??= link(gl, figures(shader))))("tiers"), this.#tiers);
        this.#textures = blobs.splice(0, 3).map((bytes, unit) => {
            const [texture, side] = [this.#textures[unit] ?? gl.createTexture(), Math.sqrt(bytes.length / 4)];
            gl.activeTexture(gl.TEXTURE0 + unit);
            gl.bindTexture(gl.TEXTURE_2D, texture);
            gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MAG_FILTER, gl.NEAREST);
            if (unit === 0) {
                gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA32F, TABLE_WIDTH, bytes.length / 16 / TABLE_WIDTH, 0, gl.RGBA, FLOAT, new Float32Array(bytes.slice().buffer));
                gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.NEAREST);
            } else {
                gl.texImage2D(gl.TEXTURE_2D, 0, gl.RGBA, side, side, 0, gl.RGBA, UNSIGNED_BYTE, bytes);
                gl.generateMipmap(gl.TEXTURE_2D);
                gl.texParameteri(gl.TEXTURE_2D, gl.TEXTURE_MIN_FILTER, gl.LINEAR_MIPMAP_LINEAR);
            }
            return texture;
        });
        this.#drop(this.#shapes);
        this.#shapes = Array.from({ length: shapes }, () => this.#takeMesh(blobs));
    }

    /** Deletes the scenery when the world changes. */
    clear() {
        this.#cells.forEach(({ meshes }) => this.#drop(meshes));
        this.#cells.clear();
    }

    /** Applies an update, and returns whether a redraw is needed. @param {StreetUpdate | null} street */
    take(street) {
        const [gl, last] = [this.#gl, this.#last];
        this.#last = street;
        if (!street) return Boolean(last);
        const [rows, ...blobs] = street.blobs;
        if (street.shader) this.#takeModels(street.shader, blobs, street.ends.length);
        for (const cell of street.droppedCells) {
            this.#drop(this.#cells.get(cell)?.meshes ?? []);
            this.#cells.delete(cell);
        }
        if (street.addedCell) {
            const [cell, [x, y, z]] = street.addedCell;
            this.#cells.set(cell, { origin: [x, -z, y], meshes: [0, 1].map(() => this.#takeMesh(blobs)) });
        }
        gl.bindBuffer(gl.ARRAY_BUFFER, this.#rows);
        gl.bufferData(gl.ARRAY_BUFFER, rows, gl.STREAM_DRAW);
        return !last || street.blobs.length > 1 || `${street.light}` !== `${last.light}` || !areSame(rows, last.blobs[0]);
    }

    /** @param {Lens} lens @param {number} seconds @param {Colours} colours @param {() => void} drawStrokes Called before the figures are drawn. */
    draw({ focus, matrix, sightM }, seconds, colours, drawStrokes) {
        const [gl, street] = [this.#gl, this.#last];
        if (!street || !this.#figures) return;
        const begin = (/** @type {Program} */ program, /** @type {Record<string, number>} */ numbers) => {
            const uniform = use(gl, program);
            gl.uniformMatrix4fv(uniform("matrix"), false, matrix);
            gl.uniform3fv(uniform("light"), street.light.flat());
            Object.entries({ lamps: street.lamps, fogM: street.fogM, ...numbers }).forEach(([name, value]) => gl.uniform1f(uniform(name), value));
            return (/** @type {Vector} */ origin) => gl.uniform3fv(uniform("offset"), origin.map((value, axis) => value - focus[axis]));
        };
        const isAhead = (/** @type {Vector} */ [x, y]) => (x - focus[0]) * matrix[3] + (y - focus[1]) * matrix[7] > -CELL_REACH_M || matrix[11] < -0.5;
        gl.enable(gl.DEPTH_TEST);
        gl.enable(gl.CULL_FACE);
        for (const isGlow of street.lamps > 0 ? [0, 1] : [0]) {
            const moveTo = begin(this.#scenery, { isGlow });
            gl.depthMask(!isGlow);
            for (const { origin, meshes } of [...this.#cells.values()].filter(({ origin }) => isAhead(origin))) {
                moveTo(origin);
                gl.bindVertexArray(meshes[isGlow].array);
                gl.drawElements(gl.TRIANGLES, meshes[isGlow].count, gl.UNSIGNED_INT, 0);
            }
        }
        gl.depthMask(false);
        drawStrokes();
        gl.depthMask(true);

        begin(this.#figures, { seconds, sightM, isTinted: Number(colours !== "natural") })(street.origin);
        gl.bindBuffer(gl.ARRAY_BUFFER, this.#rows);
        this.#shapes.forEach(({ array, count }, shape) => {
            const first = street.ends[shape - 1] ?? 0;
            gl.bindVertexArray(array);
            for (const half of [0, 1]) {
                gl.enableVertexAttribArray(4 + half);
                gl.vertexAttribPointer(4 + half, 4, FLOAT, false, ROW_BYTES, first * ROW_BYTES + 16 * half);
                gl.vertexAttribDivisor(4 + half, 1);
            }
            gl.drawElementsInstanced(gl.TRIANGLES, count, gl.UNSIGNED_INT, 0, street.ends[shape] - first);
        });
        gl.disable(gl.DEPTH_TEST);
        gl.disable(gl.CULL_FACE);
    }
}
