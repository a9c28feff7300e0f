//! Shows a live world in a browser, and answers why it is as it is.
//!
//! ```no_run
//! # fn game(world: &mut throng::World, input: &throng::Input) -> Result<(), Box<dyn std::error::Error>> {
//! let mut inspector = throng_inspect::Inspector::on_port(7878)?;
//! println!("open {}", inspector.url());
//! loop {
//!     world.step(input)?;
//!     inspector.serve(world);
//! }
//! # }
//! ```
//!
//! A thread of its own talks to the browsers, and never touches the world.

mod answers;
mod change;
mod draw;
mod host;
mod request;
mod samples;
mod server;
mod update;
mod viewer;

use std::collections::HashMap;
use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;
use std::{fmt, io};

use host::{Game, Host};
use throng::World;
use throng::city::CityPlan;
use throng::persist::Recorder;
use viewer::Viewer;

/// What the program `throng` needs to have its world paused and driven. Not a stable API.
#[doc(hidden)]
pub mod internals {
    pub use crate::host::{Bookmark, Direction, Host, Steering, Transport};
}

/// The events that are kept for each stub of the budget, and the bounds on their sum.
const HISTORY_EACH: u32 = 8;
const HISTORY_LENGTHS: [u32; 2] = [1 << 14, 1 << 17];

/// A web server that shows a world. It stops when it is dropped.
pub struct Inspector {
    server: server::Server,
    viewers: Vec<Viewer>,
    shared: Shared,
}

/// What every viewer's updates draw on.
#[derive(Default)]
struct Shared {
    samples: samples::Samples,
    /// By the lanes' own ids.
    street_names: HashMap<u64, Arc<str>>,
    /// Counts the worlds that have been shown.
    edition: u64,
    /// The latest shots and calls for the police that pages have made.
    incidents: Vec<change::Incident>,
}

impl Inspector {
    /// Listens on this machine alone. Zero picks a free port.
    pub fn on_port(port: u16) -> io::Result<Self> {
        Self::listen((Ipv4Addr::LOCALHOST, port).into())
    }

    /// Listens on any address. There is no password: whoever reaches it can change the world.
    pub fn listen(address: SocketAddr) -> io::Result<Self> {
        let server = server::Server::start(address)?;
        Ok(Self { server, viewers: Vec::new(), shared: Shared::default() })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.server.address
    }

    /// What to open in a browser on this machine.
    pub fn url(&self) -> String {
        match self.address() {
            address if address.ip().is_unspecified() => {
                format!("http://localhost:{}/", address.port())
            }
            address => format!("http://{address}/"),
        }
    }

    /// Has lanes called by the sources that the city's plan gives them. A baked city has no names.
    pub fn name_streets(&mut self, plan: &CityPlan) {
        let names: Vec<Arc<str>> = plan.sources.iter().map(|name| name.as_str().into()).collect();
        let name_of = |source: u32| names.get((source as usize).checked_sub(1)?).cloned();
        let named = plan.lanes.iter().filter_map(|lane| Some((lane.id, name_of(lane.source)?)));
        self.shared.street_names = named.collect();
    }

    /// Does what the browsers have asked, and sends each what it is due. Call it after every step. It
    /// never waits for a browser.
    ///
    /// A world that has no [history](World::keep_history) or [stopwatch](World::set_stopwatch) is given
    /// them, and keeps them.
    pub fn serve(&mut self, world: &mut World) {
        self.serve_host(&mut Game { world, recorder: None });
    }

    /// The same for a game that is being recorded. What a page changes is then in the recording. Call it after
    /// [`Recorder::stepped`].
    pub fn serve_recorded(&mut self, world: &mut World, recorder: &mut Recorder) {
        self.serve_host(&mut Game { world, recorder: Some(recorder) });
    }

    /// The same for a host that can be directed. Not a stable API.
    #[doc(hidden)]
    pub fn serve_host(&mut self, host: &mut dyn Host) {
        equip(host.world());
        self.shared.samples.note(host.world());
        self.viewers.extend(std::iter::from_fn(|| self.server.accept()).map(Viewer::new));
        self.viewers.retain_mut(|viewer| viewer.listen(host, &mut self.shared.incidents));
        self.viewers.iter_mut().for_each(|viewer| viewer.update_if_due(host, &self.shared));
    }

    /// Starts the plots and the browsers' streets afresh. Call it when another world is served.
    pub fn start_over(&mut self) {
        self.shared = Shared { edition: self.shared.edition + 1, ..Shared::default() };
    }
}

fn equip(world: &mut World) {
    if world.history_length() == 0 {
        let [least, most] = HISTORY_LENGTHS;
        let length = world.config().budgets.stubs.total().saturating_mul(HISTORY_EACH);
        _ = world.keep_history(length.clamp(least, most));
    }
    if !world.has_stopwatch() {
        let start = Instant::now();
        world.set_stopwatch(Some(Arc::new(move || start.elapsed())));
    }
}

impl fmt::Debug for Inspector {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Inspector")
            .field("address", &self.address())
            .finish_non_exhaustive()
    }
}

/// Why a request was refused, for the page.
type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
