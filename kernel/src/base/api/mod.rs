//! The plain data that passes between a host and a world. None of it owns memory.

pub(crate) mod activity;
pub(crate) mod actor;
pub(crate) mod axes;
pub(crate) mod behaviour;
pub(crate) mod body;
pub(crate) mod class;
pub(crate) mod command;
pub(crate) mod control;
pub(crate) mod demand;
pub(crate) mod event;
pub(crate) mod input;
pub(crate) mod instances;
pub(crate) mod prop;
pub(crate) mod stats;
pub(crate) mod stub;
pub(crate) mod style;
pub(crate) mod target;
pub(crate) mod task;
pub(crate) mod thinking;
pub(crate) mod traffic;
pub(crate) mod vehicle;

use throng_layouts::{persist_flags, persist_pod};

use crate::city::ids::{CellId, DoorId, FragmentId, LaneId, WorkPointId};
use crate::{Components, Gates, Handle, HeldBack, Lights, StubId, Token, VehicleFlags};

persist_pod!(Handle, Token, StubId, CellId, LaneId, FragmentId, WorkPointId, DoorId);
persist_flags!(Components: u64, Gates: u32, HeldBack: u32, VehicleFlags: u8, Lights: u8);
