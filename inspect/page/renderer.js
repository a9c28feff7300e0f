// Draws the map, and the strokes over the street view, with one instanced draw call per layer.

/** @import { Lens } from "./camera.js" */
/** @import { Colours } from "./street.js" */
/** @import { Layer, Members, Update, Vector } from "./protocol.js" */

import { resize, variable } from "./dom.js";
import { areSame, link, rgba, use } from "./gl.js";
import { MARKS, STROKES } from "./shaders.js";
import { Street } from "./street.js";

/** @typedef {{ array: WebGLVertexArrayObject, buffers: WebGLBuffer[], bytes: Uint8Array[], count: number, origin: Vector, unitM: number[] }} Batch */
/** @typedef {[location: number, size: number, type: number, offset: number]} Attribute */

const { SHORT, UNSIGNED_SHORT, UNSIGNED_BYTE } = WebGLRenderingContext;
/** @type {Attribute[]} */
const STROKE = [[0, 3, SHORT, 0], [1, 3, SHORT, 6], [2, 1, UNSIGNED_SHORT, 12], [3, 2, UNSIGNED_BYTE, 14]];
/** @type {Attribute[]} */
const MARK = [[0, 2, UNSIGNED_SHORT, 0], [1, 2, UNSIGNED_BYTE, 4]];
/** @type {Attribute[]} */
const DETAIL = [[3, 4, UNSIGNED_BYTE, 0]];
/** The maximum distance of a cell's strokes from the cell's centre. */
const CELL_REACH_M = 320;

/** @param {{ unitM: number | number[] }} source */
const units = ({ unitM }) => (Array.isArray(unitM) ? unitM : [unitM, unitM, unitM]);

export class Renderer {
    #gl;
    #programs;
    #street;
    /** @type {Record<"outline" | "cells" | "overlays" | "marks" | "members", Batch[]>} */
    #batches = { outline: [], cells: [], overlays: [], marks: [], members: [] };
    #hasStreets = false;

