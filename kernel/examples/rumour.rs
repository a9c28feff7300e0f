//! One person in a town of 100,000 has a piece of news. It spreads by messages: each person who has
//! heard it tells everyone within earshot. Run it with `--release`.

use throng::city::{CityPlan, LaneKind, LanePlan};
use throng::systems::{Component, Crowd, Edit, Message, Query, Random, ResMut, Sender, StubRef};
use throng::systems::{Time, Without};
use throng::{Budgets, City, Config, Handle, Input, Observer, PerKind, Phase, World};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const DT_SECONDS: f64 = 0.1;
const BLOCK_M: f64 = 100.0;
const PEOPLE_PER_BLOCK: f64 = 60.0;
const EARSHOT_M: f64 = 20.0;
/// How long a person waits before passing the news on, on average.
const DISCRETION_SECONDS: f32 = 0.4;

/// A component of the people who have heard the news.
#[derive(Component)]
struct Knows {
    /// How many people the news passed through.
    hops: u32,
}

/// A message.
#[derive(Component)]
struct Whisper {
    hops: u32,
}

/// A resource.
#[derive(Clone, Copy, Component, Default)]
struct Tally {
    knowing: u32,
    max_hops: u32,
}

/// Runs on all threads for each person who knows, until it returns false. So each person tells the
/// news once.
fn tell(
    teller: StubRef,
    knows: &Knows,
    crowd: Crowd,
    time: Time,
    mut random: Random,
    mut whispers: Sender<Whisper>,
) -> bool {
    if !random.chance(time.dt_seconds / DISCRETION_SECONDS) {
        return true;
    }
    for neighbour in crowd.stubs_within(teller.position(), EARSHOT_M) {
        whispers.send(neighbour, Whisper { hops: knows.hops + 1 });
    }
    false
}

/// Runs for each whisper to a person who does not know yet.
fn hear(whisper: Message<Whisper>, who: Handle, _: Without<Knows>, mut edit: Edit<Knows>) {
    edit.add(who, Knows { hops: whisper.hops });
}

/// Runs once per step.
fn count(knowing: Query<&Knows>, mut tally: ResMut<Tally>) {
    let max_hops = knowing.iter().map(|knows| knows.hops).max().unwrap_or(0);
    *tally = Tally { knowing: knowing.count() as u32, max_hops };
}

/// A square of footways, just large enough for its people.
fn town(people: u32) -> Result<World> {
    let reach = ((f64::from(people) / PEOPLE_PER_BLOCK).sqrt() / 2.0).ceil() as i32;
    let node = |[x, y]: [i32; 2]| ((x + reach) * 1000 + y + reach) as u64;
    let point = |[x, y]: [i32; 2]| [f64::from(x) * BLOCK_M, f64::from(y) * BLOCK_M, 0.0];
    let mut plan = CityPlan::default();
    for (along, across) in (-reach..reach).flat_map(|a| (-reach..=reach).map(move |b| (a, b))) {
        for ends in [[[along, across], [along + 1, across]], [[across, along], [across, along + 1]]]
        {
            let id = plan.lanes.len() as u64 + 1;
            plan.lanes.push(LanePlan::new(
                id,
                LaneKind::Footway,
                ends.map(node),
                ends.map(point).into(),
            ));
        }
    }

    // Every person is a stub, however far from the camera. A tight budget would shorten the range.
    let (mut config, km) = (Config::default(), plan.lanes.len() as f64 * BLOCK_M / 1000.0);
    config.budgets = Budgets::totals(0, 0, 0);
    config.budgets.stubs = PerKind::new(people + people / 4, 0);
    config.density.per_km = PerKind::new((f64::from(people) / km) as f32, 0.0);
    config.ranges.stubs_m = PerKind::both(6000.0);
    config.ranges.dots_m = PerKind::both(6000.0);
    config.limits.queue_bytes = 8 << 20;
    Ok(World::new(City::bake(&plan)?, config)?)
}

/// Runs until a report finds that the rumour has reached no one new, and returns the world.
fn spread(people: u32) -> Result<World> {
    let mut world = town(people)?;
    world.register::<Knows>()?;
    world.set_resource(Tally::default())?;
    world.add_system(Phase::Control, tell)?;
    world.add_system(Phase::Control, hear)?;
    world.add_system(Phase::PostPreRender, count)?;

    let camera = [Observer::new([0.0, 0.0, 1.7], [1.0, 0.0, 0.0])];
    let input = Input::new(DT_SECONDS, &camera);
    while world.step(&input)?.stats().filling {}
    let first = world.stubs_within([0.0; 3], EARSHOT_M).next().ok_or("the square is empty")?;
    world.send(first, Whisper { hops: 0 })?;
    println!(
        "{} people, and one has heard that the mayor is three cats in a coat.",
        world.stubs().count()
    );

    let mut knew = 0;
    for seconds in (3..).step_by(3) {
        for _ in 0..(3.0 / DT_SECONDS) as u32 {
            if let [refusal, ..] = world.step(&input)?.refusals() {
                return Err((*refusal).into());
            }
        }
        let Tally { knowing, max_hops } = *world.resource().ok_or("the tally is gone")?;
        if knowing <= std::mem::replace(&mut knew, knowing) {
            break;
        }
        let bar = "#".repeat((knowing * 40).div_ceil(people) as usize);
        println!("{seconds:4} s {bar:40} {knowing:6} know, through up to {max_hops} people");
    }
    println!("state hash {:016x}, on any number of threads", world.state_hash());
    Ok(world)
}

fn main() -> Result<()> {
    // A step uses the rayon pool that it is called in.
    let pool = rayon::ThreadPoolBuilder::new().build()?;
    Ok(pool.install(|| spread(100_000).map(drop).map_err(|error| error.to_string()))?)
}

#[test]
fn the_rumour_travels_outwards_to_nearly_everybody_alike_on_any_threads() {
    let run = |threads| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        pool.install(|| spread(6000).unwrap())
    };
    let world = run(3);
    assert_eq!(world.state_hash(), run(1).state_hash());

    let heard = |stub: throng::Stub| Some((stub.position, world.get::<Knows>(stub.handle)?));
    let knowing: Vec<_> =
        world.stubs().filter(|stub| stub.retired.is_none()).filter_map(heard).collect();
    assert!(knowing.len() > 5800, "{} know", knowing.len());
    assert_eq!(world.resource::<Tally>().unwrap().knowing as usize, knowing.len());
    let walked_m = 2.5 * world.frame().time_seconds();
    for ([x, y, _], knows) in knowing {
        assert!(x.hypot(y) <= f64::from(knows.hops + 1) * EARSHOT_M + walked_m);
    }
}
