// WebGL helpers shared by the map view and the street view.

/** @typedef {{ program: WebGLProgram, uniforms: Record<string, WebGLUniformLocation | null> }} Program */

/** @param {string} hex Such as #4fc3e8, with or without an opacity. */
export const rgba = (hex) => [1, 3, 5, 7].map((start) => parseInt(hex.slice(start, start + 2) || "ff", 16) / 255);

/** @param {WebGL2RenderingContext} gl @param {string[]} sources @returns {Program} */
export function link(gl, sources) {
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
    return { program, uniforms: {} };
}

/** Binds a program, and returns a function that looks up its uniforms. @param {WebGL2RenderingContext} gl @param {Program} linked */
export function use(gl, { program, uniforms }) {
    gl.useProgram(program);
    return (/** @type {string} */ name) => (uniforms[name] ??= gl.getUniformLocation(program, name));
}

/** @param {Uint8Array} one @param {Uint8Array} other */
export const areSame = (one, other) => one.length === other.length && one.every((byte, index) => byte === other[index]);
