//! A proxy is one watcher that represents a large group in range queries, so that their cost does
//! not grow with the group. It sees in all directions, and its ranges contain those of every
//! observer in the group.

use glam::{Vec2, Vec3, Vec3Swizzles};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, ordered_max, ordered_min, reserve_total, set_bits};

use super::groups::{Bounds, Disc, Groups};
use super::keyhole::Keyhole;
use super::sight::Sight;
use super::watcher::Reach;
use super::{View, Watcher};
use crate::{Observer, PerKind};

/// The largest group whose observers are considered one by one.
const MAX_SEPARATE: usize = 16;
/// Just short of a full turn, whose half angle would round to a negative sine.
const ALL_ROUND_DEG: f32 = 359.99;

#[derive(Debug, Default, Persist)]
pub(crate) struct Proxies {
    /// Each with the index of its group.
    list: Vec<(Watcher, u16)>,
    /// By observer: for the first observer of a large group, the index of its proxy in `list`.
    places: Vec<Option<u16>>,
    /// A bit for each observer, except those after the first of a large group.
    ranging: Vec<u64>,
}

impl Proxies {
    pub fn reserve(&mut self, observers: usize) {
        reserve_total(&mut self.list, observers / MAX_SEPARATE);
        reserve_total(&mut self.places, observers);
        reserve_total(&mut self.ranging, observers.div_ceil(64));
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.list) + allocated_bytes(&self.places) + allocated_bytes(&self.ranging)
    }

    pub fn update(&mut self, groups: &Groups, bounds: &[Bounds], watchers: &[Watcher]) {
        self.list.clear();
        self.places.clear();
        self.places.resize(watchers.len(), None);
        self.ranging.clear();
        self.ranging.resize(watchers.len().div_ceil(64), 0);
        for ((mut members, bounds), group) in groups.iter().zip(bounds).zip(0..) {
            if members.len() > MAX_SEPARATE {
                self.places[usize::from(members[0])] = Some(self.list.len() as u16);
                self.list.push((Watcher::proxy(members, watchers, bounds.view), group));
                members = &members[..1];
            }
            for &member in members {
                self.ranging[usize::from(member / 64)] |= 1 << (member % 64);
            }
        }
    }

    /// Whether every index is in range. A change of config may have dropped the groups.
    pub fn is_sound(&self, observers: usize, groups: usize) -> bool {
        let ranging = self.ranging.iter().enumerate();
        let mut ranging =
            ranging.flat_map(|(word, &bits)| set_bits(bits).map(move |bit| word * 64 + bit));
        self.places.len() == observers
            && self.places.iter().flatten().all(|&place| usize::from(place) < self.list.len())
            && self.list.iter().all(|&(_, group)| groups == 0 || usize::from(group) < groups)
            && ranging.all(|observer| observer < observers)
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    #[inline(always)]
    fn of(&self, observer: usize) -> Option<&(Watcher, u16)> {
        self.places[observer].map(|place| &self.list[usize::from(place)])
    }
}

impl Watcher {
    /// The proxy of a group whose views are all in a disc.
    fn proxy(members: &[u16], watchers: &[Watcher], view: Disc) -> Self {
        let keyholes = PerKind::from_fn(|kind| {
            let keyholes = members.iter().map(|&it| &watchers[usize::from(it)].reach[kind].keyhole);
            Disc::round(keyholes.map(|it| Disc::new(it.centre, it.in_view_outer_m)))
        });
        let first = &watchers[usize::from(members[0])];
        let eye = view.centre.extend(first.sight.eye.z);
        let (mut proxy, mut spread_squared) = (*first, 0.0_f32);
        for member in members.iter().map(|&member| &watchers[usize::from(member)]) {
            spread_squared = spread_squared
                .max(member.sight.eye.distance_squared(eye))
                .max(member.position.xy().distance_squared(eye.xy()));
            proxy.is_blind &= member.is_blind;
            proxy.braking_m = proxy.braking_m.max(member.braking_m);
            proxy.reach.people.include(&member.reach.people);
            proxy.reach.vehicles.include(&member.reach.vehicles);
        }
        proxy.spread_m = spread_squared.sqrt();
        proxy.observer = Observer {
            eye: eye.as_dvec3().into(),
            facing: Vec3::X.into(),
            fov_deg: ALL_ROUND_DEG,
            view_m: view.radius_m,
            ..first.observer
        };
        proxy.sight = Sight::new(&proxy.observer);
        (proxy.last_sight, proxy.position, proxy.velocity) = (proxy.sight, eye, Vec2::ZERO);
        proxy.braking_m += proxy.spread_m;
        proxy.reach.people.widen(keyholes.people, proxy.spread_m, proxy.is_blind);
        proxy.reach.vehicles.widen(keyholes.vehicles, proxy.spread_m, proxy.is_blind);
        proxy
    }
}

