//! Pedestrians who have been pushed well off their lane, or are about to be touched by a vehicle.
//! Drivers find other pedestrians through the lanes that overlap their own, and might miss these.

use std::hash::Hasher;

use bytemuck::{Pod, Zeroable, cast_slice};
use throng_derive::Persist;
use throng_layouts::{allocated_bytes, reserve_total};

use super::Turn;
use crate::Handle;
use crate::base::clock::LONG_ROUND_SECONDS;
use crate::base::error::{Error, ensure};
use crate::state::validate::is_position;

const MAX_STRAYS: usize = 256;
/// An entry outlasts the longest interval between two updates of its pedestrian.
const LIFETIME_SECONDS: f32 = LONG_ROUND_SECONDS + 0.6;

#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Stray {
    /// May be stale.
    pub stub: Handle,
    /// At the pedestrian's last update.
    pub position: [f64; 3],
    until: Turn,
    /// 1 if a vehicle was about to touch the pedestrian, otherwise 0.
    pub is_in_danger: u32,
}

throng_layouts::persist_pod!(Stray);

#[derive(Debug, Default, Persist)]
pub(crate) struct Strays(Vec<Stray>);

impl Strays {
    pub fn reserve(&mut self) {
        reserve_total(&mut self.0, MAX_STRAYS);
    }

    #[inline]
    pub fn all(&self) -> &[Stray] {
        &self.0
    }

    /// Adds a pedestrian, or renews its entry. In a full list it replaces the oldest entry.
    pub fn note(&mut self, stub: Handle, position: [f64; 3], is_in_danger: bool, now: Turn) {
        if let Some(index) = self.0.iter().position(|stray| stray.stub == stub) {
            self.0.remove(index);
        } else if self.0.len() == MAX_STRAYS {
            self.0.remove(0);
        }
        let (until, is_in_danger) = (now.plus(LIFETIME_SECONDS), is_in_danger.into());
        self.0.push(Stray { stub, position, until, is_in_danger });
    }

    pub fn expire(&mut self, now: Turn) {
        self.0.retain(|stray| now.is_before(stray.until));
    }

    pub fn validate(&self) -> Result<(), Error> {
        let is_sound =
            self.0.len() <= MAX_STRAYS && self.0.iter().all(|stray| is_position(stray.position));
        ensure(is_sound, "junctions.strays", "their count and positions must be in range")
    }

    pub fn hash_into(&self, hasher: &mut impl Hasher) {
        hasher.write(cast_slice(&self.0));
    }

    pub fn memory_bytes(&self) -> usize {
        allocated_bytes(&self.0)
    }
}
