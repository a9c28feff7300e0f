//! Demand indexed for stepping: spots are matched to lanes and everything is listed by cell, so that items far from
//! every observer are never visited. The index is derived from the demand and the city.

use glam::{DVec3, Vec2, Vec3};
use throng_layouts::allocated_bytes;
use throng_layouts::persist::Persist;

use super::check::{Checked, at};
use super::plan::entry_key;
use super::{Demand, Entry, Spot};
use crate::base::error::{Error, Problem};
use crate::city::{CellId, LaneId, LanePoint};
use crate::{City, Kind};

/// Search radii for the lane nearest to a spot: a cheap first try, then the maximum.
const SNAP_M: [f64; 2] = [4.0, 30.0];

/// A spot, and the nearest point of a lane.
#[derive(Clone, Copy, Debug)]
pub(super) struct Post {
    pub spot: Spot,
    pub on_lane: LanePoint,
}

impl Post {
    fn new(city: &City, kind: Kind, spot: Spot) -> Result<Self, Error> {
        let nearest =
            SNAP_M.into_iter().find_map(|m| city.nearest_or_awaited(spot.position, kind, m));
        // The lane may be in a neighbouring cell that is not loaded yet.
        let awaited = LanePoint { position: spot.position, lane: LaneId::NONE, offset_m: 0.0 };
        let nearest = nearest.or(city.is_streamed().then_some(awaited));
        let far = Error::new("position", Problem::FarFromLanes { metres: SNAP_M[1] as u32 });
        Ok(Self { spot, on_lane: nearest.ok_or(far)? })
    }

    pub fn point(&self) -> Vec3 {
        DVec3::from(self.on_lane.position).as_vec3()
    }
}

/// Item indices, sorted by cell. An item may be in several cells.
#[derive(Debug, Default)]
pub(super) struct Sites(Vec<(CellId, u32)>);

impl Sites {
    fn new(points: impl Iterator<Item = (usize, [f64; 3])>) -> Self {
        let site = |(number, [x, y, _]): (usize, [f64; 3])| (CellId::at(x, y), number as u32);
        let mut sites: Vec<_> = points.map(site).collect();
        sites.sort_unstable();
        sites.dedup();
        Self(sites)
    }

