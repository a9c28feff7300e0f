// Joins the socket to the picture, the panels and the controls.

/** @import { Update } from "./protocol.js" */

import { Camera } from "./camera.js";
import { Controls } from "./controls.js";
import { find, input, part, ticked } from "./dom.js";
import { Link } from "./link.js";
import { complain, showAnswer, showScale, showSky, showStatus } from "./panels.js";
import { Plots } from "./plots.js";
import { listenToPointer } from "./pointer.js";
import { Renderer } from "./renderer.js";
import { listenToKeys } from "./steering.js";

/** Between updates all are carried on at their speed, for at most this long. */
const MAX_CARRIED_SECONDS = 0.08;
const PLOT_INTERVAL_MS = 200;

addEventListener("error", ({ message }) => complain(message));

const canvas = find("#city", HTMLCanvasElement);
const camera = new Camera(canvas);
const renderer = new Renderer(canvas);
const plots = new Plots();
const link = new Link(take, (isOpen) => {
    complain(isOpen ? null : "The world is not answering. This page will find it again when it is back.");
    lastLook = "";
});
const controls = new Controls(camera, link);

let lastLook = "";
let [frame, movedAt, isMoving] = [0, 0, false];
/** What was last drawn from, so that a picture that would be the same is not drawn again. */
let drawn = "";
/** The id that was searched for, until the map has gone to it. */
let sought = "";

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
    if (sought && answer?.title.endsWith(` ${sought}`)) {
        if (answer.at) Object.assign(camera, { centre: answer.at.slice(0, 2), isFollowing: false, pixelM: Math.min(camera.pixelM, 0.3) });
        sought = "";
    }
    sendLook();
}

function sendLook() {
    const look = { corners: camera.corners, eye: camera.isInStreet ? camera.observer : null, follows: camera.followsSelected, overlays: ticked("overlay") };
    if (lastLook !== (lastLook = JSON.stringify(look))) link.send({ look });
}

function draw() {
    const seconds = isMoving ? Math.min((performance.now() - movedAt) / 1000, MAX_CARRIED_SECONDS) : 0;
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
    sought = id.trim().replace(/^\D+/, "");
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
