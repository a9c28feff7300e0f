//! What an object's calls have lent to the host, which lasts until the next such call.

use throng::Axes;

use crate::boundary::failure::Outcome;
use crate::mirror::all::List;
use crate::mirror::{Kept, Space, ToC};

#[derive(Default)]
pub(crate) struct Lent {
    kept: Kept,
    /// Apart, as they are mostly handed straight back.
    pub bytes: Vec<u8>,
}

impl Lent {
    /// A twin, whose lists and texts take the place of those that were lent before.
    pub fn twin<N, T: ToC<N>>(&mut self, native: &N, axes: Axes) -> T {
        self.with(axes, |space| T::of(native, space))
    }

    pub fn with<T>(&mut self, axes: Axes, make: impl FnOnce(&Space) -> T) -> T {
        let space = Space::new(axes);
        let twin = make(&space);
        self.kept = space.into_kept();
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
