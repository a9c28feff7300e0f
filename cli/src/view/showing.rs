//! The world being viewed, with pause, step and rewind.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use throng::World;
use throng::demand::{Archetype, ArchetypeKind, Responder};
use throng_inspect::internals::{Bookmark, Direction, Host, Transport};

use super::driver::Driver;
use super::load::{LoadRequest, Loaded};
use crate::failure::{Failure, Result};

/// The minimum interval between snapshots. It grows if they would take more than `BOOKMARK_TIME_SHARE` of the time.
const BOOKMARK_SECONDS: f64 = 1.0;
const BOOKMARK_TIME_SHARE: f64 = 0.02;
const MAX_BOOKMARKS: usize = 60;
const MAX_BOOKMARK_BYTES: usize = 512 << 20;
const POLICE_BUDGET: u16 = 8;
const MAX_NAME_CHARACTERS: usize = 200;

struct Checkpoint {
    bookmark: Bookmark,
    snapshot: Vec<u8>,
    driver: Driver,
}

pub struct Showing {
    world: World,
    driver: Driver,
    title: String,
    is_paused: bool,
    is_under_way: bool,
    problem: Option<String>,
    kept: VecDeque<Checkpoint>,
    next_snapshot_seconds: f64,
    file_name: Option<String>,
    load_request: Option<LoadRequest>,
    length: Option<u64>,
    is_sent: bool,
}

impl Showing {
    pub fn new(Loaded { world, driver, title, length, is_sent, .. }: Loaded) -> Self {
        let (
            is_paused,
            is_under_way,
            problem,
            kept,
            next_snapshot_seconds,
            file_name,
            load_request,
        ) = Default::default();
        Self {
            world,
            driver,
            title,
            is_paused,
            is_under_way,
            problem,
            kept,
            next_snapshot_seconds,
            file_name,
            load_request,
            length,
            is_sent,
        }
    }

    /// Runs a frame unless paused, and returns the time until the next frame.
    pub fn tick(&mut self) -> Duration {
        let before = self.world.frame().time_seconds();
        if !self.is_paused {
            self.advance(true);
        }
        Driver::pace(self.world.frame().time_seconds() - before)
    }

    pub fn take_load_request(&mut self) -> Option<LoadRequest> {
        self.load_request.take()
    }

    fn has_ended(&self) -> bool {
        matches!(&self.driver, Driver::Recording(player) if Some(player.outcome().steps) == self.length && !self.is_under_way)
    }

    pub fn report(&mut self, failure: Failure) {
        if let Failure::Input(message) | Failure::Usage(message) = failure {
            self.problem = Some(message);
        }
    }

    /// Runs the rest of a frame, or one system of it.
    fn advance(&mut self, is_whole: bool) {
        if let Err(failure) = self.try_to_advance(is_whole) {
            self.is_paused = true;
            self.report(failure);
        }
    }

    fn try_to_advance(&mut self, is_whole: bool) -> Result<()> {
        if self.is_under_way {
            self.world.run_system()?;
        } else {
            self.is_under_way = self.driver.begin(&mut self.world)?;
            self.is_paused |= !self.is_under_way;
        }
        if self.is_under_way && (is_whole || self.world.next_system().is_none()) {
            self.is_under_way = false;
            self.driver.end(&mut self.world)?;
            self.snapshot_if_due()?;
        }
        Ok(())
    }

    fn snapshot_if_due(&mut self) -> Result<()> {
        let frame = self.world.frame();
        // After a rewind, later snapshots belong to a future that may not recur. Drop them, except in a recording.
        self.kept.retain(|it| it.bookmark.frame < frame.number() || self.length.is_some());
        if frame.time_seconds() < self.next_snapshot_seconds || frame.stats().filling {
            return Ok(());
        }
        self.take_snapshot()
    }

