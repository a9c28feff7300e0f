// A complete host in Unreal's axes, with its own job system, components and systems. It moves a camera
// through a scene and prints the state hash twice: without its systems, and then with them.

#include <throng.hpp>

#include <cinttypes>
#include <unordered_map>

#include "jobs.hpp"

THRONG_ENUM(Mood, Calm, Cross);
THRONG_COMPONENT(Health, (mood, Mood), (points, float), (scars, std::array<uint16_t, 3>),
                 (last_hit_by, ThrongHandle));
THRONG_COMPONENT(Hit, (by, ThrongHandle), (amount, float));
THRONG_COMPONENT(Healing, (per_second, float));

void strike(const throng::Batch& batch) {
    for (uint32_t row = 0; row < batch.count; ++row) {
        if (batch.random(row, 0).value() % 64 != 0) continue;
        const ThrongHandle target = batch.handle(row).value();
        batch.send(target, throng::value(Hit{target, 4.0f})).value();
    }
}

void suffer(const throng::Batch&, throng::Message<Hit> hit, std::span<Health> target) {
    Health& health = target[0];
    health.points -= hit->amount;
    health.scars[1] += 1;
    health.mood = Mood::Cross;
    health.last_hit_by = hit->by;
}

void heal(const throng::Batch& batch, std::span<Health> healths, throng::Resource<const Healing> healing) {
    for (Health& health : healths) health.points += healing->per_second * batch.time.dt_seconds;
}

void add_systems(const throng::World& world) {
    world.give_new_stubs(THRONG_KIND_SET_PEOPLE, throng::value(Health{.points = 100.0f})).value();
    world.set_resource(throng::value(Healing{2.0f})).value();
    const auto terms = {throng::term<Health>(THRONG_USE_WITH), throng::term<Hit>(THRONG_USE_SEND)};
    throng::add_system(world, THRONG_PHASE_CONTROL, "strike", strike, terms).value();
    throng::add_system(world, THRONG_PHASE_CONTROL, "suffer", suffer).value();
    throng::add_system(world, THRONG_PHASE_POST_PHYSICS, "heal", heal).value();
}

// A stand-in for the engine's characters.
class Cast {
public:
    std::vector<ThrongCommand> answers;

    void follow(const ThrongFrame& frame) {
        answers.clear();
        for (const ThrongEvent& event : frame.events) {
            if (event.kind.tag == THRONG_EVENT_KIND_BUILD_ACTOR) {
                places_[++built_] = {};
                answers.push_back(throng_command_actor_built(event.kind.build_actor.token, built_));
            } else if (event.kind.tag == THRONG_EVENT_KIND_DISPOSE_ACTOR) {
                places_.erase(event.kind.dispose_actor.actor);
            }
        }
        for (const ThrongActor& actor : frame.actors) places_.at(actor.actor) = actor.position;
    }

private:
    std::unordered_map<uint64_t, ThrongPoint> places_;
    uint64_t built_ = 0;
};

uint64_t walk(const throng::World& world) {
    Cast cast;
    for (int step = 0; step < 160; ++step) {
        ThrongObserver camera = throng_default_observer();
        camera.position = camera.eye = {25.0 * step - 3000.0, -800.0, 175.0};
        camera.facing = {1.0f, -0.5f, 0.0f};
        camera.velocity = {800.0f, 0.0f, 0.0f};
        world.play_scene({&camera, 1}).value();

        ThrongInput input = throng_default_input();
        input.dt_seconds = 1.0 / 32.0;
        input.observers = {&camera, 1};
        input.commands = {cast.answers.data(), cast.answers.size()};
        cast.follow(world.step(input).value());
    }
    return world.state_hash().value();
}

int main(int count, char** arguments) try {
    const throng::Scene scene = throng::Scene::open(count == 2 ? arguments[1] : "scene.toml").value();
    const throng::City city = scene.bake(throng::axes_of(THRONG_ENGINE_UNREAL).value()).value();
    Jobs jobs(3);
    for (const bool has_systems : {false, true}) {
        const throng::World world = scene.start(city, 0).value();
        world.set_executor(3, Jobs::run, &jobs).value();
        if (has_systems) add_systems(world);
        std::printf("%016" PRIx64 "\n", walk(world));

        const ThrongFrame frame = world.frame().value();
        const std::span<const float> xs = throng::span(frame.stubs.people.x);
        std::fprintf(stderr, "%zu stubs on foot to draw, and %zu actors\n", xs.size(), frame.actors.count);
    }
    std::fprintf(stderr, "%" PRIu64 " tasks were done by the host's jobs\n", jobs.tasks_done());
} catch (const throng::Error& error) {
    std::fprintf(stderr, "error: %s\n", error.what());
    return 1;
}
