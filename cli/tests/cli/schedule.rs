//! `throng schedule`, checked against what a profile shows to have run.

use serde_json::Value;

use crate::program::{Folder, SMALL_SCENE};

/// Each node or edge, with its label.
fn labelled(graph: &str) -> Vec<(&str, &str)> {
    let parts = graph.lines().filter_map(|line| line.trim().split_once(" [label=\""));
    parts.map(|(subject, rest)| (subject, rest.split('"').next().unwrap().trim())).collect()
}

#[test]
fn nodes_are_the_passes_that_run_and_edges_chain_them_in_that_order() {
    let folder = Folder::with_scene(SMALL_SCENE);
    let profile = folder.succeeds("run scene.toml --frames 1 --profile -").stdout;
    let profile: Value = serde_json::from_str(&profile).unwrap();
    let events = profile["traceEvents"].as_array().unwrap().iter();
    let passes: Vec<_> = events.filter(|it| it["cat"] == "system").map(|it| &it["name"]).collect();

    let graph = folder.succeeds("schedule").stdout;
    assert!(graph.starts_with("digraph schedule {\n") && graph.ends_with("\n}\n"));
    assert_eq!(graph.matches('{').count(), graph.matches('}').count());
    let (edges, nodes): (Vec<_>, Vec<_>) =
        labelled(&graph).into_iter().partition(|(subject, _)| subject.contains("->"));
    assert_eq!(passes, nodes.iter().map(|&(_, name)| name).collect::<Vec<_>>());
    let chain: Vec<_> = nodes.windows(2).map(|it| format!("{} -> {}", it[0].0, it[1].0)).collect();
    assert_eq!(chain, edges.iter().map(|&(ends, _)| ends).collect::<Vec<_>>());
}

#[test]
fn edge_names_what_its_passes_share() {
    let graph = Folder::new().succeeds("schedule").stdout;
    let lines = labelled(&graph);
    let node = |name| lines.iter().find(|(_, label)| *label == name).unwrap().0;
    let ends = format!("{} -> {}", node("rank"), node("retire"));
    assert!(lines.contains(&(&ends, "streets, stubs, actors, ranking")), "{graph}");
}
