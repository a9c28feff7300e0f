// DOM helpers. Data from a world is always inserted as text, never as markup.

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

/** Returns the values of the checked inputs in a group. @param {string} name */
export function ticked(name) {
    return [...document.querySelectorAll(`input[name="${name}"]:checked`)].map((box) => box.getAttribute("value") ?? "");
}

/** Sets the text only if it differs, so that the user's selection survives. @param {Element} element @param {string} text */
export function write(element, text) {
    if (element.textContent !== text) element.textContent = text;
}

/**
 * Gives an element children with these tags. Existing children are reused, so that a click on one is not lost.
 * @param {Element} parent
 * @param {string[]} tags
 */
export function fit(parent, tags) {
    while (parent.children.length > tags.length) parent.lastElementChild?.remove();
    parent.append(...tags.slice(parent.children.length).map((tag) => document.createElement(tag)));
    return /** @type {HTMLElement[]} */ ([...parent.children]);
}

/** Returns the value of a CSS variable. @param {string} name */
export const variable = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();

/** Matches a canvas's resolution to its size on the screen. @param {HTMLCanvasElement} canvas */
export function resize(canvas) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) [canvas.width, canvas.height] = [width, height];
}
