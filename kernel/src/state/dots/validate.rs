//! Checks the dots' lists, slots and fragments.

use throng_layouts::{BATCH, Tally};

use super::record::SLOT_BITS;
use super::{Dots, List, NO_BLOCK};
use crate::base::config::budgets::with_headroom;
use crate::base::error::{Error, ensure};
use crate::base::fade::Fade;
use crate::city::FragmentId;
use crate::state::Context;
use crate::state::ledger::Streets;
use crate::{City, Kind, PerKind};

impl Dots {
    /// The streets must be valid.
    pub fn validate(&self, context: &Context, streets: &Streets) -> Result<(), Error> {
        let (city, count) = (&*context.city, self.headers.len());
        let room = self.max_stored.people.saturating_add(self.max_stored.vehicles);
        let is_enough =
            |kind| self.max_stored[kind] >= with_headroom(context.config.budgets.dots[kind]);
        let has_room = Kind::ON_LANES.into_iter().all(is_enough)
            && room < 2 << SLOT_BITS
            && (room.min(1 << SLOT_BITS)..=1 << SLOT_BITS).contains(&self.slots.capacity());
        ensure(has_room, "dots.slots", "they must have room for the config's budgets")?;
        let fits = self.lists.len() == city.cells.len()
            && self.blocks.len() == count
            && self.due.len() == count.div_ceil(BATCH)
            && (count..=1 << SLOT_BITS).contains(&self.max_blocks);
        ensure(fits, "dots", "its pools must have equal lengths, within their limit")?;
        ensure(self.are_lists_valid(), "dots.lists", "each block must be in exactly one list")?;

        let (mut stored, mut living, mut slots) =
            (PerKind::both(0), PerKind::both(0), Tally::default());
        for (header, block) in self.headers.iter().zip(&self.blocks).filter(|it| it.0.len > 0) {
            let (cell, kind) = (header.cell as usize, header.kind);
            ensure(streets.is_active(cell), "streets.active", "a cell with dots must be active")?;
            let fragments = city.cells[cell].fragments_of(kind);
            for row in 0..header.len.into() {
                let is_in_cell = fragments.contains(&block.fragment(row).into());
                ensure(
                    is_in_cell,
                    "dots.fragment",
                    "it must be in the dot's cell, and for its kind",
                )?;
                ensure(
                    block.fade(row).way <= Fade::OUT,
                    "dots.fade",
                    "it must be none, in or out",
                )?;
                slots.add(block.slot(row).into(), 1);
                living[kind] += u32::from(!block.fade(row).is_out());
            }
            stored[kind] += usize::from(header.len);
        }
        ensure(
            living == self.living,
            "dots.living",
            "it must count the dots that are not fading out",
        )?;
        let fits = |kind| (stored[kind]..=u32::MAX as usize).contains(&self.max_stored[kind]);
        let is_counted = stored == self.stored && Kind::ON_LANES.into_iter().all(fits);
        ensure(is_counted, "dots.stored", "it must count the dots, within their limit")?;
        let is_marked = slots == Tally::of(self.slots.used.iter())
            && self.slots.count() == stored.people + stored.vehicles;
        ensure(is_marked, "dots.slots", "each slot in use must be exactly one dot's")
    }

    /// A list that terminates contains no block twice, and a block's header matches only one list.
    /// So if the lists' lengths add up, every block is in exactly one list.
    fn are_lists_valid(&self) -> bool {
        let mut unlisted = self.headers.len();
        let mut is_sound = |List { first, len }, owner: Option<(u32, Kind)>| {
            let (mut block, mut dots) = (first, 0);
            while block != NO_BLOCK {
                let Some(header) = self.headers.get(block as usize).filter(|_| unlisted > 0) else {
                    return false;
                };
                let min_len = if block == first { 1 } else { BATCH };
                let fits = owner.map_or(header.len == 0, |owner| {
                    owner == (header.cell, header.kind)
                        && (min_len..=BATCH).contains(&header.len.into())
                });
                if !fits {
                    return false;
                }
                (block, unlisted) = (header.next, unlisted - 1);
                dots += u32::from(header.len);
            }
            dots == len
        };
        let are_cells_sound = self.lists.iter().zip(0..).all(|(lists, cell)| {
            Kind::ON_LANES.into_iter().all(|kind| is_sound(lists[kind], Some((cell, kind))))
        });
        are_cells_sound && is_sound(List { first: self.first_free, len: 0 }, None) && unlisted == 0
    }

    /// The fragment of each dot that the ledgers count. The dots must be valid.
    pub fn counted_fragments<'a>(&'a self, city: &'a City) -> impl Iterator<Item = FragmentId> {
        self.headers.iter().zip(&self.blocks).flat_map(|(header, block)| {
            let living = (0..header.len.into()).filter(|&row| !block.fade(row).is_out());
            living.map(|row| {
                FragmentId::new(city.cells[header.cell as usize].id, block.fragment(row).into())
            })
        })
    }
}
