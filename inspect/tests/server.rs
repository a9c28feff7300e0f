//! Tests the inspector as a browser uses it. Every connection is to the test's own server.

use std::io::{ErrorKind, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use serde_json::{Value, json};
use throng::persist::{Recorder, Recording};
use throng::{Input, Kind, Observer, World};
use throng_inspect::Inspector;
use throng_scene::Scene;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::{self, Message, WebSocket};

const SMALL: &str = "[city]\nsize_m = 700\n[budgets]\ndots = 1000\nstubs = 300\nactors = 10";
/// Waits are counted in rounds, each with a short sleep, so a slow machine only waits longer.
const MAX_ROUNDS: usize = 20_000;

struct Game {
    world: World,
    inspector: Inspector,
}

type Page = WebSocket<TcpStream>;

impl Game {
    fn new(scene: &str) -> Self {
        let scene = Scene::parse(scene.as_bytes(), "test.toml").unwrap();
        let city = scene.map(&mut |_| {}).unwrap().bake().unwrap();
        let world = scene.start(city, |_| {}).unwrap().0;
        let mut game = Self { world, inspector: Inspector::on_port(0).unwrap() };
        while game.step() {}
        game
    }

    /// Returns whether the world is filling.
    fn step(&mut self) -> bool {
        let observers = [Observer::new([0.0, 0.0, 1.7], [1.0, 0.0, 0.0])];
        let is_filling =
            self.world.step(&Input::new(1.0 / 60.0, &observers)).unwrap().stats().filling;
        self.inspector.serve(&mut self.world);
        is_filling
    }

    /// The whole response to a request with these headers.
    fn ask(&self, line: &str, headers: &str) -> String {
        let mut stream = TcpStream::connect(self.inspector.address()).unwrap();
        let mut answer = Vec::new();
        _ = write!(stream, "{line} HTTP/1.1\r\n{headers}Connection: close\r\n\r\n");
        _ = stream.read_to_end(&mut answer);
        String::from_utf8(answer).unwrap()
    }

    fn try_to_open(&self, origin: Option<&str>) -> Result<Page, u16> {
        let address = self.inspector.address();
        let mut request = format!("ws://{address}/socket").into_client_request().unwrap();
        if let Some(origin) = origin {
            request.headers_mut().insert("origin", origin.parse().unwrap());
        }
        match tungstenite::client(request, TcpStream::connect(address).unwrap()) {
            Ok((page, _)) => {
                page.get_ref().set_read_timeout(Some(Duration::from_millis(2))).unwrap();
                Ok(page)
            }
            Err(tungstenite::HandshakeError::Failure(tungstenite::Error::Http(it))) => {
                Err(it.status().into())
            }
            Err(other) => panic!("{other}"),
        }
    }

    fn own_origin(&self) -> String {
        format!("http://{}", self.inspector.address())
    }

    fn open(&self) -> Page {
        self.try_to_open(Some(&self.own_origin())).unwrap()
    }

    /// Serves until an update arrives, and returns it with its size, or `None` if the socket is closed.
    fn next(&mut self, page: &mut Page) -> Option<(Value, usize)> {
        for _ in 0..MAX_ROUNDS {
            self.inspector.serve(&mut self.world);
            match page.read() {
                Ok(Message::Binary(bytes)) => {
                    let length = u32::from_le_bytes(bytes[..4].try_into().unwrap()) as usize;
                    _ = page.send("\"seen\"".into());
                    return Some((
                        serde_json::from_slice(&bytes[4..4 + length]).unwrap(),
                        bytes.len(),
                    ));
                }
                Err(tungstenite::Error::Io(it))
                    if [ErrorKind::WouldBlock, ErrorKind::TimedOut].contains(&it.kind()) => {}
                _ => return None,
            }
        }
        panic!("no update came");
    }

    /// Sends a request, and returns the value at `path` in the next update that has one.
    fn reply(&mut self, page: &mut Page, request: impl ToString, path: &str) -> Value {
        page.send(request.to_string().into()).unwrap();
        let mut updates = (0..200).map(|_| self.next(page).unwrap().0);
        updates.find_map(|it| it.pointer(path).filter(|it| !it.is_null()).cloned()).unwrap()
    }
}

fn look(reach_m: f64) -> Value {
    let overlays = ["keyhole", "ledger", "importance", "chains", "signals", "workPoints", "cells"];
    json!({"look": {"corners": [[-reach_m, -reach_m], [reach_m, reach_m]], "eye": null, "overlays": overlays}})
}

#[test]
fn it_listens_on_loopback_and_serves_its_own_page_and_no_file() {
    let game = Game::new(SMALL);
    assert!(game.inspector.address().ip().is_loopback());
    let get = |path: &str| game.ask(&format!("GET {path}"), "Host: localhost\r\n");
    assert!(get("/").starts_with("HTTP/1.1 200") && get("/").contains("default-src 'self'"));
    for file in std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/page")).unwrap() {
        let (path, name) =
            file.map(|it| (it.path(), it.file_name().into_string().unwrap())).unwrap();
        let text = std::fs::read_to_string(path).unwrap();
        assert_eq!(get(&format!("/{name}")).ends_with(&text), !name.ends_with(".d.ts"), "{name}");
        assert!(!text.contains("innerHTML") && !text.contains("https://"), "{name}");
    }
    for path in
        ["/Cargo.toml", "/../Cargo.toml", "/%2e%2e/Cargo.toml", "/page/main.js", "/src/lib.rs"]
    {
        assert!(get(path).starts_with("HTTP/1.1 404"), "{path}");
    }
    assert!(game.ask("POST /", "Host: localhost\r\n").starts_with("HTTP/1.1 405"));
    let long = format!("Host: localhost\r\nCookie: {}\r\n", "a".repeat(40_000));
    assert!(!game.ask("GET /", &long).starts_with("HTTP/1.1 200"));
}

