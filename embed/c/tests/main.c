// Tests the C API as a host uses it, and prints the hashes of the reference run.

#include <stdatomic.h>

#include "check.h"

const char* scene_path;
size_t allocations;

static void* allocate(void* user, size_t size, size_t align) {
    CHECK(user == &allocations);
    atomic_fetch_add((_Atomic size_t*)user, 1);
    // The size is stored before the block, to detect a release with a different size.
    const size_t before = align < sizeof(size_t) ? sizeof(size_t) : align;
    void* block = NULL;
    CHECK(posix_memalign(&block, before, before + size) == 0);
    *(size_t*)block = size;
    return (char*)block + before;
}

static void release(void* user, void* block, size_t size, size_t align) {
    size_t* start = (size_t*)((char*)block - (align < sizeof(size_t) ? sizeof(size_t) : align));
    CHECK(user == &allocations && *start == size);
    free(start);
}

ThrongCityId street(ThrongEngine engine) {
    ThrongAxes axes;
    OK(throng_axes_of(engine, &axes));
    const double metre = axes.units_per_metre;
    ThrongPoint ends[2][2];
    ThrongLanePlan lanes[2];
    for (int index = 0; index < 2; ++index) {
        double north[3] = {0, 0, 0};
        north[axes.north / 2] = (axes.north % 2 ? -metre : metre) * (index ? -4 : 4);
        ends[index][0] = (ThrongPoint){-200 * metre, north[1], north[2]};
        ends[index][1] = (ThrongPoint){200 * metre, north[1], north[2]};
        OK(throng_lane_plan_for(index ? THRONG_LANE_KIND_ROAD : THRONG_LANE_KIND_FOOTWAY, &lanes[index]));
        lanes[index].id = 1 + index;
        lanes[index].from = 2 * index;
        lanes[index].to = 2 * index + 1;
        lanes[index].points = (ThrongPointList){ends[index], 2};
    }
    ThrongCityPlan plan = throng_default_city_plan();
    plan.lanes = (ThrongLanePlanList){lanes, 2};
    ThrongMapId map;
    ThrongCityId city;
    OK(throng_map_from_plan(&plan, &axes, &map));
    OK(throng_map_bake(map, &city));
    OK(throng_map_destroy(map));
    return city;
}

ThrongWorldId world_in(ThrongCityId city, uint16_t tag) {
    ThrongConfig config = throng_default_config();
    config.tag = tag;
    config.limits.entities = 256;
    config.limits.queue_bytes = 1 << 16;
    OK(throng_budgets_for(400, 100, 8, &config.budgets));
    ThrongWorldId world;
    OK(throng_world_create(city, &config, &world));
    return world;
}

ThrongFrame run(ThrongWorldId world, int steps) {
    const ThrongObserver camera = throng_default_observer();
    ThrongInput input = throng_default_input();
    input.observers = (ThrongObserverList){&camera, 1};
    ThrongFrame frame;
    do {
        OK(throng_world_step(world, &input, &frame));
    } while (--steps > 0);
    return frame;
}

ThrongHandle spawn_at(ThrongWorldId world, ThrongPoint position) {
    ThrongSpawn spawn = throng_default_spawn();
    spawn.position = position;
    spawn.priority = THRONG_PRIORITY_STORY;
    spawn.force = true;
    const ThrongCommand command = throng_command_spawn(spawn);
    ThrongReply reply;
    OK(throng_world_submit(world, &command, &reply));
    return reply.stub;
}

uint64_t hash_of(ThrongWorldId world) {
    uint64_t hash;
    OK(throng_world_state_hash(world, &hash));
    return hash;
}

int main(int count, char** arguments) {
    CHECK(count == 2);
    scene_path = arguments[1];
    OK(throng_set_allocator(allocate, release, &allocations));
    FAILS(throng_set_allocator(allocate, release, NULL), OUT_OF_TURN, "must be the first call");
    ThrongVersion version;
    OK(throng_version(&version));
    CHECK(version.api_level == THRONG_API_LEVEL && strchr(version.name, '.') && allocations > 0);

    test_misuse();
    test_axes();
    test_places();
    test_classes();
    test_explaining();
    test_replication();
    test_worlds();
    test_systems();
    print_the_walk();
}
