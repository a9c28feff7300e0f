// The debugging queries, and the inspector.

#include <arpa/inet.h>
#include <poll.h>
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

// Sends a request to the inspector's server, and returns the socket if the response starts with the
// given status.
static int ask(uint16_t port, const char* request, const char* status) {
    const struct sockaddr_in address = {
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    char answer[512] = {0};
    const int line = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(connect(line, (const struct sockaddr*)&address, sizeof address) == 0);
    CHECK(write(line, request, strlen(request)) > 0 && read(line, answer, sizeof answer - 1) > 0);
    CHECK(strncmp(answer, status, strlen(status)) == 0);
    return line;
}

static void what_a_page_changes_is_recorded(ThrongCityId city) {
    const ThrongWorldId world = world_in(city, 0), other = world_in(city, 0);
    uint16_t port;
    OK(throng_world_start_recording(world, 1, NULL, 0));
    OK(throng_world_open_inspector(world, 0, &port));
    const int page = ask(port,
                         "GET /socket HTTP/1.1\r\nHost: localhost\r\nOrigin: http://localhost\r\nConnection: Upgrade\r\n"
                         "Upgrade: websocket\r\nSec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
                         "HTTP/1.1 101");
    // One WebSocket frame with 22 bytes of text, and a mask of zeros.
    const char message[] = "\x81\x96\0\0\0\0{\"change\":{\"hour\":21}}";
    CHECK(write(page, message, sizeof message - 1) > 0);
    for (int steps = 0; run(world, 1).hour < 20; ++steps) CHECK(steps < 20000 && poll(NULL, 0, 2) == 0);
    close(page);

    ThrongU8List bytes;
    ThrongReplayed replayed;
    OK(throng_world_finish_recording(world, &bytes));
    OK(throng_world_replay(other, bytes.items, bytes.count, &replayed));
    CHECK(!replayed.divergence.is_set && hash_of(other) == hash_of(world));
    OK(throng_world_destroy(other));
    OK(throng_world_destroy(world));
}

static void the_inspector_opens_and_closes(ThrongWorldId world) {
    uint16_t port, again;
    OK(throng_world_open_inspector(world, 0, &port));
    FAILS(throng_world_open_inspector(world, port, &again), UNSUPPORTED, "cannot open the inspector");
    run(world, 2);
    close(ask(port, "GET / HTTP/1.1\r\nHost: localhost\r\n\r\n", "HTTP/1.1 200 OK"));
    OK(throng_world_close_inspector(world));
    OK(throng_world_open_inspector(world, port, &again));
}

void test_explaining(void) {
    const ThrongCityId city = street(THRONG_ENGINE_UNREAL);
    const ThrongWorldId world = world_in(city, 0);
    a_departure_a_score_and_a_lane_are_explained(world);
    the_inspector_opens_and_closes(world);
    what_a_page_changes_is_recorded(city);
    OK(throng_world_destroy(world));
    OK(throng_city_destroy(city));
}
