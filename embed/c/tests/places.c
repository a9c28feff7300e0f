// A hall from a mesh, in Unreal's axes, with a building, a door and a queue.

#include "check.h"

static ThrongCityId hall(void) {
    ThrongAxes axes;
    OK(throng_axes_of(THRONG_ENGINE_UNREAL, &axes));
    const ThrongCityPlan plan = throng_default_city_plan();
    ThrongMapId map;
    OK(throng_map_from_plan(&plan, &axes, &map));

    const ThrongPoint floor[] = {{-1000, -1000, 0}, {1000, -1000, 0}, {1000, 1000, 0}, {-1000, 1000, 0}};
    const uint32_t triangles[] = {0, 1, 2, 0, 2, 3}, past_the_end[] = {0, 1, 4};
    CHECK(throng_map_add_mesh(map, 1, floor, 4, past_the_end, 3) != THRONG_STATUS_OK);
    CHECK(strstr(throng_message(), "past the last vertex"));
    OK(throng_map_add_mesh(map, 1, floor, 4, triangles, 6));

    const ThrongPoint footprint[] = {{-1000, 1000, 0}, {1000, 1000, 0}, {1000, 2000, 0}, {-1000, 2000, 0}};
    ThrongBuilding building = throng_default_building();
    building.footprint = (ThrongPointList){footprint, 4};
    ThrongDoor door = throng_default_door();
    door.kind = THRONG_DOOR_KIND_STATION;
    door.position = (ThrongPoint){0, 1000, 0};
    door.heading = -1.5707963f;
    ThrongSeat seat = throng_default_seat();
    seat.position = (ThrongPoint){500, -500, 0};
    ThrongWorkSpot spot = throng_default_work_spot();
    spot.kind = 77;
    spot.seats = (ThrongSeatList){&seat, 1};
    spot.queue_length = 5;
    OK(throng_map_add_places(map, &building, 1, &door, 1, &spot, 1));

    ThrongCityId city;
    OK(throng_map_bake(map, &city));
    OK(throng_map_destroy(map));
    return city;
}

static void check_queries(ThrongCityId city) {
    const ThrongPoint middle = {0, 0, 0}, eye = {0, 0, 170}, behind = {0, 3000, 170};
    bool is_so = false;
    OK(throng_city_is_on_walk_area(city, &middle, &is_so));
    CHECK(is_so);
    OK(throng_city_is_wall_between(city, &eye, &behind, &is_so));
    CHECK(is_so);
    ThrongBuildingList buildings;
    OK(throng_city_buildings(city, &buildings));
    CHECK(buildings.count == 1 && buildings.items[0].footprint.items[2].y == 2000);

    ThrongWorkPointId point;
    uint64_t count;
    OK(throng_city_work_points(city, &point, 1, &count));
    ThrongWorkSpot spot;
    OK(throng_city_spot(city, point, &spot));
    CHECK(spot.kind == 77 && spot.seats.items[0].position.y == -500);
    ThrongPoint line[8];
    OK(throng_city_queue_places(city, point, line, 8, &count));
    CHECK(count == 5 && fabs(hypot(line[0].x - 500, line[0].y + 500) - 100) < 1);
}

void test_places(void) {
    const ThrongCityId city = hall();
    check_queries(city);
    ThrongConfig config = throng_default_config();
    config.buildings = true;
    config.density.per_km.people = 200;
    OK(throng_budgets_for(400, 100, 0, &config.budgets));
    ThrongWorldId world;
    OK(throng_world_create(city, &config, &world));
    int came_out = 0;
    for (int step = 0; step < 3600; ++step) {
        const ThrongFrame frame = run(world, 1);
        for (size_t index = 0; index < frame.events.count; ++index) {
            const ThrongEventKind* kind = &frame.events.items[index].kind;
            if (kind->tag != THRONG_EVENT_KIND_CAME_OUT) continue;
            ThrongDoor door;
            OK(throng_city_door(city, kind->came_out.door, &door));
            came_out += door.position.y == 1000;
        }
    }
    CHECK(came_out > 0);
    OK(throng_world_destroy(world));
    OK(throng_city_destroy(city));
}
