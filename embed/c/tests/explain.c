// A host can ask why, and can have the inspector do so for it.

#include <arpa/inet.h>
#include <sys/socket.h>
#include <unistd.h>

#include "check.h"

static void a_departure_a_score_and_a_lane_are_explained(ThrongWorldId world) {
    OK(throng_world_keep_history(world, 1000));
    const ThrongHandle handle = spawn_at(world, (ThrongPoint){1000, -400, 0});
    run(world, 5);
    ThrongStub stub;
    ThrongScore score;
    OK(throng_world_stub(world, handle, &stub));
    OK(throng_world_score(world, handle, &score));
    CHECK(score.priority == 6 && score.distance_m > 8 && score.distance_m < 13);

    ThrongCommand commands[] = {throng_command_despawn(handle, true),
                                throng_command_set_lane(stub.lane, THRONG_LANE_STATE_CLOSED)};
    ThrongReply reply;
    ThrongHappening left;
    ThrongLaneAccount account;
    FAILS(throng_world_departure(world, stub.id, &left), NOT_FOUND, "id");
    for (int index = 0; index < 2; ++index) OK(throng_world_submit(world, &commands[index], &reply));
    run(world, 2);
    OK(throng_world_departure(world, stub.id, &left));
    CHECK(left.event.stub_retired.reason == THRONG_REASON_HOST_REQUEST && fabs(left.position.x - stub.position.x) < 50);
    OK(throng_world_explain_lane(world, stub.lane, &account));
    CHECK(account.hindrance == THRONG_HINDRANCE_LANE_CLOSED);
}

// Gives whether the library's own server on this port gave its page.
static bool serves_the_page(uint16_t port) {
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const char request[] = "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n";
    char answer[16] = {0};
    const int line = socket(AF_INET, SOCK_STREAM, 0);
    const bool has_answered = connect(line, (const struct sockaddr*)&address, sizeof address) == 0 &&
                              write(line, request, strlen(request)) > 0 && read(line, answer, 15) > 0;
    close(line);
    return has_answered && strcmp(answer, "HTTP/1.1 200 OK") == 0;
}

static void the_inspector_opens_and_closes(ThrongWorldId world) {
    uint16_t port, again;
    OK(throng_world_open_inspector(world, 0, &port));
    FAILS(throng_world_open_inspector(world, port, &again), UNSUPPORTED, "cannot open the inspector");
    run(world, 2);
    CHECK(serves_the_page(port));
    OK(throng_world_close_inspector(world));
    OK(throng_world_open_inspector(world, port, &again));
}

void test_explaining(void) {
    const ThrongCityId city = street(THRONG_ENGINE_UNREAL);
    const ThrongWorldId world = world_in(city, 0);
    a_departure_a_score_and_a_lane_are_explained(world);
    the_inspector_opens_and_closes(world);
    OK(throng_world_destroy(world));
    OK(throng_city_destroy(city));
}
