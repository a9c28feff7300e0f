// Whatever comes from a world goes into the page as text, and never as markup.

/**
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} type
 * @param {ParentNode} within
 */
export function find(selector, type, within = document) {
    const found = within.querySelector(selector);
    if (!(found instanceof type)) throw new Error(`the page lacks ${selector}`);
    return found;
}

/** @param {string} id */
export const part = (id) => find(`#${id}`, HTMLElement);

/** @param {string} id */
export const input = (id) => find(`#${id}`, HTMLInputElement);

/** The values of the boxes of a group that are ticked. @param {string} name */
export function ticked(name) {
    return [...document.querySelectorAll(`input[name="${name}"]:checked`)].map((box) => box.getAttribute("value") ?? "");
}

/** Leaves text that is the same alone, so that it stays selected. @param {Element} element @param {string} text */
export function write(element, text) {
    if (element.textContent !== text) element.textContent = text;
}

/**
 * Gives an element these children, reusing those that it has, so that a click on one is not lost.
 * @param {Element} parent
 * @param {string[]} tags
 */
export function fit(parent, tags) {
    while (parent.children.length > tags.length) parent.lastElementChild?.remove();
    parent.append(...tags.slice(parent.children.length).map((tag) => document.createElement(tag)));
    return /** @type {HTMLElement[]} */ ([...parent.children]);
}

/** One of the style sheet's variables. @param {string} name */
export const variable = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Sizes a canvas to its place on the screen. @param {HTMLCanvasElement} canvas */
export function resize(canvas) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
}
