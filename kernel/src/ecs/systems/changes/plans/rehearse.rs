//! Tries changes out without making them, for a caller that must make all or none.

use super::{Fault, Op, Plan, PlanId, Plans};

impl Plans {
    /// The plan that each list of changes would make of its first plan, or which list is refused.
    pub fn rehearse(
        &mut self,
        lists: impl Iterator<Item = (PlanId, impl Iterator<Item = (Op, u8)>)>,
    ) -> Result<Vec<Plan>, (usize, Fault)> {
        let known = self.known.keys().len();
        let outcomes = lists.enumerate().map(|(index, (first, mut changes))| {
            let last = changes.try_fold(first, |id, (op, number)| self.after((id, op, number)));
            last.map(|id| self.get(id)).map_err(|fault| (index, fault))
        });
        let outcomes = outcomes.collect();
        self.known.truncate(known);
        self.last = None;
        outcomes
    }
}
