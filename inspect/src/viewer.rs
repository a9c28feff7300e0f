//! One page: what it views, what it has been sent, and when its next update is due.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use throng::World;
use tokio::sync::mpsc::error::TryRecvError;

use crate::answers::{self, Selection};
use crate::change::Incident;
use crate::draw::{self, Window};
use crate::host::{Direction, Host};
use crate::request::{Change, Look, Request};
use crate::server::Link;
use crate::update::{CityFacts, Eye, Notice, Status, Update};
use crate::{Outcome, Shared, change};

const INTERVAL: Duration = Duration::from_millis(50);
/// The bandwidth limit. A large update delays the next one.
const MAX_BYTES_PER_SECOND: f64 = 4.8e6;
/// A page that is this many updates behind gets no more until it catches up.
const MAX_UNSEEN: u32 = 3;
/// The maximum number of one page's requests handled per call. The rest wait.
const MAX_REQUESTS: usize = 16;
const MAX_WAITING: usize = 64;
/// Overlays and answers are recomputed once in this many updates.
const SLOW_EVERY: u32 = 4;

pub struct Viewer {
    link: Link,
    look: Option<Look>,
    selection: Option<Selection>,
    notice: Option<Notice>,
    streets: draw::Streets,
    street: draw::StreetView,
    /// Changes that arrived during a step. The world accepts them only between steps.
    waiting: VecDeque<Request>,
    /// The world, and the state of its city, that the page has been told of.
    shown: Option<(u64, [usize; 2])>,
    samples_sent: u64,
    unseen: u32,
    due: Instant,
    until_slow: u32,
}

impl Viewer {
    pub fn new(link: Link) -> Self {
        let (look, selection, notice, streets, street, waiting, shown) = Default::default();
        let (samples_sent, unseen, due, until_slow) = (0, 0, Instant::now(), 0);
        Self {
            link,
            look,
            selection,
            notice,
            streets,
            street,
            waiting,
            shown,
            samples_sent,
            unseen,
            due,
            until_slow,
        }
    }

    /// Handles the page's requests, and returns whether it is still connected.
    pub fn listen(&mut self, host: &mut dyn Host, incidents: &mut Vec<Incident>) -> bool {
        for _ in 0..MAX_REQUESTS {
            let due = self.waiting.pop_front_if(|_| host.world().next_system().is_none());
            let outcome = match due.map_or_else(|| self.link.requests.try_recv(), |it| Ok(Ok(it))) {
                Ok(Ok(request)) => self.take(request, host, incidents),
                Ok(Err(fault)) => Err(fault.into()),
                Err(error) => return error == TryRecvError::Empty,
            };
            if let Err(error) = outcome {
                self.notice = Some(Notice { text: error.to_string(), is_error: true });
            }
        }
        true
    }

    fn take(
        &mut self,
        request: Request,
        host: &mut dyn Host,
        incidents: &mut Vec<Incident>,
    ) -> Outcome {
        match request {
            Request::Change(_) | Request::Direct(Direction::AddObserver { .. })
                if host.world().next_system().is_some() =>
            {
                if self.waiting.len() == MAX_WAITING {
                    return Err("too many changes are waiting: step to the end of the frame".into());
                }
                // A slider sends many hours, of which only the last counts.
                let is_hour = |it: &Request| matches!(it, Request::Change(Change::Hour(_)));
                self.waiting.retain(|it| !(is_hour(it) && is_hour(&request)));
                self.waiting.push_back(request);
                self.notice = Some(Notice {
                    text: "That will be done when this frame ends.".into(),
                    is_error: false,
                });
            }
            Request::Aim { from, way } => self.select(answers::aim(host.world(), from, way)),
            Request::Seen => self.unseen = self.unseen.saturating_sub(1),
            Request::Look(look) => self.look = Some(look),
            Request::Pick { at, within_m } => {
                self.select(answers::pick(host.world(), at, within_m))
            }
            Request::Find { id } => self.select(Some(answers::find(&id)?)),
            Request::Deselect => self.select(None),
            Request::Change(wanted) => {
                let text = change::apply(host, wanted, incidents)?;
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
        if now < self.due || self.unseen >= MAX_UNSEEN || self.link.updates.capacity() == 0 {
            return;
        }
        let transport = host.transport();
        let world = &*host.world();
        let mut update = Update::new(Status::of(world, shared.samples.living, transport));
        self.fill(&mut update, world, shared);
        let bytes = update.to_bytes();
        let wait = INTERVAL.max(Duration::from_secs_f64(bytes.len() as f64 / MAX_BYTES_PER_SECOND));
        // Counting from the due time keeps the rate steady, whatever the host's frame rate.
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
                (self.samples_sent, self.street) = (0, Default::default());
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
        let selected = self.selection.and_then(|it| it.stub(world));
        let behind = selected.map(|it| draw::eye_behind(&it));
        update.selected = behind.as_ref().map(Eye::of).zip(selected.map(|it| it.position));
        let Some(look) = &self.look else { return };
        let window = Window::of(look, world, behind.as_ref().filter(|_| look.follows));
        update.street = self.street.next(world, &window);
        if update.street.is_none() {
            update.members = Some(draw::members(world, &window));
            update.has_streets = self.streets.add_next(world.city(), &window, &mut update.layers);
        }
        update.layers.push(draw::marks(world, &window, self.selection, &shared.incidents));
        update.layers.extend(is_slow_due.then(|| draw::overlays(world, &window)));
    }
}
