//! The handshake: a client's hello, and a server's rejection.

use throng::replica::Prints;

use super::Wire;
use crate::settings::MAX_STUBS;
use crate::{Mismatch, PROTOCOL_VERSION};

/// A client's capacities.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Room {
    /// People on foot, vehicles and occupants.
    pub stubs: [u16; 3],
    pub parked_cars: u16,
}

impl Room {
    /// The maximum number of signals, closures and zones that are replicated to a client.
    pub const EDITS: usize = 1024;
    pub const MAX_FIXTURES: usize = 4096;

    pub fn stub_slots(&self) -> usize {
        self.stubs.map(usize::from).iter().sum::<usize>().min(MAX_STUBS as usize)
    }

    pub fn fixture_slots(&self) -> usize {
        (usize::from(self.parked_cars) + Self::EDITS).min(Self::MAX_FIXTURES)
    }
}

/// Follows the version and the session number, and precedes the body of each client packet until the server answers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Hello {
    pub prints: Prints,
    pub components: u64,
    pub room: Room,
}

impl Hello {
    pub fn pass(self, wire: &mut impl Wire) -> Self {
        let Prints { lanes, plan, classes, has_buildings } = self.prints;
        let [lanes, plan, classes, components] =
            [lanes, plan, classes, self.components].map(|it| wire.bits(it, 64));
        Self {
            prints: Prints { lanes, plan, classes, has_buildings: wire.flag(has_buildings) },
            components,
            room: Room {
                stubs: self.room.stubs.map(|it| wire.uint(it, 16)),
                parked_cars: wire.uint(self.room.parked_cars, 16),
            },
        }
    }

    pub fn mismatch(&self, other: &Self) -> Option<Mismatch> {
        let (own, others) = (&self.prints, &other.prints);
        let are_whole = own.lanes != 0 && others.lanes != 0;
        match () {
            () if own.plan != others.plan || (are_whole && own.lanes != others.lanes) => {
                Some(Mismatch::City)
            }
            () if own.classes != others.classes => Some(Mismatch::Classes),
            () if own.has_buildings != others.has_buildings => Some(Mismatch::Buildings),
            () => (self.components != other.components).then_some(Mismatch::Components),
        }
    }
}

/// A server's answer to a packet that it cannot accept. Its format is the same in every version.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Refusal {
    pub session: u8,
    /// `None` means that the server has no such session, and the client should join again.
    pub mismatch: Option<Mismatch>,
}

impl Refusal {
    pub fn pass(self, wire: &mut impl Wire) -> Self {
        let server = wire.uint(PROTOCOL_VERSION, 16);
        let session = wire.uint(self.session, 8);
        let causes = [
            None,
            Some(Mismatch::City),
            Some(Mismatch::Classes),
            Some(Mismatch::Buildings),
            Some(Mismatch::Components),
        ];
        let cause =
            wire.uint(causes.iter().position(|&it| it == self.mismatch).unwrap_or(0) as u8, 8);
        if server != PROTOCOL_VERSION {
            return Self {
                session,
                mismatch: Some(Mismatch::Version { client: PROTOCOL_VERSION, server }),
            };
        }
        wire.require(usize::from(cause) < causes.len());
        Self { session, mismatch: causes.get(usize::from(cause)).copied().flatten() }
    }
}
