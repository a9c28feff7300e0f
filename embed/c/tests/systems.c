// Components and systems that are declared in C.

#include "check.h"

typedef struct Egg {
    bool is_warm;
    uint32_t age;
    ThrongHandle hen;
} Egg;

static const ThrongField egg_fields[] = {
    {"is_warm", offsetof(Egg, is_warm), 1, THRONG_SCALAR_BOOL, NULL},
    {"age", offsetof(Egg, age), 1, THRONG_SCALAR_U32, NULL},
    {"hen", offsetof(Egg, hen), 1, THRONG_SCALAR_HANDLE, NULL},
};

static ThrongType egg, chick, weight;

static void unsound_types_are_refused(void) {
    ThrongType type;
    ThrongField fields[] = {egg_fields[1], egg_fields[2]};
    FAILS(throng_type_declare("Egg", 8, fields, 2, &type), INVALID, "`Egg` has a field that lies beyond");
    fields[0].count = 2;
    FAILS(throng_type_declare("Egg", sizeof(Egg), fields, 2, &type), INVALID, "overlap");
    fields[0] = (ThrongField){"hen", 0, 1, THRONG_SCALAR_U8, NULL};
    FAILS(throng_type_declare("Egg", sizeof(Egg), fields, 2, &type), INVALID, "two fields of one name");
    fields[0] = (ThrongField){"shell", 0, 1, THRONG_SCALAR_ENUM, NULL};
    FAILS(throng_type_declare("Egg", sizeof(Egg), fields, 2, &type), INVALID, "variants");
    OK(throng_type_declare("Egg", sizeof(Egg), egg_fields, 3, &type));
    CHECK(type == egg);
}

// After three steps, an egg is replaced by a chick that weighs half as much as its hen.
static void hatch(void* user, const ThrongBatch* batch) {
    uint64_t hash;
    FAILS(throng_world_state_hash(*(ThrongWorldId*)user, &hash), BUSY, "in use");
    FAILS(throng_world_destroy(*(ThrongWorldId*)user), BUSY, "in use");
    Egg* eggs = batch->columns.items[0];
    for (uint64_t row = 0; row < batch->count; ++row) {
        if (++eggs[row].age < 3) continue;
        void* hens;
        ThrongHandle handle;
        OK(throng_batch_look_up(batch, eggs[row].hen, weight, &hens));
        const float grams = *(float*)hens / 2;
        const ThrongValue values[] = {{chick, NULL}, {weight, &grams}};
        FAILS(throng_batch_create(batch, values, 1, THRONG_PHASES_ALL), INVALID, "term");
        FAILS(throng_batch_remove(batch, eggs[row].hen, weight), INVALID, "term");
        OK(throng_batch_create(batch, values, 2, THRONG_PHASES_ALL));
        OK(throng_batch_handle(batch, row, &handle));
        OK(throng_batch_destroy_entity(batch, handle));
        const ThrongCommand command = throng_command_set_hour(5);
        OK(throng_batch_submit(batch, &command));
    }
}

static ThrongHandle spawn(ThrongWorldId world, ThrongType of, const void* data, uint32_t count) {
    ThrongHandleList made;
    OK(throng_world_spawn(world, &(ThrongValue){of, data}, 1, count, THRONG_PHASES_ALL, &made));
    CHECK(made.count == count);
    return made.items[0];
}

static void a_system_changes_structure_through_its_terms_alone(ThrongWorldId world) {
    const ThrongTerm terms[] = {
        {THRONG_USE_WRITE, egg},     {THRONG_USE_LOOK_UP, weight}, {THRONG_USE_CREATE, chick},
        {THRONG_USE_CREATE, weight}, {THRONG_USE_ENTITIES, 0},     {THRONG_USE_COMMANDS, 0},
    };
    const ThrongTerm clashing[] = {{THRONG_USE_WRITE, egg}, {THRONG_USE_LOOK_UP, egg}};
    ThrongSystemOptions options = throng_default_system_options();
    options.name = "hatch";
    FAILS(throng_world_add_system(world, &options, clashing, 2, hatch, &world), INVALID,
          "system `hatch`: `Egg` is borrowed mutably and used again");
    OK(throng_world_add_system(world, &options, terms, 6, hatch, &world));

    const ThrongHandle hen = spawn(world, weight, &(float){900}, 1);
    Egg eggs[] = {{true, 0, hen}, {true, 0, hen}};
    memset(&eggs[1].is_warm, 2, 1);
    ThrongHandleList none;
    FAILS(throng_world_spawn(world, &(ThrongValue){egg, eggs}, 1, 2, THRONG_PHASES_ALL, &none), INVALID, "Egg.is_warm");
    eggs[1].is_warm = false;
    const ThrongHandle first = spawn(world, egg, eggs, 2);
    const ThrongFrame frame = run(world, 4);
    CHECK(frame.stats.entities == 3 && frame.stats.refused == 0 && fabsf(frame.hour - 5) < 0.01f);

    void* value;
    ThrongRowsList matches;
    const ThrongTerm chicks[] = {{THRONG_USE_READ, weight}, {THRONG_USE_WITH, chick}, {THRONG_USE_MAYBE_READ, egg}};
    FAILS(throng_world_get(world, first, egg, &value), NOT_FOUND, "target");
    OK(throng_world_query(world, chicks, 3, &matches));
    CHECK(matches.count == 1 && matches.items[0].handles.count == 2 && !matches.items[0].columns.items[2]);
    CHECK(((const float*)matches.items[0].columns.items[0])[1] == 450);
}

