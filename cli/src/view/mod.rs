//! `throng view`: runs a city in real time, and shows it in a browser.

mod driver;
mod load;
mod pilot;
mod showing;

use std::net::SocketAddr;
use std::time::{Duration, Instant};

use load::{Loader, Source};
use showing::Showing;
use throng_inspect::Inspector;

use throng_scene::internals::Overrides;

use crate::args::ViewArgs;
use crate::console;
use crate::failure::{Failure, Result};
use crate::simulation::with_threads;
use throng_scene::internals::ClassSet;

const DEFAULT_PORT: u16 = 7878;
/// Browsers are served at least this often, however slow the scene's frames are.
const LONGEST_SLEEP: Duration = Duration::from_millis(10);
/// Lag beyond this is dropped instead of caught up.
const MAX_LAG: Duration = Duration::from_millis(100);

pub fn view(args: &ViewArgs) -> Result<()> {
    let mut inspector = listen(args)?;
    let overrides = Overrides {
        buildings: args.buildings,
        classes: args.classes,
        usual_classes: Some(ClassSet::Town),
        ..Overrides::default()
    };
    let mut loader = Loader::watching(args.input.clone(), overrides);
    let loaded = with_threads(args.threads, || Source::Input(args.input.clone()).load(overrides))?;
    inspector.name_streets(&loaded.plan);
    loader.watch_too(loaded.map_path.clone());
    let mut showing = Showing::new(loaded);
    if !args.listen.is_loopback() {
        console::warn(
            "there is no password: anyone who can reach this address can change the world",
        );
    }
    console::print(&format!("Open {} in a browser. Ctrl-C stops it.", inspector.url()))?;
    with_threads(args.threads, move || {
        let mut due = Instant::now();
        loop {
            // Serve before the first step, so that the history is complete.
            inspector.serve_host(&mut showing);
            std::thread::sleep(due.saturating_duration_since(Instant::now()).min(LONGEST_SLEEP));
            if Instant::now() >= due {
                due = (due + showing.tick()).max(Instant::now() - MAX_LAG);
            }
            match loader.poll(showing.take_load_request()) {
                Some(Ok(loaded)) => {
                    inspector.start_over();
                    inspector.name_streets(&loaded.plan);
                    showing = Showing::new(loaded);
                }
                Some(Err(failure)) => showing.report(failure),
                None => {}
            }
        }
    })
}

fn listen(args: &ViewArgs) -> Result<Inspector> {
    let on = |port| Inspector::listen(SocketAddr::new(args.listen, port));
    let port = args.port.unwrap_or(DEFAULT_PORT);
    on(port).or_else(|error| if args.port.is_none() { on(0) } else { Err(error) }).map_err(
        |error| {
            let address = SocketAddr::new(args.listen, port);
            Failure::Input(format!("cannot listen on {address}: {}", error.kind()))
        },
    )
}
