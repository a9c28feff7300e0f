// Connects the WebSocket to the renderer, the panels and the controls.

/** @import { Update } from "./protocol.js" */

import { Camera } from "./camera.js";
import { Controls } from "./controls.js";
import { find, input, part, ticked } from "./dom.js";
import { Link } from "./link.js";
import { showAnswer, showProblem, showScale, showSky, showStatus } from "./panels.js";
import { Plots } from "./plots.js";
import { listenToPointer } from "./pointer.js";
import { Renderer } from "./renderer.js";
import { listenToKeys } from "./steering.js";

/** Between updates, positions are extrapolated from velocities for at most this long. */
const MAX_EXTRAPOLATED_SECONDS = 0.08;
const PLOT_INTERVAL_MS = 200;

addEventListener("error", ({ message }) => showProblem(message));

const canvas = find("#city", HTMLCanvasElement);
const camera = new Camera(canvas);
const renderer = new Renderer(canvas);
const plots = new Plots();
const link = new Link(take, (isOpen) => {
    showProblem(isOpen ? null : "The connection to the world is lost. This page will reconnect automatically.");
    lastLook = "";
});
const controls = new Controls(camera, link);

let lastLook = "";
let [frame, movedAt, isMoving] = [0, 0, false];
/** The inputs of the last draw, used to skip a redraw when nothing has changed. */
let drawn = "";
/** The id that the user searched for. It is cleared once the map has moved to that stub. */
let searchedId = "";

/** @param {Update} update */
function take(update) {
    const { status, city, answer } = update;
    isMoving = status.frame > frame && !status.transport?.isPaused;
    [frame, movedAt] = [status.frame, performance.now()];
    if (city) controls.city = city;
    controls.follow(update);
    if (renderer.take(update)) drawn = "";
    plots.take(update);
    showStatus(update);
    if (update.street) showSky(update.street);
    if (answer) showAnswer(answer);
    if (searchedId && answer?.title.endsWith(` ${searchedId}`)) {
        if (answer.at) Object.assign(camera, { centre: answer.at.slice(0, 2), isFollowing: false, pixelM: Math.min(camera.pixelM, 0.3) });
        searchedId = "";
    }
    sendLook();
}

function sendLook() {
    const look = { corners: camera.corners, eye: camera.isInStreet ? camera.observer : null, follows: camera.followsSelected, overlays: ticked("overlay") };
    if (lastLook !== (lastLook = JSON.stringify(look))) link.send({ look });
}

function draw() {
    const seconds = isMoving ? Math.min((performance.now() - movedAt) / 1000, MAX_EXTRAPOLATED_SECONDS) : 0;
    const lens = camera.lens(seconds);
    const colours = ticked("overlay").includes("importance") ? "score" : input("by-tier").checked ? "tier" : "natural";
    if (drawn !== (drawn = JSON.stringify([lens, seconds, colours, canvas.clientWidth, canvas.clientHeight, devicePixelRatio]))) {
        renderer.draw(lens, seconds, colours);
        document.body.classList.toggle("is-street", camera.isInStreet);
        if (camera.isInStreet) canvas.parentElement?.style.setProperty("--horizon", `${(camera.horizon * 100).toFixed(1)}%`);
        showScale(camera);
    }
    requestAnimationFrame(draw);
}

/** @param {string | undefined} id */
function search(id) {
    if (!id) return;
    searchedId = id.trim().replace(/^\D+/, "");
    link.send({ find: { id } });
}

/** @param {Event} event */
const idOf = ({ target }) => (target instanceof HTMLElement ? target.dataset.id : undefined);

part("deselect").addEventListener("click", () => Object.assign(input("search"), { value: "" }).blur());
input("search").addEventListener("keydown", ({ key }) => key === "Enter" && search(input("search").value));
part("answer").addEventListener("pointerdown", (event) => search(idOf(event)));
part("answer").addEventListener("keydown", (event) => event.key === "Enter" && search(idOf(event)));
canvas.addEventListener("webglcontextlost", (event) => event.preventDefault());
canvas.addEventListener("webglcontextrestored", () => location.reload());
listenToPointer(camera, link);
listenToKeys(camera, link);
setInterval(() => plots.draw(), PLOT_INTERVAL_MS);
requestAnimationFrame(draw);