impl Reach {
    /// Takes the maximum of each distance, except for the keyhole's outer radii.
    #[inline]
    fn include(&mut self, other: &Self) {
        let raise = |own: &mut f32, other: f32| *own = ordered_max(*own, other);
        raise(&mut self.scale, other.scale);
        raise(&mut self.fade_m, other.fade_m);
        raise(&mut self.guard_m, other.guard_m);
        raise(&mut self.close_m, other.close_m);
        raise(&mut self.closing_mps, other.closing_mps);
        let (keyhole, other) = (&mut self.keyhole, &other.keyhole);
        raise(&mut keyhole.in_view_inner_m, other.in_view_inner_m);
        raise(&mut keyhole.out_of_view_inner_m, other.out_of_view_inner_m);
        raise(&mut keyhole.highest_z, other.highest_z);
        keyhole.lowest_z = ordered_min(keyhole.lowest_z, other.lowest_z);
    }

    /// Extends the distances to cover cameras up to `spread_m` away, and makes the keyhole a disc.
    fn widen(&mut self, disc: Disc, spread_m: f32, is_blind: bool) {
        self.fade_m += spread_m;
        self.guard_m += spread_m;
        self.close_m += spread_m;
        // A fill places members between the observers too.
        let inner_m = if is_blind { 0.0 } else { spread_m };
        self.keyhole = Keyhole {
            centre: disc.centre,
            cos_half_angle: -1.0,
            sin_half_angle: 0.0,
            in_view_inner_m: self.keyhole.in_view_inner_m + inner_m,
            out_of_view_inner_m: self.keyhole.out_of_view_inner_m + inner_m,
            in_view_outer_m: disc.radius_m,
            out_of_view_outer_m: disc.radius_m,
            ..self.keyhole
        };
    }
}

impl View {
    /// The watchers that range queries use, each with an observer's index. A proxy replaces its
    /// group, under the index of the group's first observer.
    #[inline]
    pub fn ranging(&self) -> impl Iterator<Item = (usize, &Watcher)> {
        let words = self.proxies.ranging.iter().enumerate();
        let indices =
            words.flat_map(|(word, &bits)| set_bits(bits).map(move |bit| word * 64 + bit));
        indices.map(|index| (index, self.proxy_or_watcher(index)))
    }

    /// [`Self::ranging`], limited to the watchers that a cell is relevant to.
    #[inline(always)]
    pub fn ranging_in(&self, cell: usize) -> impl Iterator<Item = (usize, &Watcher)> {
        let indices = self.coverage.observers_among(cell, &self.proxies.ranging);
        indices.map(|index| (index, self.proxy_or_watcher(index)))
    }

    /// The observers of the group that the proxy with this index represents.
    #[inline]
    pub fn represented_by(&self, index: usize) -> Option<&[u16]> {
        self.proxies.of(index).map(|&(_, group)| self.coverage.groups.members(group.into()))
    }

    /// Whether any observer that a cell is relevant to passes a test. A large group is skipped if
    /// its proxy fails `may_pass`.
    #[inline(always)]
    pub(super) fn any_watching(
        &self,
        cell: usize,
        may_pass: impl Fn(&Watcher) -> bool,
        passes: impl Fn(&Watcher) -> bool,
    ) -> bool {
        self.ranging_in(cell).any(|(index, watcher)| match self.represented_by(index) {
            None => passes(watcher),
            Some(members) => {
                may_pass(watcher)
                    && members.iter().any(|&it| passes(&self.watchers[usize::from(it)]))
            }
        })
    }

    #[inline(always)]
    fn proxy_or_watcher(&self, index: usize) -> &Watcher {
        self.proxies.of(index).map_or(&self.watchers[index], |(proxy, _)| proxy)
    }
}
