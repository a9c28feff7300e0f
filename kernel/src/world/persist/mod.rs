//! Saves, regions, snapshots and recordings. All are plain bytes, which the host stores where it
//! likes.
//!
//! | | Contains | Loads in |
//! |---|---|---|
//! | [save](crate::World::save) | The hour, the savable stubs, and what scripts have set. | Any city and version. |
//! | [region](crate::World::export_region) | The stubs in a box. | Any city and version. |
//! | [snapshot](crate::World::snapshot) | Everything. | Its own city. Another version loads only its save, settings, demand and entities. |
//! | [recording](Recorder) | The settings, the inputs and hashes. | Its own city, in any version. |

mod components;
mod envelope;
mod holdings;
mod host_state;
mod recording;
mod replay;
mod save;
mod scripted;
mod setup;
mod snapshot;
mod street_edits;

pub use envelope::{FileError, FileKind};
pub use recording::Recorder;
pub use replay::{Divergence, Player, Recording, Replayed};
pub use save::{Loaded, Moved};
pub use snapshot::Restored;
pub(crate) use street_edits::StreetEdits;
