//! The results of loading, restoring and replaying.

use super::all::*;
use super::{Space, ToC, Twin};

records! {
    #[of(throng::persist::Moved)]
    struct Moved { id: StubId, from: Point, to: Point }

    #[of(throng::persist::Loaded)] #[spare(16)]
    struct Loaded { ids: List<StubId>, moved: List<Moved>, skipped: List<Text> }

    #[of(throng::persist::Restored)] #[spare(32)]
    struct Restored { events: List<Event>, as_save: Optional<Loaded> }

    #[of(throng::persist::Divergence)]
    struct Divergence { frame: u64, last_agreed: u64, table: Text, column: Text }

    #[of(throng::persist::Replayed)] #[spare(15)]
    struct Replayed { steps: u64, checks: u64, divergence: Optional<Divergence>, is_comparable: Bool }

    #[of(throng::systems::Loaded)] #[spare(16)]
    struct LoadedComponents { handles: List<Handle>, skipped: List<Text> }

    /// The hash of one column of the state.
    #[of((&'static str, &'static str, u64))]
    struct ColumnHash {
        /// The name of the column's table.
        #[get(|it| it.0)] table: Text,
        /// The column's name.
        #[get(|it| it.1)] column: Text,
        /// The column's hash.
        #[get(|it| it.2)] hash: u64,
    }
}