    /// Takes a snapshot, unless one exists for this frame or a later frame.
    fn take_snapshot(&mut self) -> Result<()> {
        let (frame, seconds) = (self.world.frame().number(), self.world.frame().time_seconds());
        if self.kept.back().is_some_and(|it| it.bookmark.frame >= frame) {
            return Ok(());
        }
        let bytes: usize = self.kept.iter().map(|it| it.snapshot.len()).sum();
        let is_full = self.kept.len() >= MAX_BOOKMARKS || bytes > MAX_BOOKMARK_BYTES;
        let oldest = self.kept.pop_front_if(|_| is_full);
        let (mut snapshot, start) =
            (oldest.map(|it| it.snapshot).unwrap_or_default(), Instant::now());
        self.world.snapshot(&mut snapshot)?;
        let bookmark = Bookmark { frame, seconds };
        self.kept.push_back(Checkpoint { bookmark, snapshot, driver: self.driver.clone() });
        self.next_snapshot_seconds =
            seconds + BOOKMARK_SECONDS.max(start.elapsed().as_secs_f64() / BOOKMARK_TIME_SHARE);
        Ok(())
    }

    fn rewind(&mut self, frame: u64) -> std::result::Result<(), String> {
        if self.is_under_way {
            self.advance(true);
        }
        // Snapshot the current frame too, so that the user can return to it.
        _ = self.take_snapshot();
        let kept = self.kept.iter().rfind(|it| it.bookmark.frame <= frame).or(self.kept.front());
        let kept = kept.ok_or("no snapshot is kept")?;
        // The host is restored with the driver, so it does not need the restore's events.
        self.world.restore(&kept.snapshot).map_err(|error| error.to_string())?;
        (self.driver, self.is_paused) = (kept.driver.clone(), true);
        self.next_snapshot_seconds = kept.bookmark.seconds + BOOKMARK_SECONDS;
        Ok(())
    }
}

impl Host for Showing {
    fn world(&mut self) -> &mut World {
        &mut self.world
    }

    fn transport(&self) -> Option<Transport> {
        Some(Transport {
            title: self.title.clone(),
            is_paused: self.is_paused,
            is_recording: matches!(self.driver, Driver::Recording(_)),
            length: self.length,
            has_ended: self.has_ended(),
            is_sent: self.is_sent,
            bookmarks: self.kept.iter().map(|it| it.bookmark).collect(),
            problem: self.problem.clone(),
        })
    }

    fn direct(&mut self, direction: Direction) -> std::result::Result<(), String> {
        match (direction, &mut self.driver) {
            (Direction::Pause, _) => self.is_paused = true,
            (Direction::Play, _) => {
                if self.has_ended() {
                    self.rewind(0)?;
                }
                self.is_paused = false;
            }
            (step @ (Direction::StepFrame | Direction::StepSystem), _) => {
                self.is_paused = true;
                self.advance(matches!(step, Direction::StepFrame));
            }
            (Direction::Rewind { frame }, _) => self.rewind(frame)?,
            (Direction::NameFile(name), _) => {
                self.file_name = Some(name.chars().take(MAX_NAME_CHARACTERS).collect())
            }
            (Direction::Open(bytes), _) => {
                self.load_request = Some(LoadRequest::Open(
                    self.file_name.take().unwrap_or("the recording".into()),
                    bytes,
                ))
            }
            (Direction::CloseFile, _) => self.load_request = Some(LoadRequest::GoBack),
            (_, Driver::Recording(_)) => return Err("a recording moves its own observers".into()),
            (Direction::AddObserver { at }, Driver::Scene(live)) => {
                live.observers.add(&mut self.world, at)?
            }
            (other, Driver::Scene(live)) => {
                live.observers
                    .direct(self.world.city(), &other)
                    .ok_or("there is no such observer")?;
            }
        }
        Ok(())
    }

    fn provide_responders(&mut self) {
        if self.world.demand().responders.is_empty() {
            let mut demand = self.world.demand().clone();
            demand.responders.push(Responder::new(demand.archetypes.len() as u16, POLICE_BUDGET));
            demand.archetypes.push(Archetype::new("police", ArchetypeKind::Vehicle, 0.0));
            // If this fails, the call that follows reports that there are no responders.
            _ = self.world.set_demand(demand);
        }
    }
}
