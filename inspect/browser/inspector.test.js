// Drives the inspector in Chromium as a user would, and checks what the page shows.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";

import { THRONG, choose, launch, number, open, pixels, until, updates, zoom } from "./session.js";

const GAME = process.env.GAME ?? "target/debug/examples/game";
const PICTURES = "target/work/inspector";
const [DOT, STUB, ACTOR] = ["#4fc3e8", "#ffc857", "#ff5c8a"];
const [ASPHALT, POLICE, SHOT] = ["#585a5f", "#2f6bff", "#ff2d2d"];
const SCENE = `
[city]
size_m = 1200
[budgets]
dots = 3000
stubs = 500
actors = 30
[[cameras]]
kind = "walk"
speed_mps = 0
`;

const browser = await launch();
const folder = mkdtempSync(join(tmpdir(), "throng-"));
mkdirSync(PICTURES, { recursive: true });
after(() => browser.close().finally(() => rmSync(folder, { recursive: true })));

function file(name, text) {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
}

const view = (text = SCENE) => [THRONG, "view", "--port", "0", "--threads", "1", file("scene.toml", text)];

/** Runs a test in a new page, which must log no error. A final screenshot is saved. */
function withPage(name, command, body) {
    test(name, async () => {
        const { page, errors, close } = await open(browser, command(), { width: 1120, height: 720 });
        try {
            await until("actors were attached", async () => errors.length > 0 || (await number(page, "actors")) > 0);
            assert.deepEqual(errors, []);
            await body(page);
            assert.deepEqual(errors, []);
        } finally {
            await page.screenshot({ path: join(PICTURES, `${name.split(/\W+/).slice(0, 4).join("-")}.png`) }).finally(close);
        }
    });
}

const shows = (page, id, pattern) => until(`#${id} showed ${pattern}`, async () => (await page.innerText(`#${id}`)).match(pattern));
const drawn = (page, hex, minimum = 1) => until(`${hex} was drawn`, () => pixels(page, hex).then((it) => it.count >= minimum && it));

const overlay = (page, name) => page.locator("nav").getByText(name, { exact: true }).click();
const picture = (page) => page.evaluate(() => document.querySelector("#city").toDataURL());

async function frames(page, count) {
    const start = await number(page, "frame");
    await until("frames passed", async () => (await number(page, "frame")) >= start + count);
}

async function pause(page) {
    await page.click("#pause");
    await shows(page, "pause", /Play/);
}

/** Returns the picture once it has stopped changing. */
function still(page) {
    return until("the picture stopped changing", async () => {
        const before = await picture(page);
        await updates(page, 9);
        return before === (await picture(page)) && before;
    });
}

/** Returns the pixel at which the first observer is drawn. */
const observer = async (page) => (await drawn(page, "#ffffff", 20)).places[20];

/** Clicks on members of a colour until the details of one match the pattern. The world should be paused. */
async function inspect(page, hex, pattern) {
    await still(page);
    const { places } = await drawn(page, hex);
    for (const position of places.filter((_, index) => index % Math.ceil(places.length / 40) === 0)) {
        await page.click("#city", { position, force: true });
        await updates(page, 5);
        const found = (await page.innerText("aside")).match(pattern);
        if (found) return Object.assign(found, { position });
    }
    assert.fail(`no member drawn in ${hex} matches ${pattern}`);
}

withPage("the three tiers are drawn and move, on the map and in the street", view, async (page) => {
    await page.click("#whole");
    const dots = await drawn(page, DOT, 500);
    await drawn(page, STUB, 100);
    await until("dots moved", async () => JSON.stringify(await pixels(page, DOT)) !== JSON.stringify(dots));
    await shows(page, "scale", /^[12]00 m$/);
    await page.click("#follow");
    await zoom(page, 0.15);
    await shows(page, "scale", /^10 m$/);
    await drawn(page, ACTOR, 50);

    const before = await observer(page);
    await page.mouse.down();
    await page.mouse.move(700, 400, { steps: 3 });
    await page.mouse.up();
    await until("the map panned", async () => (await observer(page)).x > before.x + 100);
    await shows(page, "phases", /\d ms, max[^]*move/);
    await shows(page, "use", /stubs \d+%/);
    await page.hover("#phases canvas", { position: { x: 250, y: 20 } });
    await shows(page, "phases", /ms in frame \d+/);

    await choose(page, "Street");
    await until("it was day", async () => (await page.evaluate(() => getComputedStyle(document.querySelector("main")).backgroundImage)).includes("rgb(74, 143, 220)"));
    await drawn(page, ASPHALT, 2000);
    await overlay(page, "Colour by tier");
    const members = async () => JSON.stringify((await pixels(page, "#d04b70", 45)).places);
    const first = await until("actors were in the street", async () => ((await members()).length > 200 ? members() : false));
    await until("the actors moved", async () => (await members()) !== first);
});

