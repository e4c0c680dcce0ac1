//! Keeps the two plans of an update consistent when a dynamic value has unknown parts.
//!
//! The first plan must give such a value as it is configured. During the apply it may turn out to
//! mean the same as the prior value, which a plan would normally keep. But Terraform refuses any
//! spelling or type other than the first plan's, and tells the second plan nothing of the first. So
//! the first leaves a [`Memo`]. Without it, Terraform stops at this resource before any write.

use std::collections::BTreeSet;

use crate::engine::Resource;
use crate::engine::erased::Proposal;
use crate::engine::memos::Memo;
use crate::{Backend, Object};

impl<B: Backend> Resource<'_, B> {
    /// Plans as configured each dynamic attribute that is or was unknown, and gives their names.
    pub(in crate::engine) fn plan_as_configured(
        &self,
        proposal: &mut Proposal,
    ) -> BTreeSet<String> {
        let Some(memo) = proposal.prior.as_ref().and_then(|it| self.unknowns_memo(it)) else {
            return BTreeSet::new();
        };
        let mut names: BTreeSet<String> = memo.read().unwrap_or_default();
        for attribute in self.schema.attributes.iter().filter(|attribute| attribute.dynamic) {
            let configured = proposal.config.get(attribute.name);
            if !configured.is_known() && names.insert(attribute.name.to_owned()) {
                memo.write(&names);
            }
            if names.contains(attribute.name) {
                proposal.planned.set(attribute.name, configured.clone());
            }
        }
        names
    }

    /// Called when a refresh begins a new plan, and when an apply has used the old one.
    pub(in crate::engine) fn forget_unknowns(&self, state: &Object) {
        self.unknowns_memo(state).iter().for_each(Memo::discard);
    }

    fn unknowns_memo(&self, state: &Object) -> Option<Memo> {
        self.schema.attributes.iter().any(|attribute| attribute.dynamic).then(|| {
            Memo::about::<B>(&format!(
                "unknowns of {} {}",
                self.schema.name,
                self.object_name(state)
            ))
        })
    }
}
