//! Scene files.

use super::{Space, ToC, Twin};

records! {
    /// A scene's run settings.
    #[of(throng_scene::Scene)] #[spare(16)]
    struct SceneInfo {
        #[get(|it| it.frames())] frames: u32,
        #[get(|it| it.observers())] observers: u32,
        /// Steps per second.
        #[get(|it| it.frame_rate())] frame_rate: f64,
    }
}