static void components_are_saved_and_reached_through_facades(ThrongWorldId world) {
    const ThrongHandle hen = spawn(world, weight, &(float){900}, 1);
    const ThrongHandle saved[] = {hen, spawn(world, egg, &(Egg){true, 7, hen}, 1)};
    ThrongFacadeId facade;
    uint64_t refused;
    float grams = 0;
    OK(throng_world_facade(world, hen, weight, &facade));
    FAILS(throng_facade_read(facade, weight, &grams), NOT_FOUND, "facade");
    OK(throng_facade_write(facade, &(ThrongValue){weight, &(float){950}}));
    OK(throng_world_sync(world, &refused));
    OK(throng_facade_read(facade, weight, &grams));
    FAILS(throng_facade_read(facade, egg, &grams), INVALID, "not of the facade's type");
    CHECK(grams == 950 && refused == 0);
    OK(throng_facade_destroy(facade));

    ThrongU8List bytes;
    ThrongLoadedComponents loaded;
    void* value;
    OK(throng_world_save_components(world, saved, 2, false, &bytes));
    OK(throng_world_load_components(world, bytes.items, bytes.count, NULL, 0, &loaded));
    OK(throng_world_sync(world, &refused));
    OK(throng_world_get(world, loaded.handles.items[1], egg, &value));
    Egg* copy = value;
    CHECK(copy->age == 7 && copy->hen == loaded.handles.items[0] && copy->hen != hen);

    // An invalid bool, written directly to a column, must not corrupt a snapshot.
    ThrongRestored restored;
    memset(&copy->is_warm, 200, 1);
    OK(throng_world_snapshot(world, &bytes));
    OK(throng_world_restore(world, bytes.items, bytes.count, &restored));
}

static void values_are_read_and_set_by_name(ThrongWorldId world) {
    const ThrongHandle hen = spawn(world, weight, &(float){900}, 1);
    const ThrongHandle laid = spawn(world, egg, &(Egg){true, 7, hen}, 1);
    uint64_t refused;
    ThrongComponentInfoList types;
    ThrongInspectedList found;
    OK(throng_world_sync(world, &refused));
    OK(throng_world_components(world, &types));
    CHECK(types.count == 3 && strcmp(types.items[0].name, "Egg") == 0 && types.items[0].value_bytes == sizeof(Egg));
    const ThrongField last = types.items[0].fields.items[2];
    CHECK(strcmp(last.path, "hen") == 0 && last.scalar == THRONG_SCALAR_HANDLE && last.offset == offsetof(Egg, hen));

    ThrongFieldValue age = {.path = "age", .scalar = THRONG_SCALAR_I64, .whole = (uint64_t)-1};
    FAILS(throng_world_set_field(world, laid, "Egg", &age), INVALID, "u32");
    age.whole = 9;
    OK(throng_world_set_field(world, laid, "Egg", &age));
    OK(throng_world_sync(world, &refused));
    OK(throng_world_inspect(world, laid, &found));
    const ThrongFieldValue* values = found.items[0].values.items;
    CHECK(found.count == 1 && values[0].whole == 1 && values[1].whole == 9 && values[2].whole == hen);

    ThrongType coop;
    OK(throng_type_declare("Coop", 1, &(ThrongField){"door", 0, 1, THRONG_SCALAR_ENUM, "shut,open"}, 1, &coop));
    OK(throng_world_set_resource(world, &(ThrongValue){coop, &(uint8_t){0}}));
    const ThrongFieldValue door = {.path = "door", .scalar = THRONG_SCALAR_ENUM, .variant = "open"};
    OK(throng_world_set_resource_field(world, "Coop", &door));
    OK(throng_world_inspect_resources(world, &found));
    CHECK(found.count == 1 && strcmp(found.items[0].values.items[0].variant, "open") == 0);
}

void test_systems(void) {
    OK(throng_type_declare("Egg", sizeof(Egg), egg_fields, 3, &egg));
    OK(throng_type_declare("Chick", 0, NULL, 0, &chick));
    OK(throng_type_declare("Weight", 4, &(ThrongField){"grams", 0, 1, THRONG_SCALAR_F32, NULL}, 1, &weight));
    unsound_types_are_refused();

    void (*const tests[])(ThrongWorldId) = {a_system_changes_structure_through_its_terms_alone,
                                            components_are_saved_and_reached_through_facades,
                                            values_are_read_and_set_by_name};
    const ThrongCityId city = street(THRONG_ENGINE_THRONG);
    for (int index = 0; index < 3; ++index) {
        const ThrongWorldId world = world_in(city, 0);
        const ThrongType types[] = {egg, chick, weight};
        for (int type = 0; type < 3; ++type) OK(throng_world_register(world, types[type], 0));
        tests[index](world);
        OK(throng_world_destroy(world));
    }
    OK(throng_city_destroy(city));
}
