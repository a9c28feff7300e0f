//! Scene files.

use super::{Space, ToC, Twin};

records! {
    /// How a scene is meant to be run.
    #[of(throng_scene::Scene)] #[spare(16)]
    struct SceneInfo {
        #[get(|it| it.frames())] frames: u32,
        #[get(|it| it.observers())] observers: u32,
        /// How many steps make a second.
        #[get(|it| it.frame_rate())] frame_rate: f64,
    }
}
