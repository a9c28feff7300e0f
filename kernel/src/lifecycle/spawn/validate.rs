//! Checks the scheduled spawns and the host's requests.

use throng_layouts::Location;

use super::requests::OBSTACLES;
use super::{QUEUES, Spawner};
use crate::base::error::{Error, ensure};
use crate::city::FragmentId;
use crate::state::stubs::columns::REQUEST;
use crate::state::stubs::{PENDING_TABLE, Stubs};
use crate::state::tokens::{TokenPurpose, Tokens};
use crate::{City, Kind};

impl Spawner {
    /// The stubs and the tokens must be valid.
    pub fn validate(&self, city: &City, stubs: &Stubs, tokens: &Tokens) -> Result<(), Error> {
        ensure(self.next_queue < QUEUES, "spawner.next_queue", "it must be in range")?;
        self.spawns.validate("spawner.spawns")?;
        for kind in Kind::ON_LANES {
            let are_in_city = self.scheduled[kind].iter().all(|it| {
                city.traveller_on(it.fragment) == Some(kind) && (0.0..=1.0).contains(&it.along)
            });
            ensure(are_in_city, "spawner.scheduled", "each must be on a fragment for its kind")?;
            let fits = self.shown[kind] <= self.scheduled[kind].len();
            ensure(fits, "spawner.shown", "only scheduled spawns can have been shown")?;
        }
        for (row, request) in stubs.store.tables[PENDING_TABLE][REQUEST].iter().enumerate() {
            let stub = stubs.handle(Location::new(PENDING_TABLE, row));
            let is_retired = stubs.lifecycle(Location::new(PENDING_TABLE, row)).retired().is_some();
            let is_own = (tokens.open(request.token))
                .map_or(is_retired, |it| (it.stub, it.purpose) == (stub, TokenPurpose::Stub));
            let fits = is_own && (request.obstacle as usize) < OBSTACLES.len();
            ensure(fits, "stubs.request", "its token must be its own, and its obstacle in range")?;
        }
        Ok(())
    }

    /// The fragment of each scheduled spawn, all of which the ledgers count.
    pub fn counted_fragments(&self) -> impl Iterator<Item = FragmentId> {
        self.scheduled.people.iter().chain(&self.scheduled.vehicles).map(|it| it.fragment)
    }
}