#[test]
fn another_sites_host_or_origin_is_refused() {
    let game = Game::new(SMALL);
    let status = |headers: &str| game.ask("GET /", headers)[9..12].to_owned();
    for host in ["localhost:1", "LOCALHOST", "127.0.0.1:7878", "[::1]:7878"] {
        assert_eq!(status(&format!("Host: {host}\r\n")), "200", "{host}");
    }
    for host in
        ["site.test", "localhost.site.test", "127.0.0.1.site.test:80", "site.test@localhost", ""]
    {
        assert_eq!(status(&format!("Host: {host}\r\n")), "403", "{host}");
    }
    assert_eq!(status("Host: localhost\r\nOrigin: http://site.test\r\n"), "403");
    for origin in [None, Some("null"), Some("http://site.test"), Some("http://127.0.0.1:1")] {
        assert_eq!(game.try_to_open(origin).err(), Some(403), "{origin:?}");
    }
}

#[test]
fn a_bad_request_is_named_and_changes_nothing_and_a_long_one_ends_its_socket() {
    let mut game = Game::new(SMALL);
    let (mut page, hash) = (game.open(), game.world.state_hash());
    for (request, cause) in [
        ("{".to_owned(), "not understood"),
        (json!({"change": {"hour": 99}}).to_string(), "hour"),
        (json!({"change": {"hour": 1e30}}).to_string(), "hour"),
        (
            json!({"change": {"budgets": {"dots": 4e9 as u32, "stubs": 1, "actors": 1}}})
                .to_string(),
            "dots",
        ),
        (json!({"change": {"gunshot": [1e300, 0]}}).to_string(), "position"),
        (json!({"change": {"blockLane": [-1e300, 1e300]}}).to_string(), "no lane is near"),
        (json!({"change": {"callPolice": [0, 0]}}).to_string(), "no response units"),
        (json!({"find": {"id": "<b>"}}).to_string(), "whole number"),
        (json!({"direct": "pause"}).to_string(), "the game steps this world"),
    ] {
        let notice = game.reply(&mut page, &request, "/notice");
        assert!(
            notice["isError"] == true && notice["text"].as_str().unwrap().contains(cause),
            "{notice}"
        );
    }
    for reach_m in [0.0, 1e-300, 1e308, -5.0] {
        page.send(json!({"pick": {"at": [reach_m, 0], "withinM": reach_m}}).to_string().into())
            .unwrap();
        page.send(look(reach_m).to_string().into()).unwrap();
        (0..5).for_each(|_| _ = game.next(&mut page).unwrap());
    }
    assert_eq!(game.world.state_hash(), hash);

    _ = page.send(" ".repeat(70_000).into());
    assert!((0..10).any(|_| game.next(&mut page).is_none()));
    assert!(game.next(&mut game.open()).is_some());
}

