//! Storage for an object's borrowed results. Each stays valid until the next result of its kind
//! replaces it.

use throng::Axes;

use crate::boundary::failure::Outcome;
use crate::mirror::all::List;
use crate::mirror::{Space, Storage, ToC};

#[derive(Default)]
pub(crate) struct Lent {
    kept: Storage,
    /// Stored separately, because hosts usually pass these bytes straight back to another call.
    pub bytes: Vec<u8>,
}

impl Lent {
    /// Converts a value to its twin. Its lists and strings replace those of the previous result.
    pub fn twin<N, T: ToC<N>>(&mut self, native: &N, axes: Axes) -> T {
        self.with(axes, |space| T::of(native, space))
    }

    pub fn with<T>(&mut self, axes: Axes, make: impl FnOnce(&Space) -> T) -> T {
        let space = Space::new(axes);
        let twin = make(&space);
        self.kept = space.into_storage();
        twin
    }

    pub fn give_bytes(
        &mut self,
        place: crate::boundary::params::Place<List<u8>>,
        bytes: Vec<u8>,
    ) -> Outcome {
        self.bytes = bytes;
        place.put(List::lend(&self.bytes))
    }
}
