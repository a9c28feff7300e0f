//! `throng net`: a server and its clients, over simulated links.

use crate::no_pops::{FAST_DRIVER, assert_no_pops_in, scene_with};
use crate::trace::{Frame, all_frames};

const POOR_LINK: &str = "net scene.toml --latency-ms 100 --jitter-ms 20 --loss 0.05";

#[test]
fn a_client_that_spins_or_drives_fast_sees_no_pop() {
    assert_no_pops_in(&scene_with(""), &format!("{POOR_LINK} --camera spin"));
    assert_no_pops_in(&scene_with(FAST_DRIVER), POOR_LINK);
}

#[test]
fn a_clients_trace_has_the_servers_stubs_at_the_servers_time() {
    let folder = scene_with("");
    let shown =
        all_frames(&folder, &format!("{POOR_LINK} --frames 400 --server-trace server.jsonl"));
    let truth = String::from_utf8(folder.read("server.jsonl")).unwrap();
    let truth: Vec<Frame> = truth.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let last = shown.last().unwrap();
    assert!((0.1..0.3).contains(&(truth.last().unwrap().time - last.time)));

    let then = truth.iter().find(|frame| frame.time > last.time - 1.0 / 120.0).unwrap();
    let eye = last.observers[0].position();
    let near: Vec<_> = then.stubs.iter().filter(|it| it.position().distance(eye) < 40.0).collect();
    assert!(near.len() > 5);
    for original in near {
        let copy = last.stubs.iter().find(|it| it.id == original.id).unwrap();
        assert!(copy.position().distance(original.position()) < 0.5, "{copy:?} {original:?}");
    }
}

#[test]
fn the_summary_has_the_traffic_of_every_client() {
    let summary = scene_with("").json(&format!("{POOR_LINK} --frames 400 --observers 3"));
    let figure = |path: &str| summary.pointer(path).and_then(|it| it.as_f64()).expect(path);
    assert_eq!(figure("/clients"), 3.0);
    assert!((0.2..=2.0).contains(&figure("/join_seconds")), "{summary}");
    assert!((0.5..=8.0).contains(&figure("/bytes_per_stub_second")), "{summary}");
    assert!(figure("/bytes_per_client_second") > 50.0 * figure("/bytes_per_stub_second"));
    assert!(figure("/server_ms/step") > 0.0 && figure("/server_ms/replicate") > 0.0);
}

#[test]
fn a_link_that_loses_everything_has_no_figures() {
    let folder = scene_with("");
    let summary = folder.json("net scene.toml --loss 1 --frames 60");
    assert!(summary["join_seconds"].is_null() && summary["bytes_per_stub_second"].is_null());
    folder.refuses("net --loss 5", 2, "from 0 to 1");
    folder.refuses("net --trace a.jsonl --server-trace a.jsonl", 2, "the same file");
}
