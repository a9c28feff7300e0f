//! The README shows code that is known to run.

#[test]
fn the_readme_shows_the_whole_example_host_which_is_under_60_lines() {
    let [readme, host] = [include_str!("../../README.md"), include_str!("../examples/host.rs")];
    let lines = |text: &str| text.lines().collect::<Vec<_>>().join("\n");
    assert!(lines(readme).contains(&lines(host)) && host.lines().count() < 60);
}
