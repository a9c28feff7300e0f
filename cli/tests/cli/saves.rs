//! `--save`, `--load`, `--record` and `replay`.

use crate::market::market;
use crate::program::{Folder, SMALL_SCENE, fixture};

/// Changes a file and makes its checksum match again.
fn alter(folder: &Folder, name: &str, change: impl FnOnce(&mut [u8])) {
    let mut bytes = folder.read(name);
    bytes.truncate(bytes.len() - 8);
    change(&mut bytes);
    bytes.extend(xxhash_rust::xxh3::xxh3_64(&bytes).to_le_bytes());
    folder.write(name, bytes);
}

#[test]
fn a_recording_replays_to_the_same_hash_with_nothing_but_itself() {
    let folder = Folder::with_scene(&market());
    folder.succeeds("run scene.toml --hour 8.9 --frames 60 --save a.save");
    let run = folder.json("run scene.toml --frames 95 --load a.save --save a.save --record a.rec");
    std::fs::remove_file(folder.path("scene.toml")).unwrap();
    let replay = folder.json("replay a.rec --threads 3 --simd scalar");
    assert_eq!((&replay["state_hash"], &replay["frames"]), (&run["state_hash"], &run["frames"]));
    assert!(run["loaded"] == 1 && replay["checks"] == 10 && replay["divergence"].is_null());
}

#[test]
fn a_replay_that_differs_fails_and_one_of_another_version_says_that_it_cannot_be_compared() {
    let folder = Folder::with_scene(SMALL_SCENE);
    folder.succeeds("run scene.toml --record a.rec");
    alter(&folder, "a.rec", |bytes| bytes[bytes.len() - 1] ^= 1);
    folder.refuses(
        "replay a.rec",
        1,
        "a.rec: the replay differs at frame 30, in systems.queues; frame 20 agreed",
    );
    alter(&folder, "a.rec", |bytes| bytes[20] ^= 1);
    assert!(folder.succeeds("replay a.rec").stdout.contains("hashes cannot be compared"));
}

#[test]
fn a_replay_with_no_hashes_says_that_nothing_was_checked() {
    let (folder, map) =
        (Folder::new(), throng_maps::open(fixture("maps/town.osm"), &mut |_| {}).unwrap());
    let world = throng::World::new(map.bake().unwrap(), throng::Config::default()).unwrap();
    let recorder = throng::persist::Recorder::new(&world, 0, &map.to_bytes()).unwrap();
    folder.write("a.rec", recorder.finish(&world));
    let words = "nothing was checked, as the recording has no hashes";
    assert!(folder.succeeds("replay a.rec").stdout.contains(words));
    assert!(folder.succeeds("replay a.rec --json").stderr.contains(words));
}

#[test]
fn a_missing_cut_damaged_or_wrong_file_is_refused_by_name() {
    let folder = Folder::with_scene(SMALL_SCENE);
    folder.succeeds("run scene.toml --record a.rec --save a.save");
    for (line, name, other) in
        [("replay", "a.rec", "a.save"), ("run scene.toml --load", "a.save", "a.rec")]
    {
        let mut bytes = folder.read(name);
        folder.write("cut", &bytes[..bytes.len() - 1]);
        bytes[30] ^= 4;
        folder.write("flipped", bytes);
        folder.write("empty", "");
        let words = [
            "cut short",
            "damaged",
            "is empty",
            "no such file",
            "wrong kind",
            "and this is a",
            "folder",
        ];
        for (file, words) in
            ["cut", "flipped", "empty", "missing", "scene.toml", other, "."].into_iter().zip(words)
        {
            folder.refuses(&format!("{line} {file}"), 1, words);
        }
    }
    folder.refuses("run scene.toml --load a.save --record a.save", 2, "would overwrite the input");
    folder.refuses("run scene.toml --save b --record b", 2, "name the same file");
}

/// A file-size limit makes the system kill the process in the middle of its write.
#[cfg(unix)]
#[test]
fn killing_the_process_during_a_save_leaves_the_old_save_whole() {
    use std::os::unix::process::ExitStatusExt;

    let kills = "[[script]]\nat_seconds = 0.4\naction = 'kill'\nposition = [0, 0]\ncount = 30";
    let folder = Folder::with_scene(&format!(
        "{SMALL_SCENE}[corpses]\ninner_m = 2000\nouter_m = 2000\n{kills}"
    ));
    folder.succeeds("run scene.toml --save a.save");
    let (old, mut shell) = (folder.read("a.save"), std::process::Command::new("sh"));
    let line = "ulimit -c 0; ulimit -f 1; exec \"$0\" run scene.toml --hour 13 --save a.save";
    let killed = shell
        .args(["-c", line, env!("CARGO_BIN_EXE_throng")])
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    let is_partial = |name: &String| name.starts_with(".throng-") && !folder.read(name).is_empty();
    assert!(
        killed.status.signal().is_some() && folder.file_names().iter().any(is_partial),
        "{killed:?}"
    );
    assert!(
        folder.read("a.save") == old && folder.json("run scene.toml --load a.save")["loaded"] == 30
    );
}
