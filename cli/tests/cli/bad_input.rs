//! Each bad file or flag gives a one-line error and the right exit status, and changes no file.

use std::process::Stdio;

use throng::Simd;

use crate::program::{Folder, SMALL_SCENE};

#[test]
fn bad_map_gets_one_line_and_status_1() {
    let folder = Folder::with_town();
    folder.succeeds("import town.osm -o town.city");
    let half = |name: &str| folder.read(name)[..folder.read(name).len() / 2].to_vec();
    folder.write("empty.osm.pbf", "");
    folder.write("cut.osm", half("town.osm"));
    folder.write("cut.city", half("town.city"));
    folder.write("photo.osm.pbf", b"\x89PNG\r\n\x1a\n and so on, for a while");
    folder.write("field.osm", "<osm version='0.6'><node id='1' lat='50' lon='8'/></osm>");
    folder.write("folder/file", "");
    let cases = [
        ("absent.osm", "no such file"),
        ("empty.osm.pbf", "the file is empty"),
        ("cut.osm", "the file is cut short"),
        ("cut.city", "the file is cut short"),
        ("photo.osm.pbf", "wrong kind of file"),
        ("field.osm", "the map has no streets"),
        ("folder", "this is a folder"),
    ];
    for (name, words) in cases {
        let words = format!("{name}: {words}");
        folder.refuses(&format!("run {name}"), 1, &words);
        folder.refuses(&format!("import {name} -o out.city --json"), 1, &words);
    }
}

#[test]
fn bad_scene_file_gets_one_line_and_status_1() {
    let folder = Folder::with_town();
    folder.write("empty.toml", "");
    folder.write("map.toml", folder.read("town.osm"));
    folder.write("binary.toml", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR");
    folder.write("lost.toml", "city = { map = 'absent.osm' }");
    folder.refuses("run absent.toml", 1, "absent.toml: no such file");
    folder.refuses("run empty.toml", 1, "empty.toml: the file is empty");
    folder.refuses("run map.toml", 1, "map.toml: wrong kind of file");
    folder.refuses("run binary.toml", 1, "binary.toml: wrong kind of file");
    folder.refuses("run lost.toml", 1, "absent.osm: no such file");
    folder.refuses("import lost.toml -o out.city", 1, "lost.toml: wrong kind of file");
    folder.refuses("run two\nlines.toml", 1, "two\\nlines.toml: no such file");
}

#[test]
fn nonsense_flag_gets_one_line_and_status_2() {
    let cases = [
        ("", "requires a subcommand"),
        ("walk", "unrecognized subcommand 'walk'"),
        ("run --frams 3", "--frames"),
        ("run --frames", "a value is required"),
        ("run --frames 0", "from 1 to 10,000,000"),
        ("run --frames 1.5", "whole number"),
        ("run --hour NaN", "from 0 to 24"),
        ("run --hour -1", "from 0 to 24"),
        ("run --view inf", "--view"),
        ("run --dots -5", "from 0 to 14,000,000"),
        ("run --stubs 99999999999999999999999", "from 0 to 4,000,000"),
        ("run --actors many", "--actors"),
        ("run --seed -1", "--seed"),
        ("run --threads 0", "from 1 to 256"),
        ("run --threads 100000", "from 1 to 256"),
        ("run --observers 0", "from 1 to 4,096"),
        ("run --camera swim", "walk, drive, fly, spin, teleport"),
        ("run --simd mmx", "auto, scalar, sse2, avx2, avx512, neon"),
        ("run --trace - --json", "cannot share stdout"),
        ("run --trace same --png ./same", "name the same file"),
        ("run a.toml b.toml", "b.toml"),
        ("import town.osm", "--output"),
        ("bench --scene village", "street, city, vista, metropolis, megacity, hub, helsinki"),
        ("bench --warm-up 3601", "0..=3600"),
    ];
    for (line, words) in cases {
        Folder::new().refuses(line, 2, words);
    }
}

#[test]
fn simd_level_that_the_cpu_lacks_gets_one_line_and_status_2() {
    let lacking = if Simd::Neon.is_supported() { "avx2" } else { "neon" };
    for command in ["run", "bench"] {
        Folder::new().refuses(
            &format!("{command} --simd {lacking}"),
            2,
            "this CPU does not support it",
        );
    }
}

#[test]
fn unwritable_output_is_refused_before_the_map_is_opened() {
    let folder = Folder::new();
    folder.write("folder/file", "");
    folder.write("locked", "");
    let mut permissions = folder.path("locked").metadata().unwrap().permissions();
    permissions.set_readonly(true);
    std::fs::set_permissions(folder.path("locked"), permissions).unwrap();
    for output in ["absent/out", "absent/", "folder", "folder/file/out", "locked"] {
        for start in ["run absent.osm --png", "run absent.osm --trace", "import absent.osm -o"] {
            folder.refuses(&format!("{start} {output}"), 1, &format!("{output}: cannot write"));
        }
    }
}

#[test]
fn no_output_may_overwrite_an_input() {
    let folder = Folder::with_town();
    let town = folder.read("town.osm");
    folder.write("scene.toml", "city = { map = 'town.osm' }");
    let mut lines = vec![
        "import town.osm -o ./town.osm",
        "run town.osm --png town.osm",
        "run scene.toml --trace scene.toml",
        "run scene.toml --trace town.osm",
    ];
    #[cfg(unix)]
    std::os::unix::fs::symlink("town.osm", folder.path("link")).unwrap();
    lines.extend(cfg!(unix).then_some("import town.osm -o link"));
    for line in lines {
        folder.refuses(line, 2, "would overwrite the input");
    }
    assert_eq!(folder.read("town.osm"), town);
}

#[test]
fn failed_import_or_run_leaves_an_existing_output_as_it_was() {
    let folder = Folder::with_town();
    folder.write("cut.osm", &folder.read("town.osm")[..900]);
    folder.write("out", "earlier");
    for line in ["import cut.osm -o out", "run cut.osm --trace out", "run cut.osm --png out"] {
        folder.refuses(line, 1, "cut.osm");
        assert_eq!(folder.read("out"), b"earlier");
    }
    folder.succeeds("import town.osm -o out");
    assert_ne!(folder.read("out"), b"earlier");
    assert_eq!(folder.file_names(), ["cut.osm", "out", "town.osm"]);
}

#[test]
fn closed_stdout_ends_the_program_quietly() {
    let folder = Folder::with_scene(SMALL_SCENE);
    for line in ["run scene.toml", "run scene.toml --json", "run scene.toml --trace -", "--help"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.command(line).stdout(writer).stderr(Stdio::piped()).output().unwrap();
        assert!(output.status.success() && output.stderr.is_empty(), "{line}: {output:?}");
    }
}
