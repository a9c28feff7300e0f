//! What a system reads and writes, as declared by its parameters, and when two systems conflict.

use throng_layouts::Signature;

use super::registry::Registry;
use super::tags::{KINDS, LEAVING, PROTOTYPE, STUB};
use super::{Fault, Refusal};

/// The components of a table's rows. All entities in a table have the same components; stubs differ
/// by row.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Shape {
    pub fixed: Signature,
    pub varying: Signature,
}

/// The rows that a query matches, and the columns that it reads and writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Access {
    pub(crate) with: Signature,
    pub(crate) without: Signature,
    pub(crate) optional: Signature,
    pub(crate) reads: Signature,
    pub(crate) writes: Signature,
}

impl Access {
    /// Records a read or a write of a column.
    #[inline]
    pub(crate) fn borrow(&mut self, bit: u8, is_write: bool) -> Result<(), Fault> {
        let (column, used) = (1 << bit, if is_write { self.reads } else { 0 } | self.writes);
        *(if is_write { &mut self.writes } else { &mut self.reads }) |= column;
        if used & column == 0 { Ok(()) } else { Err(Fault::Aliased) }
    }

    /// Adds the implicit filters. Call it after every term has been declared.
    #[inline]
    pub(crate) fn finish(&mut self, registry: &Registry) -> Result<(), Refusal> {
        if self.with & KINDS != 0 {
            let kind = 1 << (self.with & KINDS).trailing_zeros();
            (self.with, self.without) = (self.with | STUB, self.without | KINDS & !kind);
        }
        self.without |= LEAVING | PROTOTYPE & !self.with;
        match self.with & self.without {
            0 => Ok(()),
            both => Err(Fault::Contradiction.on(crate::Handle::NULL, registry.first_name(both))),
        }
    }

    #[inline(always)]
    pub(crate) fn matches(&self, signature: Signature) -> bool {
        signature & (self.with | self.without) == self.with
    }

    /// Whether any row of a table could match.
    #[inline]
    pub(crate) fn admits(&self, shape: Shape) -> bool {
        self.with & !(shape.fixed | shape.varying) == 0 && self.without & shape.fixed == 0
    }

    /// The columns that one access writes and the other uses, if any row could match both.
    pub(crate) fn clash(&self, other: &Self) -> Signature {
        let are_apart = self.with & other.without | other.with & self.without != 0;
        let columns = self.writes & (other.reads | other.writes) | other.writes & self.reads;
        if are_apart { 0 } else { columns }
    }

    /// Whether the two accesses conflict in a table of this shape.
    pub(crate) fn clashes_in(&self, other: &Self, shape: Shape) -> bool {
        self.clash(other) & (shape.fixed | shape.varying) != 0
            && self.admits(shape)
            && other.admits(shape)
    }
}

/// What a system puts into one of its outboxes.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Outgoing {
    /// Messages of the type with this number.
    Messages(u8),
    /// Change records. The value is the component's bit, if they all change one component.
    Changes(Option<u8>),
    /// Records of the rows that leave the phase.
    Leavers,
    /// New entities with these components, in this order.
    Bundles(Vec<u8>),
}

/// Everything that a system reads, writes and sends.
#[derive(Debug, Default)]
pub struct Effects {
    /// The access to the rows that the system is called for.
    pub(crate) rows: Access,
    pub(crate) queries: Vec<Access>,
    /// The access to resources. Its bits are resource numbers.
    pub(crate) resources: Access,
    pub(crate) receives: Option<u8>,
    pub(crate) outgoing: Vec<Outgoing>,
    pub(crate) gives_commands: bool,
}

impl Effects {
    /// Adds an outbox, and returns its index. Two outboxes of one kind are rejected, because their
    /// order would be ambiguous.
    pub(crate) fn add_outbox(&mut self, outgoing: Outgoing) -> Result<usize, Fault> {
        if self.outgoing.contains(&outgoing) {
            return Err(Fault::Twice);
        }
        self.outgoing.push(outgoing);
        Ok(self.outgoing.len() - 1)
    }

    /// Checks that no two of the system's own queries conflict.
    pub(crate) fn check(&self, registry: &Registry) -> Result<(), Refusal> {
        let all = || self.queries.iter().chain([&self.rows]);
        let pairs = all().enumerate().flat_map(|(count, a)| all().take(count).map(move |b| (a, b)));
        match pairs.map(|(a, b)| a.clash(b)).find(|&columns| columns != 0) {
            Some(columns) => {
                Err(Fault::Aliased.on(crate::Handle::NULL, registry.first_name(columns)))
            }
            None => Ok(()),
        }
    }

    /// The outbox in which this system sends the messages that `receiver` receives.
    pub(crate) fn outbox_for(&self, receiver: &Self) -> Option<usize> {
        let wanted = Outgoing::Messages(receiver.receives?);
        self.outgoing.iter().position(|outgoing| *outgoing == wanted)
    }

    /// Whether the system writes anything other than the current row of its chunk.
    pub(crate) fn writes_at_random(&self) -> bool {
        self.resources.writes != 0
            || self.queries.iter().any(|query| query.writes != 0)
            || (self.receives.is_some() && self.rows.writes != 0)
    }
}