withPage("each overlay is drawn when enabled, and removed when disabled", view, async (page) => {
    await pause(page);
    for (const name of ["Keyhole bands", "Signals"]) await overlay(page, name);
    const pictures = [await still(page)];
    for (const name of ["Keyhole bands", "Ledger", "Importance", "Chains", "Signals", "Work points", "Streaming cells"]) {
        await overlay(page, name);
        await until(`${name} was drawn`, async () => !pictures.includes(await still(page)));
        pictures.push(await picture(page));
        assert.ok(await page.locator(`label:has-text("${name}") + .key`).isVisible(), `${name} has a legend`);
        await page.screenshot({ path: join(PICTURES, `${name}.png`) });
        await overlay(page, name);
        await until(`${name} was removed`, async () => (await picture(page)) === pictures[0]);
    }
});

withPage("a member's details are shown, and later the reason for its despawn", view, async (page) => {
    await zoom(page, 0.3);
    await frames(page, 60);
    await pause(page);
    const [, id] = await inspect(page, ACTOR, /Id\s+(\d+)\s+Tier\s+actor, \w+ detail\s+Actor request\s+ready[^]*TASKS[^]*IMPORTANCE\s+Score[^]*actor attached/);

    await page.click("#pause");
    await page.fill("#budget-stubs", "0");
    await page.press("#budget-stubs", "Enter");
    await page.click("#whole");
    await choose(page, "Teleport");
    await page.click("#city", { position: { x: 60, y: 60 } });
    await page.fill("#search", `Person ${id}`);
    await page.press("#search", "Enter");
    await shows(page, "summary", /Despawned [\d.]+ s ago, in frame \d+: \w+/);
    await shows(page, "removals", /pool pressure|out of range/);
    await page.click("#deselect");
    await page.click("dt[data-id]");
    await shows(page, "summary", /Despawn(ed|ing)/);
    await page.fill("#search", "7");
    await page.press("#search", "Enter");
    await shows(page, "summary", /No current or recently despawned stub has this id/);
    await page.press("#search", "Escape");
    await shows(page, "primer", /Dots are far away/);
    assert.equal(await page.inputValue("#search"), "");

    await page.fill("#budget-stubs", "500");
    await page.press("#budget-stubs", "Enter");
    await page.hover("dt[data-id]");
    const list = await page.innerText("#answer");
    await page.evaluate(() => Object.assign(document.querySelector("#hour"), { value: 3 }).dispatchEvent(new Event("input")));
    await frames(page, 120);
    assert.equal(await page.innerText("#answer"), list);
});

withPage("a lane shows why it is not spawning, and is blocked and opened", view, async (page) => {
    await zoom(page, 0.1);
    await pause(page);
    const { position } = await inspect(page, "#283045", /Not spawning[^]*This way\s+\d+ of [\d.]+[^]*State\s+open/);
    const open = await still(page);
    await choose(page, "Block lane");
    await page.click("#city", { position });
    await shows(page, "summary", /Not spawning: it is blocked/);
    await until("the lane was marked", async () => (await picture(page)) !== open);
    await page.click("#city", { position });
    await shows(page, "answer", /State\s+open/);
    await until("the mark was removed", async () => (await picture(page)) === open);
});

withPage("the hour and the budgets change the world", view, async (page) => {
    await page.fill("#hour", "3");
    await shows(page, "time", /^03:0/);
    await until("the night emptied the streets", async () => (await number(page, "dots")) < 1500);
    await page.fill("#budget-actors", "4");
    await page.press("#budget-actors", "Enter");
    await until("there were fewer actors", async () => (await number(page, "actors")) <= 4);
    await page.selectOption("#preset", "medium");
    await until("there were more actors", async () => (await number(page, "actors")) > 30);
    assert.equal(await page.inputValue("#budget-dots"), "20000");
    await page.fill("#budget-dots", "-1");
    await page.press("#budget-dots", "Enter");
    await shows(page, "notice", /whole number from 0 to 14,000,000/);
});

withPage("people flee from a gunshot, and the police respond", view, async (page) => {
    await zoom(page, 0.4);
    await choose(page, "Fire a shot");
    await page.click("#city");
    await shows(page, "notice", /A shot was fired/);
    await drawn(page, SHOT, 30);
    await frames(page, 40);
    await pause(page);
    await choose(page, "Inspect");
    await inspect(page, ACTOR, /(Flee|Cower|TakeCover)\s+active, primary: a gunshot/);

    await page.click("#deselect");
    await page.click("#pause");
    await choose(page, "Call police");
    await page.click("#city");
    await shows(page, "notice", /on their way/);
    await shows(page, "answer", /RESPONSE UNITS\s+Vehicle/);
    await pause(page);
    await page.click("dt[data-id]");
    await shows(page, "answer", /Type\s+police\s+Class\s+\w+\s+Priority\s+quest/);
    await drawn(page, POLICE, 30);
    await page.click("#dismiss");
    await page.click("#pause");
    await shows(page, "answer", /Priority\s+(background|community)|despawned: dismissed/);
});

