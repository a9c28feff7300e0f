//! Finds pops in a trace. It knows only what a host would draw, and nothing of the kernel.

use std::collections::HashMap;

use crate::trace::{Frame, Kind, Member};

const MIN_FADE_SECONDS: f64 = 0.5;
const MIN_FADE_DISTANCE_M: f64 = 60.0;
const BRAKING_MPS2: f64 = 6.0;
const WALKING_TOP_MPS: f64 = 3.0;
/// Only stubs run.
const RUNNING_TOP_MPS: f64 = 5.5;
const VEHICLE_TOP_MPS: f64 = 40.0;
/// Tolerances for positions stored to about a centimetre, and for opacity stored in a byte.
const POSITION_SLACK_M: f64 = 0.03;
const ALPHA_SLACK: f64 = 0.005;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pop {
    Appeared,
    Vanished,
    Jumped,
    FadedTooFast,
    FadedTooNear,
    AppearedWithinBrakingDistance,
    DrawnTwice,
}

/// The pops between two consecutive frames. Any change in a frame with a cut is allowed.
pub fn pops(before: &Frame, after: &Frame) -> Vec<(Pop, Member)> {
    if after.cut {
        return Vec::new();
    }
    let step = Step { seconds: after.time - before.time };
    let mut found = Vec::new();
    let (mut old, mut new) = (Side::of(before), Side::of(after));
    for &(member, seen) in &new.members {
        let is_near = |eye: glam::DVec3| eye.distance(member.position()) < MIN_FADE_DISTANCE_M;
        let mut near = after.observers.iter().filter(|observer| is_near(observer.position()));
        if seen && member.alpha < 1.0 && near.any(|observer| observer.wedge()(member.position())) {
            found.push((Pop::FadedTooNear, member));
        }
    }
    pair_by_id(&mut old, &mut new, step, &mut found);

    let noticed = |member: &Member, seen: bool| seen && member.alpha > step.max_fade();
    let gone = without_partner(&old, &new, step, noticed);
    found.extend(gone.into_iter().map(|member| (Pop::Vanished, member)));
    let in_path = |member: &Member| within_braking_distance(before, after, member);
    let come = without_partner(&new, &old, step, |m, seen| noticed(m, seen) || in_path(m));
    found.extend(come.into_iter().map(|member| match in_path(&member) {
        true => (Pop::AppearedWithinBrakingDistance, member),
        false => (Pop::Appeared, member),
    }));
    found
}

/// What can change in one step.
#[derive(Clone, Copy)]
struct Step {
    seconds: f64,
}

impl Step {
    fn travel_m(self, member: &Member) -> f64 {
        let is_on_foot = member.kind == Kind::Person && member.vehicle.is_none();
        let on_foot_mps = if member.id.is_some() { RUNNING_TOP_MPS } else { WALKING_TOP_MPS };
        let top_mps = if is_on_foot { on_foot_mps } else { VEHICLE_TOP_MPS };
        top_mps * self.seconds + POSITION_SLACK_M
    }

    fn max_fade(self) -> f64 {
        self.seconds / MIN_FADE_SECONDS + ALPHA_SLACK
    }

    /// Why `a` and `b` cannot be the same member in two frames.
    fn objection(self, a: &Member, b: &Member) -> Option<Pop> {
        let travel_m = self.travel_m(a).max(self.travel_m(b));
        if a.kind != b.kind || a.position().distance(b.position()) > travel_m {
            return Some(Pop::Jumped);
        }
        ((a.alpha - b.alpha).abs() > self.max_fade()).then_some(Pop::FadedTooFast)
    }
}

/// A frame's members that are not yet accounted for, each with whether it is seen.
struct Side {
    members: Vec<(Member, bool)>,
}

impl Side {
    fn of(frame: &Frame) -> Self {
        let wedges: Vec<_> = frame.observers.iter().map(|observer| observer.wedge()).collect();
        let seen = |member: &Member| wedges.iter().any(|holds| holds(member.position()));
        let mut members: Vec<_> = frame.members().map(|member| (*member, seen(member))).collect();
        members.sort_by(|a, b| a.0.x.total_cmp(&b.0.x));
        Self { members }
    }

