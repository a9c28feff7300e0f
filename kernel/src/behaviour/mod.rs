//! What stubs notice, decide and do.

mod company;

use std::hash::Hasher;

use throng_layouts::Component;

use crate::actors::Actors;
use crate::frame::report::Report;
use crate::frame::{Context, Population};
use crate::stubs::Stubs;
use crate::{Config, Error, Reply};
pub(crate) use company::part_company;

/// The columns that behaviour adds to people and vehicles. Their ids are from 50 to 69.
pub(crate) const COLUMNS: &[Component] = &[company::COMPANION.component()];

/// A command about behaviour.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Order {}

/// An event about behaviour.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Notice {}

#[derive(Debug, Default)]
pub(crate) struct Minds {}

impl Minds {
    pub fn reserve(&mut self, _: &Config, _: &Stubs) {}

    /// Takes a command, which may cause up to two events.
    pub fn take(
        &mut self,
        _: &Context,
        _: &mut Population,
        _: &mut Actors,
        _: &mut Report,
        order: &Order,
    ) -> Result<Reply, Error> {
        match *order {}
    }

    /// The think phase, after the step's stubs have come and gone.
    pub fn think(&mut self, _: &Context, _: &mut Population, _: &mut Actors, _: &mut Report) {}

    pub fn reset(&mut self) {}

    pub fn hash_into(&self, _: &mut impl Hasher) {}

    pub fn memory_bytes(&self) -> usize {
        0
    }
}
