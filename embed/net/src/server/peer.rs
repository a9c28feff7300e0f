//! One connected client: receives its packets, and enforces its rules.

use throng::Observer;
use throng::replica::Source;

use super::bucket::Bucket;
use super::claims::{Claims, Requester, Submitter};
use super::news::News;
use super::requests;
use super::session::{Session, Turn};
use super::stats::{ClientStats, count};
use super::viewpoint::Viewpoint;
use crate::components::Declared;
use crate::wire::greeting::{Hello, Refusal};
use crate::wire::up::{Request, Up};
use crate::wire::{self, Packet, Reader, Wire};
use crate::{ClientId, Mismatch, NetError, PROTOCOL_VERSION, Rules};

/// The maximum number of packets in one update.
const MAX_PACKETS: usize = 8;
/// After this long without a packet, a client is sent only headers, and any new session replaces its current one.
const SILENT_SECONDS: f64 = 1.0;

#[derive(Debug)]
pub(super) struct Peer {
    pub id: ClientId,
    pub rules: Rules,
    pub viewpoint: Viewpoint,
    pub claims: Claims,
    session: Session,
    is_joined: bool,
    received_at: f64,
    latest_number: u16,
    requests: Vec<Request>,
    /// A rejection to send in the next update.
    refusal: Option<Refusal>,
    packet_rate: Bucket,
    join_rate: Bucket,
    command_rate: Bucket,
    next_turn: f64,
    packets: Box<[Packet; MAX_PACKETS]>,
    packet_count: usize,
    totals: ClientStats,
}

impl Peer {
    pub fn new(id: ClientId, rules: Rules, first_turn: f64) -> Self {
        Self {
            id,
            rules,
            viewpoint: Viewpoint::new(),
            claims: Claims::new(),
            session: Session::new(rules.stubs as usize),
            is_joined: false,
            received_at: first_turn,
            latest_number: 0,
            requests: Vec::with_capacity(requests::MAX_WAITING),
            refusal: None,
            // Twice what a mirror may be set to send, with room for the burst after an outage.
            packet_rate: Bucket::new(120.0, 240.0),
            join_rate: Bucket::new(1.0, 3.0),
            command_rate: Bucket::new(20.0, 32.0),
            next_turn: first_turn,
            packets: Box::new([Packet::EMPTY; MAX_PACKETS]),
            packet_count: 0,
            totals: ClientStats::default(),
        }
    }

    pub fn receive(&mut self, bytes: &[u8], server: &Hello, now: f64) -> Result<(), NetError> {
        let taken = if self.packet_rate.take(now) {
            self.read(bytes, server, now)
        } else {
            Err(NetError::Flood)
        };
        let refusals = &mut self.totals.refusals;
        match taken {
            Err(NetError::Flood) => count(&mut refusals.flood),
            Err(NetError::Malformed) => count(&mut refusals.malformed),
            Err(NetError::Mismatch(_)) => count(&mut refusals.mismatch),
            _ => {}
        }
        taken
    }

    fn read(&mut self, bytes: &[u8], server: &Hello, now: f64) -> Result<(), NetError> {
        let (mut reader, kind) = Reader::new(bytes)?;
        reader.require(matches!(kind, wire::HELLO | wire::UP));
        let version = if kind == wire::HELLO { reader.uint(0, 16) } else { PROTOCOL_VERSION };
        let session = reader.uint(0, 8);
        reader.check()?;
        if version != PROTOCOL_VERSION {
            return self.reject(
                session,
                Some(Mismatch::Version { client: version, server: PROTOCOL_VERSION }),
            );
        }
        let hello = (kind == wire::HELLO).then(|| Hello::default().pass(&mut reader));
        let up = Up::default().pass(&mut reader);
        reader.finish()?;
        let is_joining = !self.is_joined || session != self.session.number;
        if is_joining {
            let Some(hello) = hello else { return self.reject(session, None) };
            if let Some(mismatch) = server.mismatch(&hello) {
                return self.reject(session, Some(mismatch));
            }
            let is_older = (session.wrapping_sub(self.session.number) as i8) < 0;
            if self.is_joined && is_older && now - self.received_at < SILENT_SECONDS {
                return Ok(());
            }
            self.join_rate.take(now).then_some(()).ok_or(NetError::Flood)?;
            self.end_session();
            self.session.start(session, hello.room, now);
            (self.is_joined, self.refusal) = (true, None);
        } else if up.number.wrapping_sub(self.latest_number) as i16 <= 0 {
            return Ok(());
        }
        self.follow(&up, is_joining, now);
        Ok(())
    }

