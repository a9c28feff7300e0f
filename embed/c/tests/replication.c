// A server in Throng's axes, and a client in Unreal's axes that claims a pedestrian and moves it.

#include "check.h"

typedef struct Link {
    ThrongWorldId server;
    ThrongReplicatorId replicator;
    ThrongClientId client;
    ThrongMirrorId mirror;
} Link;

static ThrongFrame exchange(Link link, int frames, const ThrongCommand* command) {
    const ThrongObserver camera = throng_default_observer();
    ThrongFrame shown, truth;
    do {
        ThrongInput input = throng_default_input();
        input.observers = (ThrongObserverList){&camera, 1};
        input.commands = (ThrongCommandList){command, command != NULL};
        OK(throng_mirror_step(link.mirror, &input, &shown));
        ThrongU8List packet;
        if (throng_mirror_packet(link.mirror, &packet) == THRONG_STATUS_OK) {
            OK(throng_replicator_receive(link.replicator, link.client, packet.items, packet.count));
        }

        ThrongObserver observers[1];
        input = throng_default_input();
        input.observers.items = observers;
        OK(throng_replicator_apply(link.replicator, input.dt_seconds));
        OK(throng_replicator_observers(link.replicator, observers, 1, &input.observers.count));
        OK(throng_world_step(link.server, &input, &truth));
        OK(throng_replicator_replicate(link.replicator));
        for (uint32_t index = 0; throng_replicator_packet(link.replicator, link.client, index, &packet) == THRONG_STATUS_OK; index++) {
            OK(throng_mirror_receive(link.mirror, packet.items, packet.count));
        }
    } while (--frames > 0);
    return shown;
}

static void check_owning(Link link, ThrongWorldId world) {
    const ThrongHandle original = spawn_at(link.server, (ThrongPoint){8, 6, 0});
    exchange(link, 30, NULL);
    ThrongStub truth, copy;
    OK(throng_world_stub(link.server, original, &truth));
    OK(throng_world_stub_by_id(world, truth.id, &copy));
    CHECK(fabs(copy.position.x / 100 - truth.position.x) < 0.5 && copy.look == truth.look);

    const ThrongCommand take = throng_command_set_control(copy.handle, THRONG_CONTROL_HOST);
    exchange(link, 1, &take);
    ThrongBody body = throng_default_body();
    body.position = copy.position;
    body.position.x += 300;
    const ThrongCommand report = throng_command_report(copy.handle, body);
    exchange(link, 30, &report);
    ThrongClaim claim;
    uint64_t count;
    OK(throng_mirror_claims(link.mirror, &claim, 1, &count));
    CHECK(count == 1 && claim.stub == copy.handle && claim.state == THRONG_CLAIM_STATE_GRANTED);
    ThrongClientId owner;
    ThrongHandle owned;
    ThrongCommand done;
    OK(throng_replicator_owner(link.replicator, original, &owner));
    OK(throng_replicator_owned(link.replicator, owner, &owned, 1, &count));
    CHECK(owner == link.client && owned == original);
    OK(throng_replicator_commands(link.replicator, &done, 1, &count));
    CHECK(count == 1 && done.tag == THRONG_COMMAND_REPORT);
    OK(throng_world_stub(link.server, original, &truth));
    CHECK(fabs(body.position.x / 100 - truth.position.x) < 0.01);

    OK(throng_replicator_revoke(link.replicator, original));
    exchange(link, 30, NULL);
    OK(throng_mirror_claims(link.mirror, &claim, 1, &count));
    CHECK(count == 0 && throng_replicator_owner(link.replicator, original, &owner) == THRONG_STATUS_NOT_FOUND);
}

void test_replication(void) {
    const ThrongCityId cities[] = {street(THRONG_ENGINE_THRONG), street(THRONG_ENGINE_UNREAL)};
    const ThrongWorldId world = world_in(cities[1], 2);
    Link link = {.server = world_in(cities[0], 1)};
    ThrongServerSettings settings = throng_default_server_settings();
    settings.clients = 0;
    FAILS(throng_replicator_create(link.server, &settings, &link.replicator), INVALID, "clients must be from 1");
    settings.clients = 1;
    OK(throng_replicator_create(link.server, &settings, &link.replicator));
    FAILS(throng_replicator_declare(link.replicator, "Mood"), INVALID, "`Mood` is not registered");
    ThrongRules rules = throng_default_rules();
    OK(throng_replicator_connect(link.replicator, &rules, &link.client));
    FAILS(throng_replicator_connect(link.replicator, &rules, &link.client), FULL, "limit of 1 clients");
    rules.permissions = THRONG_PERMISSIONS_TAKE_PEOPLE | THRONG_PERMISSIONS_TOUCH_IMPORTANT;
    OK(throng_replicator_set_rules(link.replicator, link.client, &rules));
    OK(throng_replicator_place(link.replicator, link.client, &(ThrongPoint){0, 0, 0}));
    const ThrongMirrorSettings mirror_settings = throng_default_mirror_settings();
    OK(throng_mirror_create(world, &mirror_settings, &link.mirror));
    FAILS(throng_mirror_declare(link.mirror, "Mood"), INVALID, "`Mood` is not registered");

    CHECK(exchange(link, 60, NULL).stats.stubs.people > 0);
    ThrongConnection connection;
    OK(throng_mirror_connection(link.mirror, &connection));
    CHECK(connection == THRONG_CONNECTION_LIVE);
    OK(throng_mirror_check(link.mirror));
    const size_t before = allocations;
    exchange(link, 60, NULL);
    CHECK(allocations == before);
    check_owning(link, world);

    const uint8_t rubbish[] = {9, 9, 9};
    FAILS(throng_replicator_receive(link.replicator, link.client, rubbish, 3), INVALID, "malformed");
    FAILS(throng_mirror_receive(link.mirror, rubbish, 3), INVALID, "malformed");
    ThrongClientStats sent;
    ThrongMirrorStats received;
    OK(throng_replicator_stats(link.replicator, link.client, &sent));
    OK(throng_mirror_stats(link.mirror, &received));
    CHECK(sent.refusals.malformed == 1 && received.bytes_received == sent.bytes_sent + 3);

    OK(throng_mirror_rejoin(link.mirror));
    OK(throng_mirror_connection(link.mirror, &connection));
    CHECK(connection == THRONG_CONNECTION_JOINING);
    OK(throng_replicator_disconnect(link.replicator, link.client));
    FAILS(throng_replicator_stats(link.replicator, link.client, &sent), STALE, "not connected");
    OK(throng_world_destroy(link.server));
    FAILS(throng_replicator_replicate(link.replicator), STALE, "world");
    OK(throng_replicator_destroy(link.replicator));
    OK(throng_mirror_destroy(link.mirror));
    OK(throng_world_destroy(world));
    OK(throng_city_destroy(cities[0]));
    OK(throng_city_destroy(cities[1]));
}
