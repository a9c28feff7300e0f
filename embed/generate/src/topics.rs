//! How the C API is divided into headers. A topic may use only the types of the topics before it.

/// One header, `throng/{name}.h`.
pub struct Topic {
    pub name: &'static str,
    pub summary: &'static str,
    /// Its source files in `embed/c/src/mirror`.
    pub types: &'static [&'static str],
    /// Its source files in `embed/c/src/calls`.
    pub calls: &'static [&'static str],
}

pub const TOPICS: &[Topic] = &[
    Topic {
        name: "basics",
        summary: "Statuses, ids, handles, points and lists.",
        types: &["basics", "ids"],
        calls: &[],
    },
    Topic {
        name: "config",
        summary: "The version, the allocator, axes, and a world's settings and budgets.",
        types: &["config"],
        calls: &["library"],
    },
    Topic {
        name: "stubs",
        summary: "Stubs, actors and vehicles, and the queries that find them.",
        types: &["stubs"],
        calls: &["queries"],
    },
    Topic {
        name: "city",
        summary: "Lanes, buildings, doors, vehicle classes and lines.",
        types: &["city", "places", "classes"],
        calls: &["city", "places", "classes"],
    },
    Topic {
        name: "maps",
        summary: "Opening, generating and building a map, and baking it into a city.",
        types: &["maps"],
        calls: &["map"],
    },
    Topic {
        name: "behaviour",
        summary: "Stimuli, responses and tasks.",
        types: &["behaviour"],
        calls: &["behaviour"],
    },
    Topic {
        name: "demand",
        summary: "Archetypes, communities, response units, wildlife and props.",
        types: &["demand"],
        calls: &["sources"],
    },
    Topic {
        name: "commands",
        summary: "Commands, their replies, and events.",
        types: &["commands"],
        calls: &[],
    },
    Topic {
        name: "world",
        summary: "Creating and stepping a world: the input and the frame.",
        types: &["input", "frame"],
        calls: &["world", "step"],
    },
    Topic { name: "scenes", summary: "Scene files.", types: &["scene"], calls: &["scene"] },
    Topic {
        name: "hooks",
        summary: "Threads, and callbacks for a job system, a profiler, a clock and routines.",
        types: &[],
        calls: &["hooks"],
    },
    Topic {
        name: "systems",
        summary: "The host's own components, entities and systems.",
        types: &["systems", "reflection"],
        calls: &["types", "components", "reflection", "batch", "facade"],
    },
    Topic {
        name: "persistence",
        summary: "Saves, regions, snapshots, recordings and state hashes.",
        types: &["persist"],
        calls: &["persist", "replay"],
    },
    Topic {
        name: "explain",
        summary: "Debugging queries, and the inspector.",
        types: &["explain"],
        calls: &["explain", "inspector"],
    },
    Topic {
        name: "multiplayer",
        summary: "Replication from a server to its clients.",
        types: &["net"],
        calls: &["replicator", "mirror"],
    },
];

/// The calls that most hosts need, in the order of use. `throng.h` opens with them.
pub const FIRST_CALLS: [(&str, &str); 10] = [
    ("axes_of", "Get the axes and units of your engine."),
    ("map_open", "Read a city file, or import a real map."),
    ("map_generate", "Or generate a map from a seed."),
    ("map_bake", "Bake the map into a city."),
    ("world_create", "Create a world in that city."),
    ("world_step", "Once per frame: pass cameras, get events and instances."),
    ("world_submit", "Apply one command, such as a spawn or a built actor."),
    ("world_stub", "Look up one person or vehicle."),
    ("world_destroy", "Free the world. Maps and cities have such a call too."),
    ("message", "Get the reason why a call failed."),
];