    fn reject(&mut self, session: u8, mismatch: Option<Mismatch>) -> Result<(), NetError> {
        self.refusal = Some(Refusal { session, mismatch });
        Err(mismatch.map_or(NetError::NotJoined, NetError::Mismatch))
    }

    fn follow(&mut self, up: &Up, is_joining: bool, now: f64) {
        let refusals = &mut self.totals.refusals;
        (self.latest_number, self.received_at) = (up.number, now);
        self.session.acknowledge(up);
        if !self.viewpoint.follow(&up.camera, up.time, is_joining, &self.rules, now) {
            count(&mut refusals.place);
        }
        self.claims.follow(&up.wishes, up.time, &self.rules, refusals, now);
        for &request in self.session.requests.take(up.first_request, &up.requests) {
            match self.requests.len() < requests::MAX_WAITING && self.command_rate.take(now) {
                true => self.requests.push(request),
                false => count(&mut refusals.flood),
            }
        }
    }

    pub fn time_out(&mut self, now: f64) {
        self.totals.silent_seconds = (now - self.received_at).max(0.0) as f32;
        if self.is_joined && self.totals.silent_seconds > self.rules.timeout_seconds {
            self.end_session();
        }
    }

    pub fn end_session(&mut self) {
        self.is_joined = false;
        self.claims.void();
        self.requests.clear();
    }

    /// Carries out the client's requests, and returns its observer.
    pub fn act(&mut self, submitter: &mut Submitter, dt_seconds: f64) -> Option<Observer> {
        let time = submitter.time.after(dt_seconds.min(1.0) as f32);
        let observer = self
            .is_joined
            .then(|| self.viewpoint.observer(self.id, &self.rules, time, submitter.now))??;
        if observer.cut {
            self.session.begin_fill(submitter.now);
        }
        let mut requester = Requester {
            rules: &self.rules,
            position: observer.position.into(),
            known: &self.session.stubs,
            rate: &mut self.command_rate,
            refusals: &mut self.totals.refusals,
        };
        self.claims.act(submitter, &mut requester);
        requests::carry_out(&mut self.requests, submitter, &mut requester, &self.claims);
        Some(observer)
    }

    pub fn is_due(&self, now: f64) -> bool {
        self.next_turn <= now
    }

    pub fn take_turn(&mut self, source: Source, news: &News, components: &Declared, period: f64) {
        self.packet_count = 0;
        if self.is_joined {
            self.session.note_happenings(news, self.viewpoint.eye);
        }
        if !self.is_due(news.now) {
            return;
        }
        self.next_turn += period * (((news.now - self.next_turn) / period).floor() + 1.0);
        if let Some(refusal) = self.refusal.take() {
            self.packets[0].write(wire::REFUSAL, |writer| _ = refusal.pass(writer));
            self.packet_count = 1;
        }
        // A cut that arrived after `apply` has not reached the world yet.
        if self.is_joined && !self.viewpoint.has_cut() {
            let turn = Turn {
                source,
                news,
                components,
                rules: &self.rules,
                viewpoint: &self.viewpoint,
                ranges: source
                    .ranges(self.id.0)
                    .filter(|_| news.now - self.received_at < SILENT_SECONDS),
                period: period as f32,
            };
            self.packet_count += self.session.write(
                &turn,
                self.claims.answers(),
                &mut self.packets[self.packet_count..],
            );
        }
        self.totals.packets_sent += self.packet_count as u64;
        self.totals.bytes_sent += self.packets().map(<[u8]>::len).sum::<usize>() as u64;
    }

    pub fn packets(&self) -> impl Iterator<Item = &[u8]> {
        self.packets[..self.packet_count].iter().map(Packet::bytes)
    }

    pub fn stats(&self) -> ClientStats {
        if self.is_joined { self.session.describe(self.totals) } else { self.totals }
    }
}
