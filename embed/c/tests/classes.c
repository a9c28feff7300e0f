// A town with every built-in class, a custom class and a custom tram line.

#include "check.h"

static ThrongCityId town(void) {
    ThrongAxes axes;
    OK(throng_axes_of(THRONG_ENGINE_THRONG, &axes));
    ThrongCitySpec spec = throng_default_city_spec();
    spec.size_m = 600;
    ThrongMapId map;
    OK(throng_map_generate(&spec, &axes, &map));
    const ThrongPoint path[] = {{-250, 40, 0}, {250, 40, 0}};
    ThrongLineRoute route = throng_default_line_route();
    route.path = (ThrongPointList){path, 1};
    route.headway_seconds = 30;
    route.mode = THRONG_MODE_TRAM;
    CHECK(throng_map_add_routes(map, &route, 1) != THRONG_STATUS_OK);
    CHECK(strstr(throng_message(), "two points"));
    route.path.count = 2;
    OK(throng_map_add_routes(map, &route, 1));
    ThrongCityId city;
    OK(throng_map_bake(map, &city));
    OK(throng_map_destroy(map));
    return city;
}

void test_classes(void) {
    const ThrongCityId city = town();
    ThrongServiceList lines;
    OK(throng_city_lines(city, &lines));
    CHECK(lines.count == 1 && lines.items[0].length_m > 400);
    bool has_rails = false;
    OK(throng_city_lane_is_for(city, lines.items[0].lanes.items[0], THRONG_MODE_TRAM, &has_rails));
    CHECK(has_rails);

    ThrongVehicleClassList built_in;
    OK(throng_town_classes(&built_in));
    CHECK(built_in.count == 8);
    ThrongVehicleClass classes[9];
    memcpy(classes, built_in.items, 8 * sizeof classes[0]);
    classes[8] = throng_default_vehicle_class();
    classes[8].share = 50;
    ThrongDemand demand = throng_default_demand();
    demand.classes = (ThrongVehicleClassList){classes, 9};
    const ThrongConfig config = throng_default_config();
    ThrongWorldId world;
    OK(throng_world_create(city, &config, &world));
    OK(throng_world_set_demand(world, &demand));

    const ThrongFrame frame = run(world, 600);
    size_t own = 0;
    for (size_t row = 0; row < frame.stubs.vehicles.look.count; ++row) {
        uint8_t number;
        OK(throng_world_class_of(world, frame.stubs.vehicles.look.items[row], &number));
        CHECK(number == frame.stubs.vehicles.class_.items[row]);
        own += number == 8;
    }
    CHECK(own > 0 && frame.line_vehicles.count > 0 && frame.sections.count > 0);
    OK(throng_world_destroy(world));
    OK(throng_city_destroy(city));
}
