//! The stubs that a mirror has received, by slot, and their copies in its world.

use throng::replica::{Details, Identity, OnLine, Replica};
use throng::{Activity, Handle, Kind, Reason};

use super::steering::{self, Moment, SHORT_SECONDS, Seat};
use crate::components::{Declared, Values};
use crate::course::{Forecast, Tick};
use crate::wire::greeting::Room;
use crate::wire::stubs::{Message, Parts};

/// The retry interval for a copy that could not spawn out of sight.
const RETRY_SECONDS: f32 = 0.1;
/// The update interval of an idle slot.
const IDLE_SECONDS: f32 = 1000.0;

#[derive(Clone, Copy, Debug, Default)]
struct Copy {
    /// Null until it has spawned.
    stub: Handle,
    identity: Identity,
    forecast: Forecast,
    /// The slot of the vehicle that it is in.
    vehicle: Option<u16>,
    seat: Seat,
    details: Details,
    line: OnLine,
    /// The parts that have not been applied to the world yet.
    pending: Parts,
    activity: u8,
    is_used: bool,
    is_vehicle: bool,
    is_forced: bool,
    /// Whether the host moves it.
    is_own: bool,
    /// Whether it has had a new leg in this step.
    is_steered: bool,
}

#[derive(Debug)]
pub(super) struct Copies {
    slots: Vec<Copy>,
    /// When each slot is next updated, up to the last slot used. A separate array, for fast scanning.
    due: Vec<Tick>,
    /// Empty unless components are replicated.
    values: Vec<Values>,
    /// The slots of occupants, and of the vehicles that were steered in this step.
    riders: Vec<u16>,
    steered: Vec<u16>,
    /// The slots that the host moves.
    own: Vec<u16>,
    last: Moment,
}

impl Copies {
    pub fn new(room: Room) -> Self {
        let count = room.stub_slots();
        Self {
            slots: vec![Copy::default(); count],
            due: Vec::with_capacity(count),
            values: Vec::new(),
            riders: Vec::with_capacity(count),
            steered: Vec::with_capacity(count + crate::MAX_CLAIMS),
            own: Vec::with_capacity(crate::MAX_CLAIMS),
            last: Moment { time: Tick(0), stalled_seconds: 0.0 },
        }
    }

    pub fn make_room_for_values(&mut self) {
        self.values.resize(self.slots.len(), Values::default());
    }

    pub fn reset(&mut self) {
        self.slots.fill(Copy::default());
        self.due.clear();
        self.riders.clear();
        self.own.clear();
    }

    /// The number of stubs received, and how many of them have not spawned yet.
    pub fn counts(&self) -> (u32, u32) {
        let used = self.slots[..self.due.len()].iter().filter(|it| it.is_used);
        used.fold((0, 0), |(all, waiting), it| {
            (all + 1, waiting + u32::from(it.stub == Handle::NULL))
        })
    }

    pub fn set_own(&mut self, stub: Handle, is_own: bool) {
        let Some(slot) = self.slots.iter().position(|it| it.stub == stub && stub != Handle::NULL)
        else {
            return;
        };
        (self.slots[slot].is_own, self.due[slot]) = (is_own, self.last.time);
        self.own.retain(|&it| usize::from(it) != slot);
        self.own.extend(is_own.then_some(slot as u16));
    }