#[test]
fn a_page_that_takes_nothing_is_sent_a_few_updates_and_no_more() {
    let mut game = Game::new(SMALL);
    let (mut stuck, mut lively) = (game.open(), game.open());
    stuck.send(look(500.0).to_string().into()).unwrap();
    let (memory, frame) = (game.world.memory(), game.world.frame().number());
    for _ in 0..20 {
        game.step();
        game.next(&mut lively).unwrap();
    }
    assert_eq!(game.world.frame().number(), frame + 20);
    assert_eq!(game.world.memory().output, memory.output);
    assert_eq!(std::iter::from_fn(|| stuck.read().ok()).count(), 3);
}

#[test]
fn there_are_only_so_many_seats_and_a_page_that_vanishes_gives_its_own_back() {
    let mut game = Game::new(SMALL);
    let mut pages: Vec<Page> = (0..8).map(|_| game.open()).collect();
    assert_eq!(game.try_to_open(Some(&game.own_origin())).err(), Some(503));
    pages.pop();
    let has_seat = |_| {
        game.next(&mut pages[0]).unwrap();
        game.try_to_open(Some(&game.own_origin())).is_ok()
    };
    assert!((0..200).any(has_seat));
}

#[test]
fn the_updates_of_a_crowded_city_fit_the_stream_at_any_zoom_and_show_all_who_fit() {
    let mut game = Game::new("[budgets]\ndots = 120000\nstubs = 6000\nactors = 10");
    let mut page = game.open();
    for (reach_m, is_a_share) in [(60_000.0, true), (1400.0, false), (400.0, false)] {
        page.send(look(reach_m).to_string().into()).unwrap();
        let updates: Vec<_> = (0..24).map(|_| game.next(&mut page).unwrap()).skip(4).collect();
        assert!(updates.iter().map(|(_, bytes)| bytes).sum::<usize>() < 5_000_000);
        let members = &updates[19].0["members"];
        let [count, one_in] = ["count", "oneIn"].map(|name| members[name].as_u64().unwrap());
        let mut there = 0;
        game.world.glimpse([[-reach_m; 2], [reach_m; 2]], 1, |_| there += 1);
        assert_eq!(one_in > 1, is_a_share);
        assert!(there > 1000 && count * one_in >= there * 9 / 10, "{members} of {there}");
    }
}

#[test]
fn serving_a_page_leaves_the_simulation_as_it_would_have_been() {
    let (mut watched, mut alone) = (Game::new(SMALL), Game::new(SMALL));
    let mut page = watched.open();
    page.send(look(300.0).to_string().into()).unwrap();
    for _ in 0..10 {
        watched.next(&mut page).unwrap();
        watched.step();
        alone.step();
    }
    assert_eq!(watched.world.state_hash(), alone.world.state_hash());
}

#[test]
fn a_vehicle_in_a_queue_says_whom_it_waits_for() {
    let mut game = Game::new(SMALL);
    let queueing = |world: &World| {
        world.stubs().find_map(|it| Some((it.id, world.stub(world.wait(it.handle)?.on)?.id)))
    };
    let (waiter, awaited) = (0..5000).find_map(|_| (game.step(), queueing(&game.world)).1).unwrap();
    let mut page = game.open();
    game.next(&mut page);
    let find = json!({"find": {"id": waiter.0.to_string()}});
    let waits = game.reply(&mut page, find, "/answer/sections/1");
    assert_eq!(waits["title"], "Waiting for");
    assert_eq!(waits["rows"][0]["id"], awaited.0.to_string());
}

