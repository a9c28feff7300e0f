// The calls on a world other than stepping.

#include "check.h"

static uint8_t* copy(ThrongU8List bytes) {
    uint8_t* kept = malloc(bytes.count);
    CHECK(kept != NULL);
    return memcpy(kept, bytes.items, bytes.count);
}

static void a_recording_is_played_a_step_at_a_time(ThrongCityId city, ThrongU8List bytes, uint64_t hash) {
    const ThrongWorldId world = world_in(city, 0);
    ThrongFrame frame;
    ThrongReplayed replayed;
    ThrongObserver observer;
    uint64_t count;
    FAILS(throng_world_begin_replayed(world), OUT_OF_TURN, "no replay");
    OK(throng_world_start_replay(world, bytes.items, bytes.count));
    while (throng_world_begin_replayed(world) == THRONG_STATUS_OK) {
        FAILS(throng_world_begin_replayed(world), OUT_OF_TURN, "stepped");
        OK(throng_world_end(world, &frame));
    }
    FAILS(throng_world_begin_replayed(world), NOT_FOUND, "step");
    OK(throng_world_replayed(world, &replayed));
    CHECK(replayed.steps == 20 && !replayed.divergence.is_set && hash_of(world) == hash);
    OK(throng_world_observers(world, &observer, 1, &count));
    CHECK(count == 1 && observer.view_m == throng_default_observer().view_m);
    OK(throng_world_destroy(world));
}

static void snapshots_saves_and_recordings_carry_on(ThrongCityId city) {
    const ThrongWorldId world = world_in(city, 0), other = world_in(city, 0);
    OK(throng_world_start_recording(world, 5, (const uint8_t*)"note", 4));
    ThrongStub hero;
    OK(throng_world_stub(world, spawn_at(world, (ThrongPoint){5, 4, 0}), &hero));
    run(world, 20);
    ThrongU8List bytes;
    ThrongReplayed replayed;
    uint8_t note[8];
    uint64_t count;
    OK(throng_world_finish_recording(world, &bytes));
    OK(throng_recording_note(bytes.items, bytes.count, note, sizeof note, &count));
    CHECK(count == 4 && memcmp(note, "note", 4) == 0);
    a_recording_is_played_a_step_at_a_time(city, bytes, hash_of(world));
    OK(throng_world_replay(other, bytes.items, bytes.count, &replayed));
    CHECK(replayed.steps == 20 && !replayed.divergence.is_set && hash_of(other) == hash_of(world));

    ThrongRestored restored;
    OK(throng_world_snapshot(world, &bytes));
    run(world, 10);
    const uint64_t later = hash_of(world);
    OK(throng_world_restore(world, bytes.items, bytes.count, &restored));
    CHECK(!restored.as_save.is_set && hash_of(world) == hash_of(other));
    run(world, 10);
    CHECK(hash_of(world) == later);

    ThrongLoaded loaded;
    OK(throng_world_save(world, &bytes));
    uint8_t* save = copy(bytes);
    FAILS(throng_world_load(other, save, bytes.count / 2, &loaded), FILE, "cut short");
    OK(throng_world_load(other, save, bytes.count, &loaded));
    CHECK(loaded.ids.count == 1 && loaded.ids.items[0] == hero.id && loaded.skipped.count == 0);
    free(save);
    OK(throng_world_destroy(world));
    OK(throng_world_destroy(other));
}

