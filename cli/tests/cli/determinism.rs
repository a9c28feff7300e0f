//! The seed determines the state, whatever the machine and whichever outputs are written.

use throng::Simd;

use crate::program::Folder;

/// Large enough for the work to be split between threads, with every kind of movement in it.
const SCENE: &str = "frames = 2000
budgets = { dots = 16000, stubs = 2500, actors = 80 }
cameras = [{ kind = 'drive', speed_mps = 30 }, { kind = 'teleport' }]
";

#[test]
fn one_hash_for_every_simd_level_and_thread_count_after_2000_frames() {
    let folder = Folder::with_scene(SCENE);
    let reference = folder.hash("run scene.toml --simd scalar --threads 1");
    for level in Simd::LEVELS.iter().filter(|&&level| level.is_supported() && level != Simd::Scalar)
    {
        let report = folder.json(&format!("run scene.toml --simd {} --threads 1", level.name()));
        assert_eq!(report["simd"], level.name());
        assert_eq!(report["state_hash"], *reference, "{level:?}");
    }
    for threads in [2, 8] {
        let report = folder.json(&format!("run scene.toml --threads {threads}"));
        assert_eq!(report["threads"], threads);
        assert_eq!(report["state_hash"], *reference, "{threads} threads");
    }
}

#[test]
fn another_seed_gives_another_hash_in_the_same_city() {
    let folder = Folder::with_scene("frames = 30\ncity = { seed = 1, size_m = 1000 }");
    assert_ne!(folder.hash("run scene.toml --seed 1"), folder.hash("run scene.toml --seed 2"));
}

#[test]
fn trace_and_picture_leave_the_hash_as_it_is() {
    let folder = Folder::with_scene(SCENE);
    let plain = "run scene.toml --frames 320 --view 60";
    assert_eq!(folder.hash(plain), folder.hash(&format!("{plain} --trace t.jsonl --png p.png")));
}
