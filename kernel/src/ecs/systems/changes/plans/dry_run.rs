//! A dry run of changes, for a caller that must apply all of them or none.

use super::{Fault, Op, Plan, PlanId, Plans};

impl Plans {
    /// Returns the plan that each list of changes would produce from its initial plan, or the index
    /// of the list that is rejected.
    pub fn dry_run(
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