withPage("observers are driven, teleported and added", view, async (page) => {
    await page.click("#whole");
    await overlay(page, "Keyhole bands");
    const isAt = (place) => async () => (await pixels(page, "#ffffff")).places.some((it) => Math.hypot(it.x - place.x, it.y - place.y) < 3);
    await shows(page, "scale", /^[12]00 m$/);
    const [there, further, second] = [{ x: 200, y: 200 }, { x: 225, y: 200 }, { x: 400, y: 400 }];
    for (const [tool, position] of [["Teleport", there], ["Drive there", further]]) {
        await choose(page, tool);
        await page.click("#city", { position });
        await until(`the observer arrived by ${tool}`, isAt(position));
    }
    await page.keyboard.down("Shift");
    await page.keyboard.down("KeyS");
    await until("the observer moved backwards", async () => (await observer(page)).x < further.x - 15);
    await page.keyboard.up("KeyS");
    await page.keyboard.up("Shift");

    await choose(page, "Add observer");
    await page.click("#city", { position: second });
    await until("there was a second observer", isAt(second));
    await until("the new observer was selected", async () => (await page.inputValue("#observer")) === "Observer 2");
    await page.click("#follow");
    await drawn(page, ACTOR, 10);
    await page.click("#release");
    await until("the new observer was removed", async () => (await page.locator("#observer option").count()) === 1);

    await choose(page, "Street");
    await pause(page);
    const ahead = await still(page);
    await page.hover("#city");
    await page.mouse.down();
    await page.mouse.move(800, 300, { steps: 3 });
    await page.mouse.up();
    assert.equal(await still(page), ahead);
    await page.click("#step-frame");
    await until("the view turned", async () => (await picture(page)) !== ahead);
});

withPage("a frame and a system are stepped, and a rewind reproduces the same picture", view, async (page) => {
    await frames(page, 200);
    await pause(page);
    await still(page);
    const frame = await number(page, "frame");
    await page.click("#step-frame");
    await shows(page, "frame", new RegExp(`^${frame + 1}$`));
    await page.click("#step-system");
    await shows(page, "state", /Next system: observe/);
    await page.click("#step-system");
    await shows(page, "state", /Next system: (?!observe)/);
    assert.ok((await number(page, "stubs")) > 100);
    await page.click("#step-frame");
    await shows(page, "frame", new RegExp(`^${frame + 2}$`));

    const replay = async () => {
        const from = await number(page, "frame");
        await page.fill("#rewind", "0");
        const start = await until("the world was rewound", async () => (await number(page, "frame")) < from && number(page, "frame"));
        assert.ok(start < frame - 60);
        for (let step = 0; step < 5; step++) await page.keyboard.press("Period");
        await shows(page, "frame", new RegExp(`^${start + 5}$`));
        return still(page);
    };
    const now = await still(page);
    await page.fill("#rewind", "0");
    await shows(page, "position", /^0:00 of 0:(?!00)/);
    await page.fill("#rewind", await page.getAttribute("#rewind", "max"));
    await shows(page, "frame", new RegExp(`^${frame + 2}$`));
    const then = await replay();
    assert.ok(then !== now && then === (await replay()));
});

withPage("an edited scene is loaded, and a broken one leaves the old scene running", view, async (page) => {
    file("scene.toml", `hour = "<b>late</b>"${SCENE}`);
    await shows(page, "problem", /scene\.toml:1/);
    await choose(page, "Fire a shot");
    await page.click("#problem");
    await frames(page, 30);
    assert.deepEqual([await page.isVisible("#problem"), await page.isVisible("#notice")], [false, false]);
    file("scene.toml", `hour = 19${SCENE}`);
    await shows(page, "time", /^19:0/);
    assert.equal(await page.isVisible("#problem"), false);
    await drawn(page, STUB, 50);
});

