// Starts a program that serves the inspector, and opens its page in Chromium.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

/** The program under test. */
export const THRONG = process.env.THRONG ?? "target/debug/throng";

const PATIENCE_MS = Number(process.env.PATIENCE_SECONDS ?? 90) * 1000;

/** How many updates each page has had. */
const received = new WeakMap();

export function launch() {
    const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
    // It draws in software, and talks to nothing but the page's own server.
    const args = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader", "--no-proxy-server"];
    return chromium.launch({ executablePath, args });
}

/** Gives the page, what it has written to the console, and a function that ends both. */
export async function open(browser, command, viewport = { width: 1200, height: 800 }) {
    const program = spawn(command[0], command.slice(1), { stdio: ["ignore", "pipe", "inherit"] });
    const end = () => program.kill();
    process.on("exit", end);
    const ended = once(program, "exit").then(() => ["it ended"]);
    const [line] = await Promise.race([once(createInterface(program.stdout), "line"), ended]);
    const page = await browser.newPage({ viewport });
    const errors = [];
    page.on("console", (message) => message.type() === "error" && errors.push(message.text()));
    page.on("pageerror", (error) => errors.push(error.message));
    page.on("websocket", (socket) => socket.on("framereceived", () => received.set(page, (received.get(page) ?? 0) + 1)));
    page.setDefaultTimeout(PATIENCE_MS);
    await page.goto(line.match(/http:\S+/)[0]);
    return { page, errors, close: () => page.close().finally(() => process.off("exit", end) && end()) };
}

/** Waits until a function gives something that is true, and gives that. */
export async function until(what, look) {
    for (const start = Date.now(); Date.now() - start < PATIENCE_MS; await new Promise((done) => setTimeout(done, 100))) {
        const found = await look();
        if (found) return found;
    }
    throw new Error(`it never happened that ${what}`);
}

/** Waits for so many updates, and for the last to be drawn. Time would be no measure on a busy machine. */
export async function updates(page, count) {
    const start = received.get(page) ?? 0;
    await until("updates came", () => received.get(page) >= start + count);
    await page.evaluate(() => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done))));
}

export const number = async (page, id) => Number((await page.textContent(`#${id}`)).replaceAll(",", ""));

/** Picks one of the views or tools. */
export const choose = (page, name) => page.getByText(name, { exact: true }).click();

/** How many pixels of the picture have nearly a colour, and where up to a thousand of them are. */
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

/** Zooms by the wheel, about the middle. Above one is out. */
export async function zoom(page, factor) {
    await page.hover("#city");
    await page.mouse.wheel(0, Math.log(factor) / 0.0018);
}
