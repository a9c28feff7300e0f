// The same street gives the same state in each engine's axes, and its cars have the positions and
// headings that the engine expects.

#include "check.h"

typedef struct Expected {
    ThrongEngine engine;
    // A point 4 m south of the origin, and the yaw of a model that faces east.
    ThrongPoint south;
    float east_turns;
} Expected;

static const Expected engines[] = {
    {THRONG_ENGINE_THRONG, {0, -4, 0}, 0},    {THRONG_ENGINE_GODOT, {0, 0, 4}, 0.75f},
    {THRONG_ENGINE_BEVY, {0, 0, 4}, 0.75f},   {THRONG_ENGINE_GLTF, {0, 0, 4}, 0.25f},
    {THRONG_ENGINE_UNITY, {0, 0, -4}, 0.25f}, {THRONG_ENGINE_UNREAL, {0, 400, 0}, 0},
};

static bool is_near(double a, double b) { return fabs(a - b) < 0.01 * (1 + fabs(b)); }

static uint64_t check_engine(const Expected* expected) {
    const ThrongCityId city = street(expected->engine);
    const ThrongWorldId world = world_in(city, 0);
    const ThrongFrame frame = run(world, 30);
    const ThrongInstances* cars = &frame.stubs.vehicles;
    const double metre = expected->engine == THRONG_ENGINE_UNREAL ? 100 : 1;
    CHECK(cars->x.count > 0);
    for (size_t row = 0; row < cars->x.count; ++row) {
        CHECK(is_near(cars->y.items[row], expected->south.y) && is_near(cars->z.items[row], expected->south.z));
        CHECK(cars->heading.items[row] == (uint16_t)(expected->east_turns * 65536));
        const double speed_mps = (cars->x.items[row] - cars->previous_x.items[row]) * 60 / metre;
        CHECK(fabs(speed_mps - cars->speed.items[row] / 100.0) < 0.3);
    }

    // The corners of the box are swapped on every mirrored axis.
    const ThrongPoint from = {-300 * metre, expected->south.y / 2 - metre, expected->south.z / 2 - metre};
    const ThrongPoint to = {300 * metre, expected->south.y * 2 + metre, expected->south.z * 2 + metre};
    ThrongHandle found[200];
    uint64_t count, cars_found = 0;
    OK(throng_world_stubs_in_box(world, &from, &to, found, 200, &count));
    for (size_t index = 0; index < count; ++index) {
        ThrongStub stub;
        OK(throng_world_stub(world, found[index], &stub));
        if (stub.kind != THRONG_KIND_VEHICLE) continue;
        CHECK(is_near(stub.position.y, expected->south.y) && is_near(stub.position.z, expected->south.z));
        CHECK(is_near(stub.heading, expected->east_turns * 6.2831853));
        ++cars_found;
    }
    CHECK(cars_found == cars->x.count);

    const uint64_t hash = hash_of(world);
    OK(throng_world_destroy(world));
    OK(throng_city_destroy(city));
    return hash;
}

void test_axes(void) {
    const uint64_t hash = check_engine(&engines[0]);
    for (size_t index = 1; index < sizeof engines / sizeof *engines; ++index) {
        CHECK(check_engine(&engines[index]) == hash);
    }
}
