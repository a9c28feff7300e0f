// Prints the hash of the reference run, in glTF's axes. The type checker also reads this file, to test
// the package's types.

import { readFileSync } from "node:fs";
import { argv } from "node:process";
import { load } from "throng-sim";

const throng = await load();
const scene = throng.Scene.parse(readFileSync(argv[2]), argv[2]);
const world = scene.start(scene.bake(throng.axesOf("gltf")), 0);

/** @type {import("throng-sim").Given<import("throng-sim").Command>[]} */
let commands = [];
let actors = 0n;
for (let step = 0; step < 160; step++) {
    const eye = { x: step / 4 - 30, y: 1.75, z: -8 };
    const observers = [{ position: eye, eye, facing: { x: 1, z: -0.5 }, velocity: { x: 8 } }];
    world.playScene(observers);
    const frame = world.step({ dtSeconds: 1 / 32, observers, commands });
    commands = [];
    for (const { kind } of frame.events) {
        if (kind.tag === "buildActor") commands.push({ tag: "actorBuilt", token: kind.token, actor: ++actors });
    }
}
console.log(world.stateHash().toString(16).padStart(16, "0"));
