//! Shows a live world in a browser, and explains its state.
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
//! A background thread communicates with the browsers, and never accesses the world.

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

/// The interface through which the `throng` program lets a browser pause and control its world. Not a stable API.
#[doc(hidden)]
pub mod internals {
    pub use crate::host::{Bookmark, Direction, Host, Steering, Transport};
}

/// The number of events kept per budgeted stub, and the minimum and maximum total.
const HISTORY_EACH: u32 = 8;
const HISTORY_LENGTHS: [u32; 2] = [1 << 14, 1 << 17];

/// A web server that shows a world. It stops when it is dropped.
pub struct Inspector {
    server: server::Server,
    viewers: Vec<Viewer>,
    shared: Shared,
}

/// State shared by the updates of all viewers.
#[derive(Default)]
struct Shared {
    samples: samples::Samples,
    /// Keyed by the lanes' author ids.
    street_names: HashMap<u64, Arc<str>>,
    /// Counts the worlds that have been shown.
    edition: u64,
    /// The most recent gunshots and police calls that pages have made.
    incidents: Vec<change::Incident>,
}

impl Inspector {
    /// Listens on the loopback address only. Port zero picks a free port.
    pub fn on_port(port: u16) -> io::Result<Self> {
        Self::listen((Ipv4Addr::LOCALHOST, port).into())
    }

    /// Listens on the given address. There is no password: anyone who can reach it can change the world.
    pub fn listen(address: SocketAddr) -> io::Result<Self> {
        let server = server::Server::start(address)?;
        Ok(Self { server, viewers: Vec::new(), shared: Shared::default() })
    }

    /// The address that the inspector listens on.
    pub fn address(&self) -> SocketAddr {
        self.server.address
    }

    /// The URL to open in a browser on this machine.
    pub fn url(&self) -> String {
        match self.address() {
            address if address.ip().is_unspecified() => {
                format!("http://localhost:{}/", address.port())
            }
            address => format!("http://{address}/"),
        }
    }

    /// Names each lane after its source in the city's plan. This needs the plan because a baked city has no names.
    pub fn name_streets(&mut self, plan: &CityPlan) {
        let names: Vec<Arc<str>> = plan.sources.iter().map(|name| name.as_str().into()).collect();
        let name_of = |source: u32| names.get((source as usize).checked_sub(1)?).cloned();
        let named = plan.lanes.iter().filter_map(|lane| Some((lane.id, name_of(lane.source)?)));
        self.shared.street_names = named.collect();
    }

    /// Handles the browsers' requests, and sends them any updates that are due. Call it after every step. It
    /// never waits for a browser.
    ///
    /// If the world has no [history](World::keep_history) or [stopwatch](World::set_stopwatch), this enables
    /// them, and they stay enabled.
    pub fn serve(&mut self, world: &mut World) {
        self.serve_host(&mut Game { world, recorder: None });
    }

    /// Like [`serve`](Self::serve), for a game that is being recorded: changes made from a browser are added to
    /// the recording. Call it after [`Recorder::stepped`].
    pub fn serve_recorded(&mut self, world: &mut World, recorder: &mut Recorder) {
        self.serve_host(&mut Game { world, recorder: Some(recorder) });
    }

    /// Like [`serve`](Self::serve), for a host that a browser can control. Not a stable API.
    #[doc(hidden)]
    pub fn serve_host(&mut self, host: &mut dyn Host) {
        equip(host.world());
        self.shared.samples.note(host.world());
        self.viewers.extend(std::iter::from_fn(|| self.server.accept()).map(Viewer::new));
        self.viewers.retain_mut(|viewer| viewer.listen(host, &mut self.shared.incidents));
        self.viewers.iter_mut().for_each(|viewer| viewer.update_if_due(host, &self.shared));
    }

    /// Resets the plots and the streets that browsers have cached. Call it before serving a different world.
    pub fn start_over(&mut self) {
        self.shared = Shared { edition: self.shared.edition + 1, ..Shared::default() };
    }
}

fn equip(world: &mut World) {
    if world.history_length() == 0 {
        let [min, max] = HISTORY_LENGTHS;
        let length = world.config().budgets.stubs.total().saturating_mul(HISTORY_EACH);
        _ = world.keep_history(length.clamp(min, max));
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

/// A result whose error is shown on the page.
type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;