    /// Applies a message from a packet stamped `time`.
    #[inline]
    pub fn take(&mut self, message: &Message, time: Tick, replica: &mut Replica) {
        let (slot, parts) = (usize::from(message.slot), message.parts);
        if parts.contains(Parts::GONE) {
            return self.remove(
                message.slot,
                Reason::ALL[usize::from(message.reason)],
                message.is_forced,
                replica,
            );
        }
        if parts.contains(Parts::IDENTITY)
            && !(self.slots[slot].is_used && self.slots[slot].identity == message.identity)
        {
            self.remove(message.slot, Reason::OutOfRange, false, replica);
            let (identity, is_vehicle, is_forced) =
                (message.identity, message.course.is_vehicle, message.is_forced);
            self.slots[slot] =
                Copy { identity, is_vehicle, is_forced, is_used: true, ..Copy::default() };
            self.due.resize(self.due.len().max(slot + 1), time);
        }
        // The packet with its identity may have been lost.
        let Some(copy) = self.slots.get_mut(slot).filter(|it| it.is_used) else { return };
        if parts.contains(Parts::COURSE) && message.course.is_vehicle == copy.is_vehicle {
            copy.forecast = Forecast::new(&message.course, time);
            match (std::mem::replace(&mut copy.vehicle, message.vehicle), message.vehicle) {
                (None, Some(_)) => self.riders.push(message.slot),
                (Some(_), None) => self.riders.retain(|&it| it != message.slot),
                _ => {}
            }
        }
        if parts.contains(Parts::DETAILS) {
            (copy.details, copy.line) = (message.details, message.line);
        }
        if let Some(values) =
            self.values.get_mut(slot).filter(|_| parts.contains(Parts::COMPONENTS))
        {
            *values = message.values;
        }
        (copy.activity, copy.pending) = (message.activity, copy.pending | parts | Parts::ACTIVITY);
        self.due[slot] = Tick(time.0.wrapping_sub(2));
    }

    fn remove(&mut self, slot: u16, reason: Reason, is_forced: bool, replica: &mut Replica) {
        let copy = std::mem::take(&mut self.slots[usize::from(slot)]);
        replica.remove(copy.stub, reason, is_forced);
        if copy.vehicle.is_some() || copy.is_own {
            self.riders.retain(|&it| it != slot);
            self.own.retain(|&it| it != slot);
        }
    }

    /// Updates the copies that are due.
    pub fn update(
        &mut self,
        replica: &mut Replica,
        components: &Declared,
        moment: Moment,
        is_filling: bool,
    ) {
        let time = moment.time;
        if (moment.stalled_seconds > 0.0)
            != (std::mem::replace(&mut self.last, moment).stalled_seconds > 0.0)
        {
            self.due.fill(time);
        }
        let retry = time.after(if is_filling { 0.0 } else { RETRY_SECONDS });
        self.steered.clone_from(&self.own);
        for first in (0..self.due.len()).step_by(32) {
            let group = self.due[first..].iter().take(32).enumerate();
            let mut due =
                group.fold(0_u32, |bits, (bit, due)| bits | u32::from(due.is_by(time)) << bit);
            while due != 0 {
                let slot = first + due.trailing_zeros() as usize;
                due &= due - 1;
                if self.slots[slot].vehicle.is_none() {
                    self.due[slot] =
                        self.update_in_street(slot, replica, components, moment).unwrap_or(retry);
                }
            }
        }
        // Occupants come last, because they follow their vehicles' legs.
        self.steered.iter().for_each(|&slot| self.slots[usize::from(slot)].is_steered = true);
        for index in 0..self.riders.len() {
            let slot = usize::from(self.riders[index]);
            let vehicle = self.slots[slot].vehicle.map_or(0, usize::from);
            if self.due[slot].is_by(time) || self.slots[vehicle].is_steered {
                self.due[slot] = self
                    .update_in_vehicle(slot, vehicle, replica, components, moment)
                    .unwrap_or(retry);
            }
        }
        self.steered.iter().for_each(|&slot| self.slots[usize::from(slot)].is_steered = false);
    }

