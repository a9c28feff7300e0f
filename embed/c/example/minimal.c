// The smallest host in C: a generated city, one camera, and actors built on request.

#include <stdio.h>
#include <stdlib.h>
#include <throng.h>

static void check(ThrongStatus status) {
    if (status == THRONG_STATUS_OK) return;
    fprintf(stderr, "throng: %s\n", throng_message());
    exit(1);
}

int main(void) {
    ThrongAxes axes;
    ThrongMapId map;
    ThrongCityId city;
    ThrongWorldId world;
    ThrongCitySpec spec = throng_default_city_spec();
    spec.size_m = 800;
    const ThrongConfig config = throng_default_config();
    check(throng_axes_of(THRONG_ENGINE_THRONG, &axes));
    check(throng_map_generate(&spec, &axes, &map));
    check(throng_map_bake(map, &city));
    check(throng_world_create(city, &config, &world));

    const ThrongObserver camera = throng_default_observer();
    ThrongInput input = throng_default_input();
    input.observers = (ThrongObserverList){&camera, 1};
    ThrongFrame frame;
    uint64_t actors_built = 0;
    for (int step = 0; step < 120; ++step) {
        check(throng_world_step(world, &input, &frame));
        for (size_t index = 0; index < frame.events.count; ++index) {
            const ThrongEventKind* event = &frame.events.items[index].kind;
            if (event->tag != THRONG_EVENT_KIND_BUILD_ACTOR) continue;
            const ThrongCommand answer = throng_command_actor_built(event->build_actor.token, ++actors_built);
            ThrongReply reply;
            check(throng_world_submit(world, &answer, &reply));
        }
    }
    printf("%zu stubs on foot, and %zu actors\n", frame.stubs.people.x.count, frame.actors.count);

    check(throng_world_destroy(world));
    check(throng_city_destroy(city));
    check(throng_map_destroy(map));
}
