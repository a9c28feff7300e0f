//! A game as data: a seed, and what the host does at which frame.

use crate::dice::Dice;

/// Something that a host does. Its details are drawn when it is done, from the world as it then is,
/// so a script stays legal whichever moves are taken out.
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

/// Each deed, and how many frames there are between two on average.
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

/// One deed at one frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Move {
    /// Its place in the seed's whole script.
    pub number: usize,
    /// It comes before this frame's step.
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
    /// Gives the town and the first settings.
    pub seed: u64,
    /// How long the host is hostile. A calm and a shutdown follow.
    pub frames: u64,
    /// In order of frame.
    pub moves: Vec<Move>,
}

impl Script {
    /// A seed's script. Each leaves some deeds out and does others often: with all at once, resets
    /// and cuts would keep the world from ever getting into a rare state.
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

    /// Whether its world is given its cells one by one. Such a game cannot be recorded.
    pub fn streams(&self) -> bool {
        self.moves.iter().any(Move::streams)
    }
}