#[test]
fn what_a_page_changes_in_a_game_is_in_its_recording() {
    let mut game = Game::new(SMALL);
    let (mut recorder, mut page) = (Recorder::new(&game.world, 1, &[]).unwrap(), game.open());
    let budgets = json!({"budgets": {"dots": 500, "stubs": 200, "actors": 5}});
    for change in
        [budgets, json!({"gunshot": [5, 5]}), json!({"blockLane": [0, 0]}), json!({"hour": 21})]
    {
        page.send(json!({"change": change}).to_string().into()).unwrap();
    }
    let observers = [Observer::new([0.0, 0.0, 1.7], [1.0, 0.0, 0.0])];
    let has_come = (0..MAX_ROUNDS).any(|_| {
        let input = Input::new(1.0 / 60.0, &observers);
        let hour = game.world.step(&input).unwrap().hour();
        recorder.stepped(&game.world, &input);
        game.inspector.serve_recorded(&mut game.world, &mut recorder);
        std::thread::sleep(Duration::from_millis(1));
        hour > 20.0
    });
    assert!(has_come && game.world.config().budgets.actors.total() == 5);

    let bytes = recorder.finish(&game.world);
    let recording = Recording::open(&bytes).unwrap();
    let mut again = World::new(game.world.city().clone(), recording.config()).unwrap();
    assert_eq!(recording.replay(&mut again, |_| {}).unwrap().divergence, None);
    assert_eq!(again.state_hash(), game.world.state_hash());
}

#[test]
fn a_click_on_a_head_or_a_chest_finds_that_person_and_so_does_a_search_for_the_title() {
    let mut game = Game::new(SMALL);
    let mut page = game.open();
    let world = &game.world;
    let alone = world.stubs().filter(|it| {
        it.kind == Kind::Person
            && it.lane.is_some()
            && it.alpha > 0.0
            && world.stubs_within(it.position, 9.0).count() == 1
    });
    let people: Vec<_> = alone.take(6).collect();
    assert_eq!(people.len(), 6);
    for (person, height_m) in people.iter().zip([1.65, 1.3].into_iter().cycle()) {
        let ([x, y, z], title) = (person.position, format!("person {}", person.id.0));
        let aim =
            json!({"aim": {"from": [x - 7.0, y, z + 1.7], "way": [7.0, 0.0, height_m - 1.7]}});
        for request in [aim, json!({"find": {"id": format!("Person {}", person.id.0)}})] {
            page.send("\"deselect\"".into()).unwrap();
            assert!((0..50).any(|_| game.next(&mut page).unwrap().0["answer"]["title"] == ""));
            page.send(request.to_string().into()).unwrap();
            assert!(
                (0..50).any(|_| game.next(&mut page).unwrap().0["answer"]["title"] == *title),
                "{request}"
            );
        }
    }
}

#[test]
fn during_a_step_the_counts_stay_and_a_change_waits() {
    let mut game = Game::new(SMALL);
    let mut page = game.open();
    let before = game.next(&mut page).unwrap().0["status"]["living"].clone();
    game.world.begin(&Input::new(1.0 / 60.0, &[Observer::new([0.0; 3], [1.0, 0.0, 0.0])])).unwrap();
    game.world.run_system().unwrap();
    let notice = game.reply(&mut page, json!({"change": {"hour": 21}}), "/notice");
    assert_eq!(notice["isError"], false);
    assert_eq!(game.next(&mut page).unwrap().0["status"]["living"], before);
    game.world.end().unwrap();
    game.step();
    game.step();
    assert!(game.world.frame().hour() > 20.0 && before[0] != 0);
}