    /// The items in the cells touched by a square round `centre`.
    pub fn around(&self, centre: Vec2, radius_m: f32) -> impl Iterator<Item = usize> {
        let [low, high] = [-radius_m, radius_m]
            .map(|m| CellId::at(f64::from(centre.x + m), f64::from(centre.y + m)));
        let rows = if self.0.is_empty() { 0..0 } else { low.row()..high.row() + 1 };
        rows.flat_map(move |row| {
            let [first, last] = [low, high].map(|end| CellId::from_grid(end.column(), row));
            let later = &self.0[self.0.partition_point(|&(cell, _)| cell < first)..];
            later.iter().take_while(move |&&(cell, _)| cell <= last).map(|site| site.1 as usize)
        })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) struct EntryRow {
    pub key: u64,
    pub community: u32,
    pub entry: u32,
    pub first_member: u32,
    first_phase: u32,
    phases: u8,
    pub archetype: u16,
    pub kind: Kind,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct PhaseRow {
    hour: f32,
    first_post: u32,
    posts: u32,
    pub quantity: u16,
    is_in_order: bool,
}

#[derive(Debug, Default)]
pub(super) struct Index {
    pub demand: Demand,
    /// The demand as bytes. A snapshot copies them and a restore compares them.
    pub encoded: Vec<u8>,
    /// The entries of all communities, in order.
    pub entries: Vec<EntryRow>,
    phases: Vec<PhaseRow>,
    posts: Vec<Post>,
    pub members: usize,
    pub scenario_posts: Vec<Post>,
    /// Each prop's id and index, sorted by id.
    prop_ids: Vec<(u64, u32)>,
    pub entry_sites: Sites,
    pub scenario_sites: Sites,
    pub habitat_sites: Sites,
    pub prop_sites: Sites,
    /// The maximum distance from an observer at which a habitat's centre, or a prop, is relevant.
    pub habitat_reach_m: f32,
    pub prop_reach_m: f32,
}

impl Index {
    pub fn new(demand: Demand, city: &City) -> Checked<Self> {
        demand.check(city)?;
        let (mut index, mut entry_points) = (Self::default(), Vec::new());
        for (number, community) in demand.communities.iter().enumerate() {
            for (place, entry) in community.entries.iter().enumerate() {
                let (first, key) = (index.posts.len(), entry_key(&community.name, &entry.name));
                let kind = demand.kind_of(entry.archetype).map_err(at("communities", &[number]))?;
                index.add_entry(city, entry, (key, kind), [number, place])?;
                let posts = index.posts[first..].iter();
                entry_points
                    .extend(posts.map(|post| (index.entries.len() - 1, post.on_lane.position)));
            }
        }
        for (number, scenario) in demand.scenarios.iter().enumerate() {
            let kind = demand.kind_of(scenario.archetype);
            let post = kind.and_then(|kind| Post::new(city, kind, scenario.spot));
            index.scenario_posts.push(post.map_err(at("scenarios", &[number]))?);
        }
        let (habitats, props) = (demand.habitats.iter(), demand.props.iter());
        let scenario_points = index.scenario_posts.iter().map(|post| post.on_lane.position);
        index.entry_sites = Sites::new(entry_points.into_iter());
        index.scenario_sites = Sites::new(scenario_points.enumerate());
        index.habitat_sites = Sites::new(habitats.clone().map(|it| it.centre).enumerate());
        index.prop_sites = Sites::new(props.clone().map(|it| it.position).enumerate());
        index.habitat_reach_m = habitats.map(|it| it.radius_m + it.range_m).fold(0.0, f32::max);
        index.prop_reach_m = props.clone().map(|it| it.real_m).fold(0.0, f32::max);
        index.prop_ids = props.map(|it| it.id).zip(0..).collect();
        index.prop_ids.sort_unstable();
        if demand != Demand::default() {
            demand.write(&mut index.encoded);
        }
        Ok(Self { demand, ..index })
    }

    fn add_entry(
        &mut self,
        city: &City,
        entry: &Entry,
        (key, kind): (u64, Kind),
        [community, place]: [usize; 2],
    ) -> Checked {
        self.entries.push(EntryRow {
            key,
            community: community as u32,
            entry: place as u32,
            first_member: self.members as u32,
            first_phase: self.phases.len() as u32,
            phases: entry.phases.len() as u8,
            archetype: entry.archetype,
            kind,
        });
        self.members += entry.size();
        for (number, phase) in entry.phases.iter().enumerate() {
            self.phases.push(PhaseRow {
                hour: phase.hour,
                first_post: self.posts.len() as u32,
                posts: phase.spots.len() as u32,
                quantity: phase.quantity,
                is_in_order: phase.is_in_order,
            });
            for (index, &spot) in phase.spots.iter().enumerate() {
                let post = Post::new(city, kind, spot);
                self.posts
                    .push(post.map_err(at("communities", &[community, place, number, index]))?);
            }
        }
        Ok(())
    }

    /// The current phase, with its number in the entry.
    pub fn phase_at(&self, entry: &EntryRow, hour: f32) -> (u8, &PhaseRow) {
        let phases = &self.phases[entry.first_phase as usize..][..entry.phases.into()];
        let begun = phases.iter().take_while(|phase| phase.hour <= hour).count();
        let number = begun.checked_sub(1).unwrap_or(phases.len() - 1);
        (number as u8, &phases[number])
    }

    /// Where a member should be in a phase, or `None` if it is off duty then.
    pub fn post_of(&self, entry: &EntryRow, phase: &PhaseRow, member: u16) -> Option<&Post> {
        if member >= phase.quantity {
            return None;
        }
        let (member, posts) = (u64::from(member), u64::from(phase.posts));
        let place = match phase.is_in_order {
            true => member,
            false => (entry.key >> 32) + member * posts / u64::from(phase.quantity).min(posts),
        };
        Some(&self.posts[phase.first_post as usize + (place % posts) as usize])
    }

    pub fn find_prop(&self, id: u64) -> Option<usize> {
        let place = self.prop_ids.binary_search_by_key(&id, |&(id, _)| id).ok()?;
        Some(self.prop_ids[place].1 as usize)
    }

    pub fn memory_bytes(&self) -> usize {
        let sites =
            [&self.entry_sites, &self.scenario_sites, &self.habitat_sites, &self.prop_sites];
        // The demand itself takes about as much memory as its encoding.
        2 * allocated_bytes(&self.encoded)
            + allocated_bytes(&self.entries)
            + allocated_bytes(&self.phases)
            + allocated_bytes(&self.posts)
            + allocated_bytes(&self.scenario_posts)
            + allocated_bytes(&self.prop_ids)
            + sites.iter().map(|sites| allocated_bytes(&sites.0)).sum::<usize>()
    }
}