static void a_step_in_parts_is_a_step_and_buffers_get_the_columns(ThrongCityId city) {
    const ThrongWorldId whole = world_in(city, 0), parts = world_in(city, 0);
    const ThrongObserver camera = throng_default_observer();
    ThrongInput input = throng_default_input();
    input.observers = (ThrongObserverList){&camera, 1};
    ThrongFrame frame;
    ThrongScheduled ran;
    for (int step = 0; step < 10; ++step) {
        OK(throng_world_begin(parts, &input));
        FAILS(throng_world_begin(parts, &input), OUT_OF_TURN, "begin");
        FAILS(throng_world_validate(parts), OUT_OF_TURN, "validate");
        OK(throng_world_run_through(parts, THRONG_PHASE_MOVE));
        OK(throng_world_run_system(parts, &ran));
        CHECK(ran.phase == THRONG_PHASE_RANK && ran.role == THRONG_ROLE_KERNEL && ran.name[0]);
        OK(throng_world_end(parts, &frame));
        const size_t before = allocations;
        OK(throng_world_validate(parts));
        CHECK(allocations == before);
    }
    run(whole, 10);
    CHECK(hash_of(whole) == hash_of(parts));

    float xs[128] = {0};
    uint64_t count;
    ThrongInstanceBuffers buffers = {.capacity = 1, .x = xs};
    FAILS(throng_world_write_stubs(parts, THRONG_KIND_PERSON, &buffers, &count), FULL, "capacity");
    buffers.capacity = 128;
    OK(throng_world_write_stubs(parts, THRONG_KIND_PERSON, &buffers, &count));
    CHECK(count > 1 && count == frame.stubs.people.x.count);
    CHECK(memcmp(xs, frame.stubs.people.x.items, count * sizeof *xs) == 0);

    ThrongNeighbour nearest[200];
    OK(throng_world_nearest_stubs(parts, &camera.position, nearest, 200, &count));
    CHECK(count == frame.stats.stubs_positioned && nearest[0].distance_m <= nearest[1].distance_m);
    OK(throng_world_destroy(whole));
    OK(throng_world_destroy(parts));
}

static void stand_thrice(void* user, const ThrongTurn* turn, void* memory, ThrongAct* act) {
    const uint32_t turns = ++*(uint32_t*)memory;
    *(uint32_t*)user = turns;
    *act = turns < 3 ? throng_act_stand(turn->position, THRONG_ACTIVITY_WATCHING) : throng_act_complete();
}

static void count_span(void* user, const ThrongSpan* span) {
    *(int*)user += span->kind == THRONG_SPAN_KIND_PHASE && strcmp(span->name, "publish") == 0;
}

static uint64_t tick(void* user) { return *(uint64_t*)user += 1000; }

static void routines_profilers_and_clocks_are_called(ThrongCityId city) {
    const ThrongWorldId world = world_in(city, 0);
    uint32_t turns = 0;
    uint64_t now = 0;
    int spans = 0;
    ThrongRoutineId routine;
    OK(throng_world_add_routine(world, THRONG_TREE_PRIMARY, stand_thrice, &turns, &routine));
    OK(throng_world_set_profiler(world, count_span, count_span, &spans));
    OK(throng_world_set_stopwatch(world, tick, &now));
    ThrongTask task = throng_default_task();
    task.kind = throng_task_kind_routine(routine);
    const ThrongHandle hero = spawn_at(world, (ThrongPoint){5, 4, 0});
    const ThrongCommand give = throng_command_behaviour(throng_behaviour_order_give(hero, task, THRONG_URGENCY_SCRIPT));
    ThrongReply reply;
    OK(throng_world_submit(world, &give, &reply));
    const ThrongFrame frame = run(world, 90);
    CHECK(turns == 3 && spans == 180 && frame.stats.phase_seconds[THRONG_PHASE_MOVE] > 0);
    OK(throng_world_destroy(world));
}

