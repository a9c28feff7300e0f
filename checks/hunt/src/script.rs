//! A game as data: a seed, and what the host does at which frame.

use crate::dice::Dice;

/// A kind of host action. Its details are chosen when it is performed, from the state of the world at that
/// time. A script therefore stays legal whichever moves are removed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Deed {
    Steer,
    Cut,
    JoinOrLeave,
    ShutGates,
    Hitch,
    ChangeFrameRate,
    ScaleCrowd,
    PlaceBodies,
    ChangeManner,
    RepeatAnswer,
    Configure,
    DropBudgets,
    SetDemand,
    JumpClock,
    BlockLane,
    LoadCell,
    StreamCell,
    Spawn,
    Remove,
    Claim,
    UseVehicle,
    Order,
    Script,
    Reset,
    Blunder,
    Save,
    Load,
    HandOver,
    Snapshot,
    Restore,
    Shadow,
}

/// Each action, and the mean number of frames between two occurrences.
const PACES: [(Deed, usize); 31] = [
    (Deed::Steer, 30),
    (Deed::Cut, 400),
    (Deed::JoinOrLeave, 300),
    (Deed::ShutGates, 200),
    (Deed::Hitch, 60),
    (Deed::ChangeFrameRate, 200),
    (Deed::ScaleCrowd, 200),
    (Deed::PlaceBodies, 100),
    (Deed::ChangeManner, 200),
    (Deed::RepeatAnswer, 20),
    (Deed::Configure, 300),
    (Deed::DropBudgets, 400),
    (Deed::SetDemand, 300),
    (Deed::JumpClock, 200),
    (Deed::BlockLane, 20),
    (Deed::LoadCell, 100),
    (Deed::StreamCell, 100),
    (Deed::Spawn, 15),
    (Deed::Remove, 15),
    (Deed::Claim, 8),
    (Deed::UseVehicle, 15),
    (Deed::Order, 10),
    (Deed::Script, 25),
    (Deed::Reset, 1000),
    (Deed::Blunder, 200),
    (Deed::Save, 300),
    (Deed::Load, 800),
    (Deed::HandOver, 300),
    (Deed::Snapshot, 400),
    (Deed::Restore, 500),
    (Deed::Shadow, 800),
];

/// One action at one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    /// The move's index in the seed's full script.
    pub number: usize,
    /// The move is performed before this frame's step.
    pub frame: u64,
    pub(crate) deed: Deed,
    pub(crate) salt: u64,
}

impl Move {
    pub(crate) fn streams(&self) -> bool {
        self.deed == Deed::StreamCell
    }
}

impl std::fmt::Display for Move {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{:?} at {}", self.deed, self.frame)
    }
}

/// A game.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Script {
    /// Determines the town and the initial settings.
    pub seed: u64,
    /// The number of frames for which the host is hostile. A calm period and a shutdown follow.
    pub frames: u64,
    /// Sorted by frame.
    pub moves: Vec<Move>,
}

impl Script {
    /// Generates the script for a seed. Each script omits some actions and performs others often. With all of
    /// them in one game, resets and cuts would stop the world from ever reaching a rare state.
    pub fn new(seed: u64, frames: u64) -> Self {
        let mut dice = Dice(!seed);
        let paces: Vec<(Deed, usize)> = (PACES.iter())
            .map(|&(deed, pace)| (deed, pace * dice.pick(&[0, 0, 0, 1, 4, 4, 4, 12]) / 4))
            .filter(|&(_, pace)| pace > 0)
            .collect();
        let mut moves = Vec::new();
        for frame in 0..frames {
            for &(deed, pace) in &paces {
                if dice.one_in(pace) {
                    moves.push(Move { number: moves.len(), frame, deed, salt: dice.bits() });
                }
            }
        }
        Self { seed, frames, moves }
    }

    /// Whether the game adds cells to its world one by one. Such a game cannot be recorded.
    pub fn streams(&self) -> bool {
        self.moves.iter().any(Move::streams)
    }
}
