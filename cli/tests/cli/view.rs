use std::net::TcpListener;

use crate::program::Folder;

#[test]
fn a_port_that_is_taken_and_a_bad_input_are_refused_before_anything_is_served() {
    let taken = TcpListener::bind("127.0.0.1:0").unwrap();
    let port = taken.local_addr().unwrap().port();
    let folder = Folder::with_scene("hour = 99");
    for (line, status, cause) in [
        (&*format!("view --port {port}"), 1, "address in use"),
        ("view --port 0 scene.toml", 1, "scene.toml:1"),
        ("view --port 0 none.recording", 1, "no such file"),
        ("view --port 70000", 2, "--port"),
        ("view --listen everywhere", 2, "--listen"),
    ] {
        folder.refuses(line, status, cause);
    }
}
