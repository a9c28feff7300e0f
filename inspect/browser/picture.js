// Makes the manual's picture: `THRONG=target/release/throng node inspect/browser/picture.js`.

import { THRONG, launch, number, open, pixels, until, zoom } from "./session.js";

const browser = await launch();
const { page, close } = await open(browser, [THRONG, "view", "--port", "0"], { width: 1600, height: 940 });
await until("the plots were full", async () => (await number(page, "frame")) > 800);
await zoom(page, 1.05);
await page.click("#pause");
await page.waitForTimeout(2000);
const { places } = await pixels(page, "#ff5c8a");
await until("a person was selected", async () => {
    await page.click("#city", { position: places.splice(places.length >> 1, 7)[0] });
    await page.waitForTimeout(500);
    return /^person/.test(await page.textContent("#subject"));
});
await page.screenshot({ path: "docs/inspector.png" });
await close();
await browser.close();