    fn by_id(&self, found: &mut Vec<(Pop, Member)>) -> HashMap<u64, (Member, bool)> {
        let mut stubs = HashMap::new();
        for &(member, seen) in &self.members {
            if member.id.is_some_and(|id| stubs.insert(id, (member, seen)).is_some()) {
                found.push((Pop::DrawnTwice, member));
            }
        }
        stubs
    }

    /// The members of this frame that `member` could be. A stub never turns into another stub.
    fn candidates(&self, member: Member, step: Step) -> impl Iterator<Item = usize> {
        let reach_m = step.travel_m(&member);
        let index_of = |x: f64| self.members.partition_point(|(other, _)| other.x < x);
        (index_of(member.x - reach_m)..index_of(member.x + reach_m)).filter(move |&index| {
            let other = &self.members[index].0;
            member.id.and(other.id).is_none() && step.objection(&member, other).is_none()
        })
    }
}

/// Checks the stubs that are in both frames, and takes them out of both sides.
fn pair_by_id(old: &mut Side, new: &mut Side, step: Step, found: &mut Vec<(Pop, Member)>) {
    let (old_stubs, new_stubs) = (old.by_id(&mut Vec::new()), new.by_id(found));
    old.members.retain(|(member, _)| member.id.is_none_or(|id| !new_stubs.contains_key(&id)));
    new.members.retain(|&(member, seen)| {
        let Some((earlier, was_seen)) = member.id.and_then(|id| old_stubs.get(&id)) else {
            return true;
        };
        let objection = step.objection(earlier, &member).filter(|_| seen || *was_seen);
        found.extend(objection.map(|pop| (pop, member)));
        false
    });
}

/// The members of `side` that need their own partner in `other`, and cannot get one.
///
/// If each side can be matched separately, a single matching covers both (Mendelsohn and Dulmage).
fn without_partner(
    side: &Side,
    other: &Side,
    step: Step,
    needs_one: impl Fn(&Member, bool) -> bool,
) -> Vec<Member> {
    let mut claims = vec![None; other.members.len()];
    let needy = side.members.iter().filter(|(member, seen)| needs_one(member, *seen));
    let needy = needy.map(|&(member, _)| member);
    needy.filter(|&member| !claim(member, other, step, &mut claims, &mut Vec::new())).collect()
}

/// Finds a partner for `member`, reassigning earlier members if necessary (an augmenting path).
fn claim(
    member: Member,
    other: &Side,
    step: Step,
    claims: &mut [Option<Member>],
    tried: &mut Vec<usize>,
) -> bool {
    for index in other.candidates(member, step) {
        if tried.contains(&index) {
            continue;
        }
        tried.push(index);
        if claims[index].is_none_or(|rival| claim(rival, other, step, claims, tried)) {
            claims[index] = Some(member);
            return true;
        }
    }
    false
}

fn within_braking_distance(before: &Frame, after: &Frame, member: &Member) -> bool {
    before.observers.iter().zip(&after.observers).any(|(was, now)| {
        let moved_m = was.position().distance(now.position());
        let speed_mps = moved_m / (after.time - before.time);
        // A member appears one step after it is placed, and the observer has moved closer by then.
        let braking_m = speed_mps * speed_mps / (2.0 * BRAKING_MPS2) - 2.0 * moved_m;
        now.position().distance(member.position()) < braking_m.min(now.view_m)
    })
}

mod doctored {
    //! Two frames of a real trace, changed in each way that must be caught.

    use std::sync::LazyLock;

    use glam::DVec2;

    use super::*;
    use crate::program::{Folder, SMALL_SCENE};
    use crate::trace::all_frames;

    /// Stubs reach less than 200 m here, so that both they and dots are in view.
    static FRAMES: LazyLock<Vec<Frame>> = LazyLock::new(|| {
        let line = "run scene.toml --frames 90 --stubs 150 --dots 2000";
        all_frames(&Folder::with_scene(SMALL_SCENE), line).split_off(88)
    });

    fn pops_after(doctor: impl FnOnce(&mut Frame, &mut Frame)) -> Vec<Pop> {
        let (mut before, mut after) = (FRAMES[0].clone(), FRAMES[1].clone());
        doctor(&mut before, &mut after);
        pops(&before, &after).into_iter().map(|(pop, _)| pop).collect()
    }

