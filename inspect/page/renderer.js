// Draws the streets and the crowd, with one instanced call for each layer.

/** @import { Lens } from "./camera.js" */
/** @import { Layer, Members, Update, Vector } from "./protocol.js" */

import { resize, variable } from "./dom.js";
import { BODIES, BODY_CORNERS, MARKS, STROKES } from "./shaders.js";

/** @typedef {{ array: WebGLVertexArrayObject, buffers: WebGLBuffer[], bytes: Uint8Array[], count: number, origin: Vector, unitM: number[] }} Batch */
/** @typedef {[location: number, size: number, type: number, offset: number]} Attribute */

const { SHORT, UNSIGNED_SHORT, UNSIGNED_BYTE } = WebGLRenderingContext;
/** @type {Attribute[]} */
const STROKE = [[0, 3, SHORT, 0], [1, 3, SHORT, 6], [2, 1, UNSIGNED_SHORT, 12], [3, 2, UNSIGNED_BYTE, 14]];
/** @type {Attribute[]} */
const MARK = [[0, 2, UNSIGNED_SHORT, 0], [1, 2, UNSIGNED_BYTE, 4]];
/** @type {Attribute[]} */
const DETAIL = [[2, 1, SHORT, 0], [3, 4, UNSIGNED_BYTE, 2]];
/** No stroke of a cell's is further from its middle. */
const CELL_REACH_M = 320;

/** @param {string} hex Such as #4fc3e8, with or without an opacity. */
const rgba = (hex) => [1, 3, 5, 7].map((start) => parseInt(hex.slice(start, start + 2) || "ff", 16) / 255);

/** @param {{ unitM: number | number[] }} source */
const units = ({ unitM }) => (Array.isArray(unitM) ? unitM : [unitM, unitM, unitM]);

/** @param {Uint8Array} one @param {Uint8Array} other */
const areSame = (one, other) => one.length === other.length && one.every((byte, index) => byte === other[index]);

export class Renderer {
    #gl;
    #programs;
    /** @type {Record<"outline" | "cells" | "overlays" | "marks" | "members", Batch[]>} */
    #batches = { outline: [], cells: [], overlays: [], marks: [], members: [] };
    #hasStreets = false;

    /** @param {HTMLCanvasElement} canvas */
    constructor(canvas) {
        const gl = canvas.getContext("webgl2", { antialias: false, preserveDrawingBuffer: true });
        if (!gl) throw new Error("This browser has no WebGL 2, which the inspector draws with.");
        this.#gl = gl;
        this.canvas = canvas;
        this.#programs = { strokes: this.#link(STROKES), marks: this.#link(MARKS), bodies: this.#link(BODIES) };
        const tiers = ["dot", "stub", "actor", "scenery", "cold", "hot"].flatMap((name) => rgba(variable(name)));
        for (const program of [this.#programs.marks, this.#programs.bodies]) gl.uniform4fv(this.#use(program)("tiers"), tiers);
        gl.enable(gl.BLEND);
        gl.blendFunc(gl.ONE, gl.ONE_MINUS_SRC_ALPHA);
        // Members that come without details stand still, and have no score.
        gl.vertexAttrib4f(3, 0, 0, 0, 0);
    }

    /** @param {string[]} sources */
    #link(sources) {
        const gl = this.#gl;
        const program = gl.createProgram();
        for (const [index, type] of [gl.VERTEX_SHADER, gl.FRAGMENT_SHADER].entries()) {
            const shader = /** @type {WebGLShader} */ (gl.createShader(type));
            gl.shaderSource(shader, sources[index]);
            gl.compileShader(shader);
            gl.attachShader(program, shader);
            if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) throw new Error(gl.getShaderInfoLog(shader) ?? "");
        }
        gl.linkProgram(program);
        if (!gl.getProgramParameter(program, gl.LINK_STATUS)) throw new Error(gl.getProgramInfoLog(program) ?? "");
        return { program, uniforms: /** @type {Record<string, WebGLUniformLocation | null>} */ ({}) };
    }

    /**
     * Gives a function that finds its uniforms.
     * @param {{ program: WebGLProgram, uniforms: Record<string, WebGLUniformLocation | null> }} linked
     */
    #use({ program, uniforms }) {
        this.#gl.useProgram(program);
        return (/** @type {string} */ name) => (uniforms[name] ??= this.#gl.getUniformLocation(program, name));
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

    /** Gives whether there were any. @param {Batch[]} batches */
    #drop(batches) {
        for (const { array, buffers } of batches) {
            this.#gl.deleteVertexArray(array);
            buffers.forEach((buffer) => this.#gl.deleteBuffer(buffer));
        }
        return batches.splice(0).length > 0;
    }

    /**
     * Gives whether the batch differs from the one that it takes the place of.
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

    /** Gives whether there is anything new to draw. @param {Update} update */
    take({ city, layers, members, hasStreets }) {
        const batches = this.#batches;
        const changes = [Boolean(city), hasStreets !== this.#hasStreets];
        if (city) {
            Object.values(batches).forEach((list) => this.#drop(list));
            const paints = city.paints.map((name) => variable(`paint-${name.replaceAll(" ", "-")}`).split(" "));
            const uniform = this.#use(this.#programs.strokes);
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
        this.#hasStreets = hasStreets;
        return changes.includes(true);
    }

    /** @param {Lens} lens @param {number} seconds Since the last update. @param {boolean} showsScores */
    draw({ focus, matrix, pixel, sightM }, seconds, showsScores) {
        const [gl, { outline, cells, overlays, marks, members }] = [this.#gl, this.#batches];
        resize(this.canvas);
        gl.viewport(0, 0, this.canvas.width, this.canvas.height);
        gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
        /** @param {"strokes" | "marks" | "bodies"} name @param {Batch[]} batches */
        const pass = (name, batches) => {
            const uniform = this.#use(this.#programs[name]);
            gl.uniformMatrix4fv(uniform("matrix"), false, matrix);
            Object.entries({ pixel, sightM, seconds, showsScores }).forEach(([key, value]) => gl.uniform1f(uniform(key), Number(value)));
            gl[name === "bodies" ? "enable" : "disable"](gl.DEPTH_TEST);
            for (const { array, count, origin, unitM } of batches) {
                gl.bindVertexArray(array);
                gl.uniform3fv(uniform("offset"), origin.map((value, axis) => value - focus[axis]));
                gl.uniform3fv(uniform("unitM"), unitM);
                if (name === "bodies") gl.drawArraysInstanced(gl.TRIANGLES, 0, BODY_CORNERS, count);
                else gl.drawArraysInstanced(gl.TRIANGLE_STRIP, 0, 4, count);
            }
        };
        const halves = [this.canvas.clientWidth, this.canvas.clientHeight].map((pixels) => sightM || (pixels * pixel) / 2);
        const near = cells.filter(({ origin }) => halves.every((half, axis) => Math.abs(origin[axis] - focus[axis]) < half + CELL_REACH_M));
        // While cells are on their way, the outline stands in for them.
        const isFar = !sightM && Math.max(...halves) > 1500;
        pass("strokes", [...(this.#hasStreets || sightM ? [] : outline), ...(isFar ? [] : near), ...overlays]);
        if (sightM) pass("strokes", marks);
        pass(sightM ? "bodies" : "marks", members);
        if (!sightM) pass("strokes", marks);
    }
}
