import assert from "node:assert/strict";
import { test } from "node:test";
import { load } from "throng-sim";

const throng = await load();
const axes = throng.axesOf("gltf");
const city = throng.Map.generate({ sizeM: 500 }, axes).bake();
const input = { dtSeconds: 0.1, observers: [{ facing: { x: 1 } }] };

function busyWorld() {
    const world = throng.World.create(city, { seed: 3, budgets: throng.budgetsFor(2000, 300, 10) });
    for (let step = 0; step < 20; step++) world.step(input);
    return world;
}

test("columns are views of the module's memory, and outlive its growth", () => {
    const frame = busyWorld().step(input);
    const { x, y, heading } = frame.stubs.people;
    assert.ok(x instanceof Float32Array && heading instanceof Uint16Array && x.length > 20);
    assert.equal(x.buffer, heading.buffer);
    assert.ok(y.every((height) => Math.abs(height) < 20));
    const before = [...x];
    assert.throws(() => throng.Map.fromBytes(new Uint8Array(x.buffer.byteLength), axes), { status: "file" });
    assert.equal(x.length, 0);
    assert.deepEqual([...frame.stubs.people.x], before);
});

test("a frame that is over cannot be read", () => {
    const world = busyWorld();
    const frame = world.step(input);
    const { parkedCars } = frame;
    world.stubs();
    assert.ok(parkedCars.at(-1));
    world.step(input);
    assert.throws(() => frame.stubs.people.x, { status: "stale" });
    assert.throws(() => parkedCars.at(0), { status: "stale" });
});

test("commands, replies and queries", () => {
    const world = busyWorld();
    const place = city.nearestLane({ x: 20, z: -30 }, "person", 100).position;
    const { stub } = world.submit({ tag: "spawn", spawn: { position: place, priority: "story", force: true } });
    world.step(input);
    assert.ok(world.stubsWithin(place, 3).includes(stub));
    assert.equal(world.stub(stub).handle, stub);
    assert.equal(world.stub(0n), undefined);
    assert.ok(world.stubs().length > 64);
    assert.equal(world.nearestStubs(place, 3).length, 3);
});

test("a snapshot restores, and what was read can be given back", () => {
    const [world, other] = [busyWorld(), busyWorld()];
    world.step(input);
    other.restore(world.snapshot());
    assert.equal(other.stateHash(), world.stateHash());
    const [config, demand, behaviour] = [world.config(), world.demand(), world.behaviour()];
    world.configure(config);
    world.setDemand(demand);
    world.setBehaviour(behaviour);
    assert.deepEqual([world.config(), world.demand(), world.behaviour()], [config, demand, behaviour]);
    assert.equal(config.seed, 3n);
});

test("bad input is named, and changes nothing", () => {
    const world = busyWorld();
    const hash = world.stateHash();
    for (const [call, message] of [
        [() => world.step({ dt: 1 }), /the field `dt` of input must be one of .*dtSeconds/],
        [() => world.step({ dtSeconds: NaN }), /dt/],
        [() => world.step({ observers: [{ eye: [1, 2, 3] }] }), /input.observers\[0\].eye must be an object/],
        [() => world.step({ observers: {} }), /must be a list/],
        [() => world.submit({ tag: "fly" }), /command.tag must be one of/],
        [() => world.dotCount("bird"), /kind must be one of person, vehicle/],
        [() => world.stub(-1), /whole number/],
        [() => throng.World.create(world, {}), /must be a City/],
        [() => world.restore(new Uint8Array(9)), /snapshot/],
        [() => throng.Scene.parse(new TextEncoder().encode("version = 1\nsed = 2"), "é.toml"), /é.toml/],
        [() => throng.Scene.open("scene.toml"), /scene.toml/],
        [() => world.setThreads(2), /must be 1 in WebAssembly/],
    ]) {
        assert.throws(call, { name: "ThrongError", message });
    }
    assert.equal(world.stateHash(), hash);
    world.destroy();
    assert.throws(() => world.stateHash(), { status: "stale" });
});

test("a mirror shows its server's people", () => {
    const [server, world] = [0, 1].map(() => throng.World.create(city, { seed: 3 }));
    const replicator = throng.Replicator.create(server, { clients: 1 });
    const [client, mirror] = [replicator.connect({}), throng.Mirror.create(world, {})];
    for (let step = 0; step < 40; step++) {
        mirror.step(input);
        if (mirror.packet()) replicator.receive(client, mirror.packet());
        replicator.apply(0.1);
        server.step({ dtSeconds: 0.1, observers: replicator.observers() });
        replicator.replicate();
        for (let index = 0, packet; (packet = replicator.packet(client, index)); index++) mirror.receive(packet);
    }
    const frame = mirror.step(input);
    assert.equal(mirror.connection(), "live");
    assert.ok(frame.stubs.people.x.length > 20);
    const copy = world.stub(world.nearestStubs({}, 1)[0].stub);
    assert.equal(server.stubById(copy.id).look, copy.look);
    assert.throws(() => mirror.receive([9]), { message: /malformed/ });

    const earlier = world.frame();
    mirror.step(input);
    assert.throws(() => earlier.stubs.people.x, { status: "stale" });
});