static void demand_goes_in_and_comes_back(ThrongCityId city) {
    const ThrongWorldId world = world_in(city, 0);
    ThrongArchetype vendor = throng_default_archetype();
    vendor.name = "vendor";
    ThrongSpot spot = throng_default_spot();
    spot.position = (ThrongPoint){20, 4, 0};
    const ThrongTimePhase phase = {.spots = {&spot, 1}, .quantity = 1};
    const ThrongEntry entry = {.name = "stall", .phases = {&phase, 1}};
    const ThrongCommunity market = {.name = "market", .entries = {&entry, 1}};
    ThrongDemand demand = throng_default_demand();
    demand.communities = (ThrongCommunityList){&market, 1};
    FAILS(throng_world_set_demand(world, &demand), INVALID, "archetype");
    demand.archetypes = (ThrongArchetypeList){&vendor, 1};
    OK(throng_world_set_demand(world, &demand));
    run(world, 20);

    ThrongStubId id;
    ThrongStub member;
    OK(throng_member_id("market", "stall", 0, &id));
    OK(throng_world_stub_by_id(world, id, &member));
    CHECK(member.priority == THRONG_PRIORITY_COMMUNITY && fabs(member.position.x - 20) < 2);
    OK(throng_world_demand(world, &demand));
    CHECK(demand.communities.items != &market && strcmp(demand.archetypes.items[0].name, "vendor") == 0);
    CHECK(demand.communities.items[0].entries.items[0].phases.items[0].spots.items[0].position.x == 20);
    OK(throng_world_set_demand(world, &demand));
    OK(throng_world_destroy(world));
}

static void splines_become_a_city_whose_cells_stream(void) {
    const ThrongPoint points[] = {{-150, 0, 10}, {150, 0, 10}};
    ThrongSpline road = throng_default_spline();
    road.curve = throng_curve_polyline((ThrongPointList){points, 2});
    ThrongSplines splines = throng_default_splines();
    splines.splines = (ThrongSplineList){&road, 1};
    ThrongAxes axes;
    ThrongMapId map;
    ThrongCityId whole, streamed;
    OK(throng_axes_of(THRONG_ENGINE_UNITY, &axes));
    OK(throng_map_from_splines(&splines, &axes, &map));
    OK(throng_map_bake(map, &whole));
    OK(throng_map_bake_streamed(map, 8, &streamed));

    ThrongLanePoint nearest;
    ThrongLane lane;
    OK(throng_city_nearest_lane(whole, &(ThrongPoint){30, 0, 10}, THRONG_KIND_VEHICLE, 5, &nearest));
    OK(throng_city_lane(whole, nearest.lane, &lane));
    CHECK(lane.kind == THRONG_LANE_KIND_ROAD && fabs(nearest.position.z - 10) < 2 && nearest.position.y == 0);

    const ThrongWorldId world = world_in(streamed, 0);
    ThrongCellId cells[8];
    uint64_t count;
    OK(throng_city_cells(whole, cells, 8, &count));
    OK(throng_world_start_recording(world, 5, NULL, 0));
    for (uint64_t index = 0; index < count; ++index) OK(throng_world_add_cell(world, whole, cells[index]));
    CHECK(run(world, 20).stats.stubs.people > 0);
    bool is_gone = true;
    OK(throng_world_remove_cell(world, cells[0], &is_gone));
    CHECK(!is_gone);
    run(world, 5);

    const ThrongWorldId other = world_in(streamed, 0);
    ThrongU8List bytes;
    ThrongReplayed replayed;
    OK(throng_world_finish_recording(world, &bytes));
    FAILS(throng_world_replay(other, bytes.items, bytes.count, &replayed), FILE, "cell");
    OK(throng_world_set_replay_cells(other, whole));
    OK(throng_world_replay(other, bytes.items, bytes.count, &replayed));
    CHECK(replayed.steps == 25 && !replayed.divergence.is_set && hash_of(other) == hash_of(world));
    OK(throng_world_destroy(other));
    OK(throng_world_destroy(world));
    OK(throng_city_destroy(whole));
    OK(throng_city_destroy(streamed));
    OK(throng_map_destroy(map));
}

void test_worlds(void) {
    const ThrongCityId city = street(THRONG_ENGINE_THRONG);
    snapshots_saves_and_recordings_carry_on(city);
    a_step_in_parts_is_a_step_and_buffers_get_the_columns(city);
    routines_profilers_and_clocks_are_called(city);
    demand_goes_in_and_comes_back(city);
    splines_become_a_city_whose_cells_stream();
    OK(throng_city_destroy(city));
}
