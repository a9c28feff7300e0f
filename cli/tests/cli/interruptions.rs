//! Runs whose output pipe closes, that get a signal, or that lack memory.

use std::process::Stdio;

use crate::program::{Folder, SMALL_SCENE};

#[test]
fn a_reader_that_stops_does_not_cost_the_other_outputs() {
    let folder = Folder::with_scene(SMALL_SCENE);
    folder.succeeds("run scene.toml --save whole.save --record whole.rec");
    for flag in ["--trace", "--profile"] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = folder.command(&format!("run scene.toml {flag} - --save s --record r"));
        let output = command.stdout(writer).stderr(Stdio::piped()).output().unwrap();
        let told = format!(
            "warning: the reader of {flag} has gone; the run continues, to write r and s\n"
        );
        assert!(output.status.success() && output.stderr == told.as_bytes(), "{output:?}");
        assert!(folder.read("s") == folder.read("whole.save"));
        assert!(folder.read("r") == folder.read("whole.rec"));
        ["s", "r"].iter().for_each(|name| std::fs::remove_file(folder.path(name)).unwrap());
    }
}

#[cfg(unix)]
mod unix {
    use std::os::unix::process::ExitStatusExt;
    use std::process::{Child, Command};
    use std::time::Duration;

    use super::*;

    fn send(signal: &str, child: &Child) {
        let line = format!("kill -{signal} {}", child.id());
        assert!(Command::new("sh").args(["-c", &line]).status().unwrap().success());
    }

    /// Waits until a temporary output file has some bytes, which shows that the run is stepping.
    fn wait_for_draft(folder: &Folder, child: &mut Child) {
        let is_draft = |name: &String| {
            name.starts_with(".throng-")
                && folder.path(name).metadata().is_ok_and(|it| it.len() > 0)
        };
        while !folder.file_names().iter().any(is_draft) {
            assert_eq!(child.try_wait().unwrap(), None);
            std::thread::sleep(Duration::from_millis(10));
        }
    }

    #[test]
    fn a_signal_ends_a_run_early_with_whole_outputs_and_no_hidden_file() {
        for (name, number) in [("INT", 2), ("TERM", 15)] {
            let folder = Folder::with_scene(SMALL_SCENE);
            let line = "run scene.toml --frames 10000000 --trace t --save s --record r --json";
            let mut child =
                folder.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            wait_for_draft(&folder, &mut child);
            send(name, &child);
            let output = child.wait_with_output().unwrap();
            let told = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.signal() == Some(number), "{output:?}");
            assert!(told.contains("of 10,000,000 frames: the outputs are complete"), "{told}");
            assert_eq!(folder.file_names(), ["r", "s", "scene.toml", "t"]);

            let run: serde_json::Value = serde_json::from_slice(&output.stdout).unwrap();
            let replay = folder.json("replay r");
            assert_eq!(
                (&replay["frames"], &replay["state_hash"]),
                (&run["frames"], &run["state_hash"])
            );
            assert_eq!(run["frames"], folder.read("t").iter().filter(|&&it| it == b'\n').count());
            folder.succeeds("run scene.toml --load s");
        }
    }

    #[test]
    fn a_second_signal_ends_a_run_that_cannot_finish_and_leaves_old_files_as_they_were() {
        let folder = Folder::with_scene(SMALL_SCENE);
        folder.write("p", "old");
        // Nobody reads the trace, so the run blocks.
        let line = "run scene.toml --frames 10000000 --trace - --profile p";
        let mut child =
            folder.command(line).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let mut trace = child.stdout.take().unwrap();
        std::io::Read::read_exact(&mut trace, &mut [0]).unwrap();
        while child.try_wait().unwrap().is_none() {
            send("INT", &child);
            std::thread::sleep(Duration::from_millis(200));
        }
        let output = child.wait_with_output().unwrap();
        let told = String::from_utf8_lossy(&output.stderr);
        assert!(
            output.status.signal() == Some(2) && told.contains("files are unchanged"),
            "{output:?}"
        );
        assert!(folder.file_names() == ["p", "scene.toml"] && folder.read("p") == b"old");
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn a_city_or_a_budget_that_the_process_has_no_memory_for_is_refused_with_what_it_needs() {
        let huge_budget = "[city]\nsize_m = 500\n[budgets]\nstubs = 4000000";
        for (scene, words) in
            [("[city]\nsize_m = 100000", "needs about 9.9 GB"), (huge_budget, "MB more memory")]
        {
            let (folder, mut shell) = (Folder::with_scene(scene), Command::new("sh"));
            let line = "ulimit -v 3000000; exec \"$0\" run scene.toml --threads 1";
            shell.args(["-c", line, env!("CARGO_BIN_EXE_throng")]).current_dir(folder.path(""));
            let output = shell.output().unwrap();
            let told = String::from_utf8_lossy(&output.stderr);
            assert!(output.status.code() == Some(1) && told.contains(words), "{output:?}");
        }
    }
}
