// Every misuse by a host is rejected with its cause, and changes nothing.

#include "check.h"

static void every_call_refuses_null_pointers_and_destroyed_objects(void) {
    ThrongAxes axes;
    ThrongSceneId scene;
    ThrongMapId map;
    ThrongFacadeId facade;
    ThrongType tag;
    const ThrongCityPlan plan = throng_default_city_plan();
    OK(throng_axes_of(THRONG_ENGINE_THRONG, &axes));
    OK(throng_scene_open(scene_path, &scene));
    OK(throng_map_from_plan(&plan, &axes, &map));
    const ThrongCityId city = street(THRONG_ENGINE_THRONG);
    const ThrongWorldId world = world_in(city, 0);
    OK(throng_type_declare("Tag", 0, NULL, 0, &tag));
    OK(throng_world_register(world, tag, THRONG_KIND_SET_PEOPLE));
    OK(throng_world_facade(world, spawn_at(world, (ThrongPoint){0, 4, 0}), tag, &facade));
    run(world, 2);
    ThrongReplicatorId replicator;
    ThrongMirrorId mirror;
    const ThrongWorldId clients_world = world_in(city, 1);
    const ThrongServerSettings server_settings = throng_default_server_settings();
    const ThrongMirrorSettings mirror_settings = throng_default_mirror_settings();
    OK(throng_replicator_create(world, &server_settings, &replicator));
    OK(throng_mirror_create(clients_world, &mirror_settings, &mirror));

    const uint64_t hash = hash_of(world);
#define CALL(has_id, has_pointer, call) \
    if (has_pointer) CHECK(call != THRONG_STATUS_OK && !strstr(throng_message(), "a bug in Throng"))
#include "calls.generated.h"
#undef CALL
    CHECK(hash_of(world) == hash);
#define CALL(has_id, has_pointer, call) CHECK(call != THRONG_STATUS_PANIC)
#include "calls.generated.h"
#undef CALL

    FAILS(throng_world_destroy(city), STALE, "world is zero, destroyed, or another kind of id");
    OK(throng_world_destroy(world));
    OK(throng_facade_destroy(facade));
    OK(throng_replicator_destroy(replicator));
    OK(throng_mirror_destroy(mirror));
    OK(throng_world_destroy(clients_world));
    OK(throng_city_destroy(city));
    OK(throng_map_destroy(map));
    OK(throng_scene_destroy(scene));
#define CALL(has_id, has_pointer, call) \
    if (has_id) CHECK(has_pointer ? call != THRONG_STATUS_OK : call == THRONG_STATUS_STALE)
#include "calls.generated.h"
#undef CALL
    FAILS(throng_world_destroy(world), STALE, "world");
    OK(throng_world_destroy(0));
}

static void stale_handles_and_those_of_a_destroyed_world_find_nothing(ThrongCityId city) {
    const ThrongWorldId first = world_in(city, 1);
    const ThrongHandle gone = spawn_at(first, (ThrongPoint){0, 4, 0});
    const ThrongHandle kept = spawn_at(first, (ThrongPoint){9, 4, 0});
    ThrongCommand command = throng_command_despawn(gone, true);
    ThrongReply reply;
    ThrongStub stub;
    OK(throng_world_submit(first, &command, &reply));
    run(first, 5);
    FAILS(throng_world_stub(first, gone, &stub), NOT_FOUND, "handle");
    FAILS(throng_world_submit(first, &command, &reply), STALE, "stub is null, stale or from another world");
    OK(throng_world_stub(first, kept, &stub));
    OK(throng_world_destroy(first));
    FAILS(throng_world_stub(first, kept, &stub), STALE, "world");

    // The next world has a stub in the same slot.
    const ThrongWorldId second = world_in(city, 2);
    spawn_at(second, (ThrongPoint){0, 4, 0});
    spawn_at(second, (ThrongPoint){9, 4, 0});
    command = throng_command_kill(kept);
    FAILS(throng_world_stub(second, kept, &stub), NOT_FOUND, "handle");
    FAILS(throng_world_submit(second, &command, &reply), STALE, "stub");
    OK(throng_world_destroy(second));
}

