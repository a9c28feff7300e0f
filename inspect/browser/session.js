// Starts a program that serves the inspector, and opens its page in Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

/** The program under test. */
export const THRONG = process.env.THRONG ?? "target/debug/throng";

const TIMEOUT_MS = Number(process.env.PATIENCE_SECONDS ?? 90) * 1000;

/** The number of updates that each page has received. */
const received = new WeakMap();

export function launch() {
    const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    // Chromium renders in software, and connects directly to the page's server, without a proxy.
    const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--no-proxy-server"];
    return chromium.launch({ executablePath, args });
}

/** Returns the page, its console errors, and a function that closes the page and stops the program. */
export async function open(browser, command, viewport = { width: 1200, height: 800 }) {
    const program = spawn(command[0], command.slice(1), { stdio: ["ignore", "pipe", "inherit"] });
    const end = () => program.kill();
    process.on("exit", end);
    const ended = once(program, "exit").then(() => ["the program exited"]);
    const [line] = await Promise.race([once(createInterface(program.stdout), "line"), ended]);
    const page = await browser.newPage({ viewport });
    const errors = [];
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("websocket", (socket) => socket.on("framereceived", () => received.set(page, (received.get(page) ?? 0) + 1)));
    page.setDefaultTimeout(TIMEOUT_MS);
    await page.goto(line.match(/http:\S+/)[0]);
    return { page, errors, close: () => page.close().finally(() => process.off("exit", end) && end()) };
}

/** Polls a function until it returns a truthy value, and returns that value. */
export async function until(what, look) {
    for (const start = Date.now(); Date.now() - start < TIMEOUT_MS; await new Promise((done) => setTimeout(done, 100))) {
        const found = await look();
        if (found) return found;
    }
    throw new Error(`timed out waiting until ${what}`);
}

/** Waits for `count` updates, and for the last to be drawn. A fixed delay would be unreliable on a busy machine. */
export async function updates(page, count) {
    const start = received.get(page) ?? 0;
    await until("updates arrived", () => received.get(page) >= start + count);
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

export const number = async (page, id) => Number((await page.textContent(`#${id}`)).replaceAll(",", ""));

/** Picks one of the views or tools. */
export const choose = (page, name) => page.getByText(name, { exact: true }).click();

/** Returns the number of canvas pixels that are close to a colour, and the positions of up to a thousand of them. */
export function pixels(page, hex, tolerance = 14) {
    return page.evaluate(([hex, tolerance]) => {
        const city = document.querySelector("#city");
        const pen = new OffscreenCanvas(city.width, city.height).getContext("2d", { willReadFrequently: true });
        pen.drawImage(city, 0, 0);
        const { data } = pen.getImageData(0, 0, city.width, city.height);
        const wanted = [1, 3, 5].map((start) => parseInt(hex.slice(start, start + 2), 16));
        const places = [];
        for (let at = 0; at < data.length; at += 4) {
            if (data[at + 3] > 10 && wanted.every((value, channel) => Math.abs(data[at + channel] - value) <= tolerance)) places.push(at / 4);
        }
        const some = places.filter((_, index) => index % Math.ceil(places.length / 1000) === 0);
        return { count: places.length, places: some.map((at) => ({ x: at % city.width, y: Math.floor(at / city.width) })) };
    }, [hex, tolerance]);
}

/** Zooms about the centre with the mouse wheel. A factor above 1 zooms out. */
export async function zoom(page, factor) {
    await page.hover("#city");
    await page.mouse.wheel(0, Math.log(factor) / 0.0018);
}
