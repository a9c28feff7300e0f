// Measures the stream to a page that shows the whole of a scene, with every overlay on:
// `THRONG=target/release/throng node inspect/browser/stream.js fixtures/metropolis.toml`.

import { THRONG, launch, number, open, until, zoom } from "./session.js";

const SECONDS = 15;

const browser = await launch();
const { page, close } = await open(browser, [THRONG, "view", "--port", "0", "--threads", "1", process.argv[2]], { width: 1600, height: 940 });
await page.addInitScript(() => {
    window.sizes = [];
    window.WebSocket = class extends WebSocket {
        constructor(address) {
            super(address);
            this.addEventListener("message", ({ data }) => window.sizes.push(data.byteLength));
        }
    };
    // Turn drawing off: software rendering would slow the page down, and the server sends less to a slow page.
    WebGL2RenderingContext.prototype.drawArraysInstanced = () => {};
    window.requestAnimationFrame = (draw) => setTimeout(draw, 1000);
});
await page.reload();
await until("the fill was over", async () => (await number(page, "frame")) > 200);
await page.evaluate(() => {
    document.querySelectorAll("[name=overlay]").forEach((box) => (box.checked = true));
    document.querySelector("#whole").click();
});
for (const view of ["the whole city", "a tenth of its width", "a hundredth"]) {
    const [frame] = await Promise.all([number(page, "frame"), page.evaluate(() => (window.sizes = []))]);
    await page.waitForTimeout(SECONDS * 1000);
    const [sizes, frames] = [await page.evaluate(() => window.sizes), (await number(page, "frame")) - frame];
    const megabytes = sizes.reduce((sum, size) => sum + size, 0) / 1e6;
    const [updates, rate, steps] = [sizes.length, megabytes, frames].map((total) => (total / SECONDS).toFixed(2));
    console.log(`${view}: ${rate} MB/s in ${updates} updates and ${steps} steps per second. ${await page.textContent("#state")}`);
    await zoom(page, 0.1);
}
await close();
await browser.close();
