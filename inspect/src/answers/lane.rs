//! Explains a lane's population: why a street is empty.

use throng::city::{Lane, LaneId};
use throng::explain::Hindrance;
use throng::{Kind, World};

use super::{Answer, Row, StreetNames, flag_words, row, words};

pub fn name(lane: Lane, names: &StreetNames) -> String {
    match names.get(&lane.author_id()) {
        Some(name) => format!("{}, {name}", words(lane.kind())),
        None => words(lane.kind()),
    }
}

pub fn about(world: &World, id: LaneId, names: &StreetNames) -> Answer {
    let (Some(lane), Some(account)) = (world.city().lane(id), world.explain_lane(id)) else {
        return Answer::new("A lane", "It has been streamed out of the city.", None);
    };
    let (kind, back) = (lane.kind().traveller(), lane.twin().and_then(|it| world.explain_lane(it)));
    let cell = world.explain_cell(id.cell(), kind);
    let ledger = [
        Some(balance("This way", account.actual, account.target)),
        back.map(|it| balance("The other way", it.actual, it.target)),
        cell.map(|it| balance("Its cell", it.actual, it.target)),
        Some(row("Hindrance", words(account.hindrance))),
    ];
    let zone = world.city().zones().get(usize::from(lane.zone()));
    let flags = flag_words(lane.flags().iter_names());
    let facts = [
        Some(row("Id", lane.author_id())),
        world.lane_state(id).map(|state| row("State", words(state))),
        world.frame().signal(id).map(|light| row("Signal", words(light))),
        zone.map(|zone| row("Zone", &zone.name)),
        Some(row("Size", format_args!("{:.0} m by {:.1} m", lane.length_m(), lane.width_m()))),
        (kind == Kind::Vehicle)
            .then(|| row("Limit", format_args!("{:.0} km/h", lane.speed_limit_mps() * 3.6))),
        Some(row("Busyness", format_args!("{:.2}", lane.busyness()))),
        (!flags.is_empty()).then(|| row("Flags", flags.join(", "))),
    ];
    Answer::new(name(lane, names), why(world, account.hindrance), lane.points().next())
        .with("Ledger", ledger.into_iter().flatten())
        .with("Lane", facts.into_iter().flatten())
}

fn balance(label: &str, actual: u32, target: f32) -> Row {
    row(label, format_args!("{actual} of {target:.1} ({:+.1})", actual as f32 - target))
}

fn why(world: &World, hindrance: Hindrance) -> String {
    let cause = match hindrance {
        Hindrance::None => return "It is short of members, and is queued to be filled.".into(),
        Hindrance::Gate => {
            let gates = flag_words(world.frame().stats().gates.iter_names()).join(", ");
            &format!("a gate is shut ({gates})")
        }
        Hindrance::CellOut => "its cell is not loaded",
        Hindrance::LaneClosed => "it is blocked",
        Hindrance::OutOfRange => "no observer's range reaches it",
        Hindrance::Forbidden => "a script's volume forbids it",
        Hindrance::NoDensity => "its density is zero, by the hour, its zone or a multiplier",
        Hindrance::TargetMet => "it has reached its target",
        Hindrance::PassageOnly => "members only pass through here",
        Hindrance::TooNear => "an observer is too near",
        Hindrance::InView => "it is in close view, where a new member would be seen to pop in",
        Hindrance::StubBudget => "the budget of stubs is spent, and it is too near for dots",
        Hindrance::DotBudget => "the budget of dots is spent",
        Hindrance::CellMet => "its cell as a whole has enough, and they will spread out",
        Hindrance::NoRoom => "there is no gap in its traffic",
        Hindrance::Rate => "the limit on changes per step has been reached",
        other => &words(other),
    };
    format!("Not spawning: {cause}.")
}