static void a_shorter_config_has_the_defaults_for_the_rest(ThrongCityId city) {
    // The allocation has exactly this size, so that a memory checker sees any access beyond it.
    const uint32_t size = offsetof(ThrongConfig, corpses);
    unsigned char* older = malloc(size);
    CHECK(older != NULL);
    ThrongConfig config = {.size = sizeof config};
    const uint64_t seed = 99;
    memcpy(older, &size, sizeof size);
    OK(throng_config_defaults((ThrongConfig*)older));
    memcpy(older + offsetof(ThrongConfig, seed), &seed, sizeof seed);
    ThrongWorldId world;
    OK(throng_world_create(city, (ThrongConfig*)older, &world));
    OK(throng_world_config(world, (ThrongConfig*)older));
    OK(throng_world_config(world, &config));
    CHECK(config.seed == 99 && config.limits.commands == 4096 && config.corpses.outer_m == 150);
    CHECK(memcmp(older, &size, sizeof size) == 0);
    free(older);

    config.size = 0;
    FAILS(throng_world_configure(world, &config), INVALID, "config has a size that is not set");
    config.size = size + 2;
    FAILS(throng_world_configure(world, &config), INVALID, "size");
    config.size = sizeof config + 8;
    FAILS(throng_world_configure(world, &config), UNSUPPORTED, "newer");
    config.size = sizeof config;
    config.dot_output = 9;
    FAILS(throng_world_configure(world, &config), INVALID, "ThrongConfig.dot_output is not a value of");
    OK(throng_world_destroy(world));
}

static void a_malformed_command_fails_alone(ThrongCityId city) {
    const ThrongWorldId world = world_in(city, 0);
    const ThrongCommand commands[] = {
        {.tag = 999},
        throng_command_set_hour(99),
        throng_command_set_priority(1, 200),
        throng_command_set_hour(3),
    };
    ThrongInput input = throng_default_input();
    input.commands = (ThrongCommandList){commands, 4};
    ThrongFrame frame;
    OK(throng_world_step(world, &input, &frame));
    CHECK(frame.replies.count == 4 && frame.replies.items[2].status == THRONG_STATUS_INVALID);
    CHECK(frame.replies.items[3].status == THRONG_STATUS_OK && fabsf(frame.hour - 3) < 0.01f);

    const uint64_t hash = hash_of(world);
    input.commands = (ThrongCommandList){commands + 3, SIZE_MAX};
    FAILS(throng_world_step(world, &input, &frame), FULL, "commands has more than the limit of 4096");
    input.commands = (ThrongCommandList){NULL, 1};
    FAILS(throng_world_step(world, &input, &frame), INVALID, "commands is null");
    input.commands = (ThrongCommandList){commands + 2, 2};
    input.dt_seconds = NAN;
    FAILS(throng_world_step(world, &input, &frame), INVALID, "dt_seconds must be from 0");
    CHECK(hash_of(world) == hash);

    FAILS(throng_world_check_reply(world, 0), INVALID, "ThrongCommand.tag is not one of its tags");
    FAILS(throng_world_check_reply(world, 1), INVALID, "hour must be from 0 to 24");
    FAILS(throng_world_check_reply(world, 2), INVALID, "priority is not a value of ThrongPriority");
    OK(throng_world_check_reply(world, 3));
    FAILS(throng_world_check_reply(world, 4), NOT_FOUND, "index");
    FAILS(throng_world_end(world, &frame), OUT_OF_TURN, "end");
    OK(throng_world_destroy(world));
}

static void bad_files_and_axes_are_named(void) {
    ThrongSceneId scene;
    ThrongMapId map;
    ThrongAxes axes;
    const uint8_t text[] = "hour = 25";
    FAILS(throng_scene_parse(text, sizeof text - 1, "a.toml", &scene), FILE, "a.toml:1: hour: must be");
    FAILS(throng_scene_open("no such.toml", &scene), FILE, "no such.toml: no such file");
    FAILS(throng_scene_open("\xff.toml", &scene), INVALID, "path is not UTF-8");
    OK(throng_axes_of(THRONG_ENGINE_UNITY, &axes));
    FAILS(throng_map_from_bytes(text, sizeof text, &axes, &map), FILE, "wrong kind of file");
    axes.up = THRONG_AXIS_MINUS_X;
    FAILS(throng_map_from_bytes(text, sizeof text, &axes, &map), INVALID, "axes.up is taken");
}

void test_misuse(void) {
    every_call_refuses_null_pointers_and_destroyed_objects();
    const ThrongCityId city = street(THRONG_ENGINE_THRONG);
    stale_handles_and_those_of_a_destroyed_world_find_nothing(city);
    a_shorter_config_has_the_defaults_for_the_rest(city);
    a_malformed_command_fails_alone(city);
    bad_files_and_axes_are_named();
    OK(throng_city_destroy(city));
}
