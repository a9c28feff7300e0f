//! One page: what it looks at, what it has been sent, and when it may have more.

use std::time::{Duration, Instant};

use throng::World;
use tokio::sync::mpsc::error::TryRecvError;

use crate::answers::{self, Selection};
use crate::draw::{self, Window};
use crate::host::Host;
use crate::request::{Look, Request};
use crate::server::Link;
use crate::update::{CityFacts, Notice, Status, Update};
use crate::{Outcome, Shared, change};

const INTERVAL: Duration = Duration::from_millis(50);
/// An update that is larger than its share of this delays the next.
const MOST_BYTES_A_SECOND: f64 = 4.8e6;
/// A page that is this many updates behind gets no more until it catches up.
const MOST_UNSEEN: u32 = 3;
/// The requests of one page that a call takes. The rest wait.
const MOST_REQUESTS: usize = 16;
/// Overlays and answers are worked out for one update in so many.
const SLOW_EVERY: u32 = 4;

pub struct Viewer {
    link: Link,
    look: Option<Look>,
    selection: Option<Selection>,
    notice: Option<Notice>,
    streets: draw::Streets,
    /// The world, and the state of its city, that the page has been told of.
    shown: Option<(u64, [usize; 2])>,
    samples_sent: u64,
    unseen: u32,
    due: Instant,
    until_slow: u32,
}

impl Viewer {
    pub fn new(link: Link) -> Self {
        let (look, selection, notice, streets, shown) = Default::default();
        let (samples_sent, unseen, due, until_slow) = (0, 0, Instant::now(), 0);
        Self {
            link,
            look,
            selection,
            notice,
            streets,
            shown,
            samples_sent,
            unseen,
            due,
            until_slow,
        }
    }

    /// Does what the page has asked, and gives whether it is still there.
    pub fn listen(&mut self, host: &mut dyn Host) -> bool {
        for _ in 0..MOST_REQUESTS {
            let outcome = match self.link.requests.try_recv() {
                Ok(Ok(request)) => self.take(request, host),
                Ok(Err(fault)) => Err(fault.into()),
                Err(error) => return error == TryRecvError::Empty,
            };
            if let Err(error) = outcome {
                self.notice = Some(Notice { text: error.to_string(), is_error: true });
            }
        }
        true
    }

    fn take(&mut self, request: Request, host: &mut dyn Host) -> Outcome {
        match request {
            Request::Seen => self.unseen = self.unseen.saturating_sub(1),
            Request::Look(look) => self.look = Some(look),
            Request::Pick { at, within_m } => {
                self.select(answers::pick(host.world(), at, within_m))
            }
            Request::Find { id } => self.select(Some(answers::find(&id)?)),
            Request::Deselect => self.select(None),
            Request::Change(wanted) => {
                let text = change::apply(host, wanted)?;
                self.notice =
                    (!text.is_empty()).then(|| Notice { text: text.into(), is_error: false });
            }
            Request::Direct(direction) => host.direct(direction)?,
        }
        Ok(())
    }

    fn select(&mut self, selection: Option<Selection>) {
        (self.selection, self.until_slow) = (selection, 0);
    }

    pub fn update_if_due(&mut self, host: &mut dyn Host, shared: &Shared) {
        let now = Instant::now();
        if now < self.due || self.unseen >= MOST_UNSEEN || self.link.updates.capacity() == 0 {
            return;
        }
        let transport = host.transport();
        let world = &*host.world();
        let mut update = Update::new(Status::of(world, transport));
        self.fill(&mut update, world, shared);
        let bytes = update.to_bytes();
        let wait = INTERVAL.max(Duration::from_secs_f64(bytes.len() as f64 / MOST_BYTES_A_SECOND));
        // Counting from when it was due keeps the rate, whatever the host's frames are.
        self.due = (self.due + wait).max(now + wait - INTERVAL / 2);
        self.unseen += u32::from(self.link.updates.try_send(bytes).is_ok());
    }

    fn fill<'a>(&mut self, update: &mut Update<'a>, world: &'a World, shared: &'a Shared) {
        let city = (shared.edition, [world.city().lane_count(), world.city().fragment_count()]);
        let before = self.shown.replace(city);
        if before != Some(city) {
            let is_new = before.is_none_or(|(edition, _)| edition != shared.edition);
            (update.city, self.streets) = (Some(CityFacts::of(world, is_new)), Default::default());
            if is_new {
                self.samples_sent = 0;
                self.select(None);
            }
        }
        update.notice = self.notice.take();
        update.samples = shared.samples.after(&mut self.samples_sent);
        let is_slow_due = self.until_slow == 0;
        self.until_slow = (self.until_slow + SLOW_EVERY - 1) % SLOW_EVERY;
        if is_slow_due {
            update.answer = Some(answers::about(self.selection, world, &shared.street_names));
        }
        let Some(look) = &self.look else { return };
        let window = Window::of(look, world);
        update.members = Some(draw::members(world, &window));
        update.has_streets = self.streets.add_next(world.city(), &window, &mut update.layers);
        update.layers.push(draw::marks(world, &window, self.selection));
        update.layers.extend(is_slow_due.then(|| draw::overlays(world, &window)));
    }
}
