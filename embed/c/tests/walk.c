// The reference run, which every language repeats. Its component is generated from the Rust
// declaration.

#include <inttypes.h>

#include "check.h"
#include "health.h"

typedef struct Hit {
    ThrongHandle by;
    float amount;
} Hit;

static ThrongType hit;

static void strike(void* user, const ThrongBatch* batch) {
    CHECK(user == NULL);
    for (uint32_t row = 0; row < batch->count; ++row) {
        uint64_t bits;
        Hit blow = {0, 4};
        OK(throng_batch_random(batch, row, 0, &bits));
        OK(throng_batch_handle(batch, row, &blow.by));
        if (bits % 64 == 0) OK(throng_batch_send(batch, blow.by, &(ThrongValue){hit, &blow}));
    }
}

static void suffer(void* user, const ThrongBatch* batch) {
    CHECK(user == NULL && batch->count == 1);
    const Hit* blow = batch->columns.items[0];
    Health* health = batch->columns.items[1];
    health->points -= blow->amount;
    health->scars[1] += 1;
    health->mood = Health_mood_Cross;
    health->last_hit_by = blow->by;
}

static void heal(void* user, const ThrongBatch* batch) {
    CHECK(user == NULL);
    Health* healths = batch->columns.items[0];
    const float* per_second = batch->columns.items[1];
    for (uint64_t row = 0; row < batch->count; ++row) healths[row].points += *per_second * batch->time.dt_seconds;
}

static void add_systems(ThrongWorldId world) {
    const ThrongField fields[] = {{"by", offsetof(Hit, by), 1, THRONG_SCALAR_HANDLE, NULL},
                                  {"amount", offsetof(Hit, amount), 1, THRONG_SCALAR_F32, NULL},
                                  {"per_second", 0, 1, THRONG_SCALAR_F32, NULL}};
    ThrongType health, healing;
    OK(Health_declare(&health));
    OK(throng_type_declare("Hit", sizeof(Hit), fields, 2, &hit));
    OK(throng_type_declare("Healing", sizeof(float), fields + 2, 1, &healing));
    OK(throng_world_give_new_stubs(world, THRONG_KIND_SET_PEOPLE, &(ThrongValue){health, &(Health){.points = 100}}));
    OK(throng_world_set_resource(world, &(ThrongValue){healing, &(float){2}}));
    const ThrongTerm terms[3][2] = {{{THRONG_USE_WITH, health}, {THRONG_USE_SEND, hit}},
                                    {{THRONG_USE_RECEIVE, hit}, {THRONG_USE_WRITE, health}},
                                    {{THRONG_USE_WRITE, health}, {THRONG_USE_READ_RESOURCE, healing}}};
    ThrongSystemOptions options = throng_default_system_options();
    OK(throng_world_add_system(world, &options, terms[0], 2, strike, NULL));
    OK(throng_world_add_system(world, &options, terms[1], 2, suffer, NULL));
    options.phase = THRONG_PHASE_POST_PHYSICS;
    OK(throng_world_add_system(world, &options, terms[2], 2, heal, NULL));
}

// Runs the tasks last to first, and counts them.
static void backwards(void* user, uint32_t tasks, ThrongJob job, void* context) {
    *(uint32_t*)user += tasks;
    while (tasks > 0) job(context, --tasks, 0);
}

static void walk(ThrongWorldId world) {
    ThrongCommand answers[64];
    ThrongObserver camera = throng_default_observer();
    camera.facing = (ThrongVector){1, 0.5f, 0};
    camera.velocity = (ThrongVector){8, 0, 0};
    ThrongInput input = throng_default_input();
    input.dt_seconds = 1.0 / 32;
    input.observers = (ThrongObserverList){&camera, 1};
    input.commands.items = answers;
    uint64_t actors = 0;
    ThrongFrame frame;
    for (int step = 0; step < 160; ++step) {
        camera.position = camera.eye = (ThrongPoint){step / 4.0 - 30, 8, 1.75};
        OK(throng_world_play_scene(world, &camera, 1));
        const size_t before = allocations;
        OK(throng_world_step(world, &input, &frame));
        CHECK(allocations == before);
        input.commands.count = 0;
        for (size_t index = 0; index < frame.events.count; ++index) {
            const ThrongEventKind* event = &frame.events.items[index].kind;
            if (event->tag != THRONG_EVENT_KIND_BUILD_ACTOR) continue;
            answers[input.commands.count++] = throng_command_actor_built(event->build_actor.token, ++actors);
        }
    }
    CHECK(frame.actors.count > 0 && frame.parked_cars.count > 0 && frame.thinking.minds > 0);
    printf("%016" PRIx64 "\n", hash_of(world));
}

void print_the_walk(void) {
    ThrongAxes axes;
    ThrongSceneId scene;
    ThrongCityId city;
    uint32_t tasks = 0;
    OK(throng_axes_of(THRONG_ENGINE_THRONG, &axes));
    OK(throng_scene_open(scene_path, &scene));
    OK(throng_scene_bake(scene, &axes, &city));
    for (int has_systems = 0; has_systems < 2; ++has_systems) {
        ThrongWorldId world;
        OK(throng_scene_start(scene, city, 0, &world));
        OK(throng_world_set_executor(world, 4, backwards, &tasks));
        if (has_systems) add_systems(world);
        walk(world);
        OK(throng_world_destroy(world));
    }
    CHECK(tasks > 0);
    OK(throng_city_destroy(city));
    OK(throng_scene_destroy(scene));
}