    /** @param {HTMLCanvasElement} canvas */
    constructor(canvas) {
        const gl = canvas.getContext("webgl2", { antialias: true, preserveDrawingBuffer: true });
        if (!gl) throw new Error("This browser has no WebGL 2, which the inspector draws with.");
        this.#gl = gl;
        this.canvas = canvas;
        this.#programs = { strokes: link(gl, STROKES), marks: link(gl, MARKS) };
        const tiers = ["dot", "stub", "actor", "scenery", "cold", "hot"].flatMap((name) => rgba(variable(name)));
        gl.uniform4fv(use(gl, this.#programs.marks)("tiers"), tiers);
        this.#street = new Street(gl, tiers);
        gl.enable(gl.BLEND);
        gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
        // Members that are sent without details default to zero speed and no score.
        gl.vertexAttrib4f(3, 0, 0, 0, 0);
    }

    /** @param {Layer | Members} source @param {[Uint8Array, Attribute[]][]} columns @returns {Batch} */
    #upload({ count, origin, unitM }, columns) {
        const gl = this.#gl;
        const array = gl.createVertexArray();
        gl.bindVertexArray(array);
        const buffers = columns.filter(([bytes]) => bytes.length > 0).map(([bytes, attributes]) => {
            const buffer = gl.createBuffer();
            gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
            gl.bufferData(gl.ARRAY_BUFFER, bytes, gl.STATIC_DRAW);
            for (const [location, size, type, offset] of attributes) {
                gl.enableVertexAttribArray(location);
                gl.vertexAttribPointer(location, size, type, false, bytes.length / count, offset);
                gl.vertexAttribDivisor(location, 1);
            }
            return buffer;
        });
        return { array, buffers, bytes: columns.map(([bytes]) => bytes), count, origin, unitM: units({ unitM }) };
    }

    /** Deletes the batches, and returns whether there were any. @param {Batch[]} batches */
    #drop(batches) {
        for (const { array, buffers } of batches) {
            this.#gl.deleteVertexArray(array);
            buffers.forEach((buffer) => this.#gl.deleteBuffer(buffer));
        }
        return batches.splice(0).length > 0;
    }

    /**
     * Replaces the batch, and returns whether the new batch differs from the old.
     * @param {Batch[]} batches @param {Layer | Members | null | undefined} source @param {[Uint8Array, Attribute[]][]} columns
     */
    #replace(batches, source, columns) {
        if (!source?.count) return this.#drop(batches);
        const [old] = batches;
        const isSame = old && `${[old.origin, old.unitM]}` === `${[source.origin, units(source)]}` && columns.every(([bytes], index) => areSame(bytes, old.bytes[index]));
        if (isSame) return false;
        this.#drop(batches);
        batches.push(this.#upload(source, columns));
        return true;
    }

    /** Applies an update, and returns whether a redraw is needed. @param {Update} update */
    take({ city, layers, members, hasStreets, street }) {
        const batches = this.#batches;
        const changes = [Boolean(city), hasStreets !== this.#hasStreets];
        if (city) {
            Object.values(batches).forEach((list) => this.#drop(list));
            const paints = city.paints.map((name) => variable(`paint-${name.replaceAll(" ", "-")}`).split(" "));
            const uniform = use(this.#gl, this.#programs.strokes);
            this.#gl.uniform4fv(uniform("paints"), paints.flatMap(([colour]) => rgba(colour)));
            this.#gl.uniform1fv(uniform("leastPixels"), paints.map(([, pixels]) => Number(pixels)));
        }
        for (const layer of layers) {
            if (layer.role === "marks" || layer.role === "overlays") {
                changes.push(this.#replace(batches[layer.role], layer, [[layer.strokes, STROKE]]));
                continue;
            }
            const list = layer.role === "outline" ? batches.outline : batches.cells;
            if (layer.role === "firstCell") this.#drop(list);
            if (layer.count > 0) list.push(this.#upload(layer, [[layer.strokes, STROKE]]));
            changes.push(true);
        }
        changes.push(this.#replace(batches.members, members, members ? [[members.marks, MARK], [members.details, DETAIL]] : []));
        if (city?.isNew) this.#street.clear();
        changes.push(this.#street.take(street));
        this.#hasStreets = hasStreets;
        return changes.includes(true);
    }

    /** @param {Lens} lens @param {number} seconds The time since the last update. @param {Colours} colours */
    draw(lens, seconds, colours) {
        const [{ focus, matrix, pixel, sightM }, showsScores] = [lens, colours === "score"];
        const [gl, { outline, cells, overlays, marks, members }] = [this.#gl, this.#batches];
        resize(this.canvas);
        gl.viewport(0, 0, this.canvas.width, this.canvas.height);
        gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
        /** @param {"strokes" | "marks"} name @param {Batch[]} batches */
        const pass = (name, batches) => {
            const uniform = use(gl, this.#programs[name]);
            gl.uniformMatrix4fv(uniform("matrix"), false, matrix);
            Object.entries({ pixel, sightM, seconds, showsScores }).forEach(([key, value]) => gl.uniform1f(uniform(key), Number(value)));
            for (const { array, count, origin, unitM } of batches) {
                gl.bindVertexArray(array);
                gl.uniform3fv(uniform("offset"), origin.map((value, axis) => value - focus[axis]));
                gl.uniform3fv(uniform("unitM"), unitM);
                gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, count);
            }
        };
        if (sightM) return this.#street.draw(lens, seconds, colours, () => pass("strokes", [...overlays, ...marks]));
        const halves = [this.canvas.clientWidth, this.canvas.clientHeight].map((pixels) => (pixels * pixel) / 2);
        const near = cells.filter(({ origin }) => halves.every((half, axis) => Math.abs(origin[axis] - focus[axis]) < half + CELL_REACH_M));
        // Draw the outline in place of cells that have not arrived yet.
        const isFar = Math.max(...halves) > 1500;
        pass("strokes", [...(this.#hasStreets ? [] : outline), ...(isFar ? [] : near), ...overlays]);
        pass("marks", members);
        pass("strokes", marks);
    }
}
