//! Parties of pedestrians. A party needs no behaviour state: it is a linked list through one
//! column, from the leader through its followers, whose intents name that leader. No stub is both a
//! leader and a follower.

use throng_layouts::Location;

use crate::Kind;
use crate::city::gait;
use crate::state::Context;
use crate::state::stubs::columns::{COMPANION, INTENT, LOOK};
use crate::state::stubs::intent::{Aim, Intent, percent};
use crate::state::stubs::{Stubs, kind_at};

/// The largest party. Larger ones are rare, and split on a sidewalk.
pub(crate) const MAX_IN_PARTY: usize = 4;

/// Moussaïd and others (2010): `n` people walk at 1.26 - 0.04 `n` m/s where there is room.
const PARTY_SPEED_MPS: f32 = 1.26;
const SLOWING_PER_MEMBER_MPS: f32 = 0.04;
/// A party keeps this share of its leader's difference from the mean speed, so that parties differ.
const LEADER_SHARE: f32 = 0.4;
const MEAN_SPEED_MPS: f32 = 1.34;

/// The row of a person's leader, if it follows one.
pub(crate) fn leader_of(stubs: &Stubs, row: usize) -> Option<usize> {
    row_of(stubs, stubs.table(Kind::Person)[INTENT][row].leader)
}

fn row_of(stubs: &Stubs, link: u32) -> Option<usize> {
    link.checked_sub(1).map(|index| stubs.store.location(index).row())
}

/// The rows of a person's party, its leader's first.
pub(crate) fn party(stubs: &Stubs, row: usize) -> impl Iterator<Item = usize> {
    let companions = &stubs.table(Kind::Person)[COMPANION];
    let leader = leader_of(stubs, row).unwrap_or(row);
    std::iter::successors(Some(leader), |&row| row_of(stubs, companions[row]))
}

/// The rows of a party, and how many there are.
fn gather(rows: impl Iterator<Item = usize>) -> ([usize; MAX_IN_PARTY], usize) {
    let mut all = [0; MAX_IN_PARTY];
    let count = all.iter_mut().zip(rows).map(|(place, row)| *place = row).count();
    (all, count)
}

/// Appends a lone person to a party. The party must have room.
pub(crate) fn join(context: &Context, stubs: &mut Stubs, row: usize, leader: usize) {
    let (rows, count) = gather(party(stubs, leader).chain([row]));
    form(context, stubs, &rows[..count]);
}

/// Removes a stub from its party, if it has one. If it was the leader, the next member takes over.
pub(crate) fn leave_party(context: &Context, stubs: &mut Stubs, location: Location) {
    if kind_at(location) != Some(Kind::Person) {
        return;
    }
    let (rest, count) = gather(party(stubs, location.row()).filter(|&row| row != location.row()));
    if count > 0 {
        form(context, stubs, &[location.row()]);
        form(context, stubs, &rest[..count]);
    }
}

/// A stub's intent when no task steers it. A follower keeps its place in its party. Any other stub
/// roams, at its party's speed if it leads one.
pub(crate) fn idle_intent(context: &Context, stubs: &Stubs, location: Location) -> Intent {
    if kind_at(location) != Some(Kind::Person) {
        return Intent::default();
    }
    let (rows, count) = gather(party(stubs, location.row()));
    let place = rows.iter().position(|&row| row == location.row()).unwrap_or(0);
    intent_in(context, stubs, &rows[..count], place)
}

fn intent_in(context: &Context, stubs: &Stubs, rows: &[usize], place: usize) -> Intent {
    let (table, mut intent) = (stubs.table(Kind::Person), Intent::default());
    if place == 0 && rows.len() > 1 {
        let track = context.city.track(stubs.fragment(Kind::Person.at(rows[0])));
        let own_mps = gait::free_speed_mps(Kind::Person, table[LOOK][rows[0]], track);
        let party_mps = PARTY_SPEED_MPS - SLOWING_PER_MEMBER_MPS * rows.len() as f32
            + LEADER_SHARE * (own_mps - MEAN_SPEED_MPS);
        intent.pace_percent = percent(party_mps / own_mps);
    } else if place > 0 {
        intent.set_aim(Aim::Accompany);
        (intent.leader, intent.place) = (table.members()[rows[0]] + 1, place as u8);
    }
    intent
}

/// Makes these rows one party. A leader whom a task steers keeps its intent.
fn form(context: &Context, stubs: &mut Stubs, rows: &[usize]) {
    for (place, &row) in rows.iter().enumerate() {
        let intent = intent_in(context, stubs, rows, place);
        let table = stubs.table_mut(Kind::Person);
        table[COMPANION][row] = rows.get(place + 1).map_or(0, |&next| table.members()[next] + 1);
        if place > 0 || matches!(table[INTENT][row].aim(), Aim::Roam | Aim::Accompany) {
            stubs.set_intent(Kind::Person.at(row), intent);
            stubs.wake(Kind::Person.at(row), context.clock.now());
        }
    }
}