withPage("a recording is opened, and played to its end", view, async (page) => {
    await page.setInputFiles("#recording", file("notes.txt", "not a recording"));
    await shows(page, "problem", /notes.txt: /);
    const recording = join(folder, "run.recording");
    execFileSync(THRONG, ["run", file("other.toml", SCENE), "--hour", "8", "--frames", "150", "--record", recording], { stdio: "ignore" });
    await page.setInputFiles("#recording", recording);
    await shows(page, "time", /^08:0/);
    await shows(page, "state", /The recording has ended/);
    assert.deepEqual([await number(page, "frame"), await page.isVisible("#problem"), await page.isVisible("#hour")], [150, false, false]);
    await drawn(page, STUB, 50);
    assert.equal(await page.innerText("#title"), "run.recording");

    await page.fill("#rewind", "0");
    const start = await until("the world was rewound", async () => (await number(page, "frame")) < 150 && number(page, "frame"));
    await page.click("#step-frame");
    await shows(page, "clock", new RegExp(`frame ${start + 1} of 150`));
    await page.fill("#rewind", await page.getAttribute("#rewind", "max"));
    await shows(page, "frame", /^150$/);
    await page.click("#close");
    await shows(page, "title", /scene.toml/);
});

withPage("a member is followed, and the keys work after a click", view, async (page) => {
    await zoom(page, 0.2);
    await pause(page);
    await inspect(page, ACTOR, /Person[^]*It is walking/);
    await page.click("#follow");
    await page.click("#pause");
    await frames(page, 400);
    await pause(page);
    const [title, { width, height }] = [await page.innerText("#subject"), await page.locator("#city").boundingBox()];
    await still(page);
    await page.keyboard.press("Escape");
    await shows(page, "summary", /Click a person/);
    await page.click("#city", { position: { x: width / 2, y: height / 2 } });
    await until("the same member was in the centre", async () => (await page.innerText("#subject")) === title);

    await page.click("#follow");
    await choose(page, "Street");
    await still(page);
    await page.click("#city", { position: { x: width / 2, y: height / 2 } });
    await updates(page, 6);
    assert.equal(await page.innerText("#subject"), title);
    await page.keyboard.press("ArrowUp");
    await page.keyboard.press("Space");
    await shows(page, "pause", /Pause/);
    assert.ok(await page.isChecked("[value=street]"));
});

withPage("an incomplete overlay is reported, and narrow windows clip nothing", view, async (page) => {
    await overlay(page, "Chains");
    await page.click("#whole");
    await pause(page);
    await still(page);
    const rows = (await pixels(page, "#f472b6", 30)).places.map((it) => it.y);
    const { width, height } = await page.locator("#city").boundingBox();
    assert.ok(Math.max(...rows) - Math.min(...rows) > 0.8 * Math.min(width, height));
    assert.equal(await page.innerText("#state"), "");
    await zoom(page, 4);
    await shows(page, "state", /Zoom in to see the complete overlays/);

    for (const width of [1024, 640]) {
        await page.setViewportSize({ width, height: 720 });
        await updates(page, 3);
        const clipped = await page.evaluate(() => {
            const parts = [...document.querySelectorAll("html, header, header > *, nav, nav button, nav span, aside, figcaption")];
            return parts.filter((it) => it.clientWidth > 0 && it.scrollWidth > it.clientWidth + 1).map((it) => it.outerHTML.slice(0, 60));
        });
        assert.deepEqual(clipped, []);
        await page.screenshot({ path: join(PICTURES, `${width}-wide.png`), fullPage: true });
    }
});

const MARKUP = "<img src=x onerror=console.error(1)><b>bold</b>";

function gameInANamedTown() {
    const name = MARKUP.replaceAll("<", "&lt;");
    const tag = `<tag k="name" v="${name}"/>`;
    file("town.osm", readFileSync("fixtures/maps/town.osm", "utf8").replaceAll(/<tag k="name".*?\/>/g, "").replaceAll("</way>", `${tag}</way>`));
    const archetypes = ["person", "vehicle"].map((kind) => `[[archetypes]]\nname = "${kind} ${MARKUP}"\nkind = "${kind}"\nweight = 1\n`);
    return [GAME, file("town.toml", `[city]\nmap = "town.osm"\n${archetypes.join("")}`)];
}

withPage("a game shows its own components, and names with markup are text", gameInANamedTown, async (page) => {
    assert.deepEqual([await page.innerText("#title"), await page.isVisible("#pause")], ["a running game", false]);
    await zoom(page, 0.4);
    await until("a member was hit", async () => {
        await page.click("#city", { position: (await drawn(page, ACTOR)).places[0], force: true });
        await updates(page, 5);
        return (await page.innerText("aside")).match(/On\s+.*way\/[^]*COMPONENTS\s+Hunger\.seconds\s+\d/);
    });
    assert.equal((await page.innerText("aside")).split(MARKUP).length, 3);
    assert.equal(await page.locator("aside img, aside b").count(), 0);
    await page.fill("#hour", "21");
    await shows(page, "time", /^21:0/);
});