    /// Returns when the slot is next due, or `None` if something must be retried.
    #[inline]
    fn update_in_street(
        &mut self,
        slot: usize,
        replica: &mut Replica,
        components: &Declared,
        moment: Moment,
    ) -> Option<Tick> {
        let copy = &mut self.slots[slot];
        if !copy.is_used {
            return Some(moment.time.after(IDLE_SECONDS));
        }
        if copy.stub == Handle::NULL {
            let motion = moment.read(&copy.forecast, 0.0);
            copy.stub = replica.add(
                (copy.kind(), &copy.identity),
                steering::pose_of(&motion),
                motion.speed_mps,
                None,
                copy.is_forced,
            )?;
            copy.pending = Parts::all();
        }
        if std::mem::take(&mut copy.seat).vehicle != Handle::NULL
            || copy.pending.contains(Parts::IDENTITY)
        {
            replica.set_vehicle(copy.stub, None);
        }
        let is_described = copy.describe(replica, components, self.values.get(slot));
        let seconds = match copy.is_own {
            true => IDLE_SECONDS,
            false => steering::steer(replica, copy.stub, copy.kind(), &copy.forecast, moment)
                .or_else(|| copy.lose())?,
        };
        self.steered.extend(copy.is_vehicle.then_some(slot as u16));
        is_described.then(|| moment.time.after(seconds))
    }

    fn update_in_vehicle(
        &mut self,
        slot: usize,
        vehicle_slot: usize,
        replica: &mut Replica,
        components: &Declared,
        moment: Moment,
    ) -> Option<Tick> {
        let Copy { stub: vehicle, is_vehicle, is_own, .. } = self.slots[vehicle_slot];
        let copy = &mut self.slots[slot];
        let is_new = copy.stub == Handle::NULL;
        if copy.pending.contains(Parts::COURSE) || is_new {
            (is_vehicle && vehicle != Handle::NULL).then_some(())?;
            let has_moved = copy.seat.vehicle != vehicle;
            copy.seat = Seat::new(replica, copy.stub, vehicle, &copy.forecast, moment);
            if is_new {
                let (pose, _) = copy.seat.pose(replica, &copy.forecast, moment, 0.0)?;
                let speed_mps = replica.world().stub(vehicle)?.speed_mps;
                copy.stub = replica.add(
                    (Kind::Person, &copy.identity),
                    pose,
                    speed_mps,
                    Some(vehicle),
                    copy.is_forced,
                )?;
                copy.pending = Parts::all();
            }
            if has_moved || is_new {
                replica.set_vehicle(copy.stub, Some(vehicle));
            }
        }
        let is_described = copy.describe(replica, components, self.values.get(slot));
        replica.pose(copy.stub, 0.0).map(|_| 0.0).or_else(|| copy.lose())?;
        // The slot may hold another vehicle by now, if the occupant's own removal message was lost.
        let is_kept = copy.seat.vehicle == vehicle && !is_own;
        let left_seconds = if is_kept {
            self.due[vehicle_slot].seconds_since(moment.time).clamp(SHORT_SECONDS, 3.0)
        } else {
            SHORT_SECONDS
        };
        let seconds = copy.seat.steer(replica, copy.stub, &copy.forecast, moment, left_seconds)?;
        is_described.then(|| moment.time.after(seconds))
    }
}

impl Copy {
    fn kind(&self) -> Kind {
        if self.is_vehicle { Kind::Vehicle } else { Kind::Person }
    }

    /// Records that the world has removed the stub, as when its cell is streamed out. It is added again when possible.
    fn lose(&mut self) -> Option<f32> {
        self.stub = Handle::NULL;
        None
    }

    /// Applies all pending parts except the trajectory. Returns false if some must be retried.
    #[inline]
    fn describe(
        &mut self,
        replica: &mut Replica,
        components: &Declared,
        values: Option<&Values>,
    ) -> bool {
        let pending = std::mem::take(&mut self.pending);
        if pending.contains(Parts::ACTIVITY) {
            replica.set_activity(self.stub, Activity::from_number(self.activity));
        }
        if pending.contains(Parts::DETAILS)
            && !replica.describe(self.stub, &self.details, self.line)
        {
            self.pending |= Parts::DETAILS;
        }
        if let Some(values) = values.filter(|_| pending.contains(Parts::COMPONENTS)) {
            let are_set = components
                .unpack(values)
                .all(|(key, packed)| replica.set_component(self.stub, key, packed));
            self.pending.set(Parts::COMPONENTS, !are_set);
        }
        self.pending.is_empty()
    }
}