    /// The index of a fully opaque member that is well inside the view, and not close to the observer.
    fn in_plain_view(members: &[Member]) -> usize {
        let mut observer = FRAMES[1].observers[0];
        (observer.fov_deg, observer.view_m) = (observer.fov_deg - 10.0, observer.view_m - 10.0);
        let fits = |member: &Member| {
            let far = observer.position().distance(member.position()) > 70.0;
            member.alpha == 1.0 && far && observer.wedge()(member.position())
        };
        members.iter().position(fits).unwrap()
    }

    /// A dot above the street, that far ahead of the observer.
    fn stranger(frame: &Frame, ahead_m: f64, alpha: f64) -> Member {
        let eye = frame.observers[0];
        let DVec2 { x, y } = eye.position().truncate() + DVec2::from(eye.facing) * ahead_m;
        Member {
            id: None,
            x,
            y,
            z: eye.z + 5.0,
            kind: Kind::Person,
            tier: None,
            vehicle: None,
            alpha,
        }
    }

    #[test]
    fn checker_passes_what_nobody_could_notice() {
        assert_eq!(pops_after(|_, _| {}), []);
        assert_eq!(pops_after(|_, after| after.dots.push(stranger(after, -30.0, 1.0))), []);
        assert_eq!(pops_after(|_, after| after.dots.push(stranger(after, 100.0, 0.02))), []);
        let as_dots = |after: &mut Frame| after.stubs.iter_mut().for_each(|stub| stub.id = None);
        assert_eq!(pops_after(|_, after| as_dots(after)), []);
        assert_eq!(pops_after(|_, after| (after.cut, after.dots) = (true, Vec::new())), []);
    }

    #[test]
    fn checker_catches_a_member_that_appears_or_vanishes() {
        let remove = |members: &mut Vec<Member>| _ = members.remove(in_plain_view(members));
        assert_eq!(pops_after(|_, after| remove(&mut after.dots)), [Pop::Vanished]);
        assert_eq!(pops_after(|_, after| remove(&mut after.stubs)), [Pop::Vanished]);
        assert_eq!(pops_after(|before, _| remove(&mut before.dots)), [Pop::Appeared]);
        assert_eq!(pops_after(|before, _| remove(&mut before.stubs)), [Pop::Appeared]);
    }

    #[test]
    fn checker_catches_a_member_that_is_drawn_twice() {
        let double = |members: &mut Vec<Member>| members.push(members[in_plain_view(members)]);
        assert_eq!(pops_after(|_, after| double(&mut after.dots)), [Pop::Appeared]);
        assert_eq!(pops_after(|_, after| double(&mut after.stubs)), [Pop::DrawnTwice]);
    }

    #[test]
    fn checker_catches_a_jump_and_a_fast_fade() {
        let change = |members: &mut [Member], how: fn(&mut Member)| {
            how(&mut members[in_plain_view(members)]);
        };
        let (lift, dim) = (|m: &mut Member| m.z += 1.0, |m: &mut Member| m.alpha = 0.95);
        let replaced = [Pop::Vanished, Pop::Appeared];
        assert_eq!(pops_after(|_, after| change(&mut after.stubs, lift)), [Pop::Jumped]);
        assert_eq!(pops_after(|_, after| change(&mut after.stubs, dim)), [Pop::FadedTooFast]);
        assert_eq!(pops_after(|_, after| change(&mut after.dots, lift)), replaced);
        assert_eq!(pops_after(|_, after| change(&mut after.dots, dim)), replaced);
        assert_eq!(pops_after(|_, after| change(&mut after.stubs, |m| m.id = Some(0))), replaced);
    }

    #[test]
    fn checker_catches_a_fade_close_by() {
        let found = pops_after(|_, after| after.dots.push(stranger(after, 55.0, 0.02)));
        assert_eq!(found, [Pop::FadedTooNear]);
    }

    #[test]
    fn checker_catches_an_unseen_arrival_within_braking_distance() {
        let found = pops_after(|before, after| {
            before.observers[0].z -= 0.8;
            after.dots.push(stranger(after, -150.0, 0.02));
        });
        assert!(found.contains(&Pop::AppearedWithinBrakingDistance), "{found:?}");
    }
}
