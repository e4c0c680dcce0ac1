//! Stops an apply whose target is no longer what the plan saw.
//!
//! A create or an update is planned again during the apply, and is told nothing of the first plan.
//! Terraform does compare the two, so what the plan saw goes into the attribute `planned_for`. A
//! destroy is not planned again, and gets it through private state.

use serde::{Deserialize, Serialize};

use super::Resource;
use super::builtin::{OTHER_USER, PLANNED_FOR};
use crate::schema::Mode;
use crate::{Backend, Context, Diagnostic, Object, Result, TargetState, ToValue, Value};

/// The key in `planned_for` that says whether an existing object is taken over.
const OBJECT: &str = "object";
const NEW: &str = "new";

/// A target as the plan saw it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pinned {
    reference: String,
    state: TargetState,
}

impl<B: Backend> Resource<'_, B> {
    /// What names the target in `object`, if the resource has one.
    fn target<'o>(&self, object: &'o Object) -> Option<&'o Value> {
        self.target_names(object).first().copied()
    }

    /// Every value that may name the target, the most reliable first.
    fn target_names<'o>(&self, object: &'o Object) -> Vec<&'o Value> {
        let pins = self.schema.attributes.iter().filter(|attribute| attribute.pins);
        let set = pins
            .map(|it| (it.mode == Mode::Computed, object.get(it.name)))
            .filter(|(_, value)| !value.is_empty());
        // An id is best once it is assigned. Until then, the argument that is declared last is.
        let usable = set.filter(|(is_id, value)| !is_id || value.is_known());
        let (ids, arguments): (Vec<_>, Vec<_>) = usable.rev().partition(|(is_id, _)| *is_id);
        if ids.is_empty() { arguments } else { ids }.into_iter().map(|(_, value)| value).collect()
    }

    /// `None` if there is no target, or it is not known or does not exist yet.
    pub(super) async fn pin(&self, cx: &Context<B>, object: &Object) -> Result<Option<Pinned>> {
        for name in self.target_names(object) {
            let reference = match name {
                Value::ResolvedRef(resolved) => Some(resolved.id.clone()),
                other => other.text(),
            };
            let Some(reference) = reference else { break };
            let blamed = self.schema.attributes.iter().filter(|a| a.pins).map(|a| a.name);
            match cx.target(&reference).await.map_err(|error| error.at_first_of(blamed))? {
                Some(state) => return Ok(Some(Pinned { reference, state })),
                // A takeover may find its target under one of the other names.
                None if cx.adopts_existing() => {}
                None => break,
            }
        }
        Ok(None)
    }

    /// The planned `planned_for`. `is_new` says whether the plan is sure that it takes nothing
    /// over, and is `None` where the apply could not either.
    pub(super) fn planned_for(
        &self,
        cx: &Context<B>,
        want: &Object,
        pinned: Option<&Pinned>,
        is_new: Option<bool>,
    ) -> Value {
        let mut all = Object::default();
        if self.target(want).is_some() {
            all.set(B::TARGET, pinned.map_or(Value::Unknown, |it| it.state.to_string().to_value()));
            for (key, fact) in &cx.notes().pins {
                all.set(key, pinned.and(fact.as_ref()).map_or(Value::Unknown, ToValue::to_value));
            }
        }
        if let Some(is_new) = is_new {
            all.set(OBJECT, if is_new { NEW.to_value() } else { Value::Unknown });
        }
        if all.0.is_empty() { Value::Null } else { Value::Map(all) }
    }

    /// A plan that cannot see its target cannot pin it, but can still promise that no other user has
    /// it. One that sees such a user promises nothing, since this very run may put an end to that.
    pub(super) fn plan_other_user(&self, pinned: Option<&Pinned>, planned: &mut Object) {
        if self.schema.attribute(OTHER_USER).is_some() {
            let has_one = pinned.is_some_and(|it| it.state.is_anothers);
            planned.set(OTHER_USER, if has_one { Value::Unknown } else { Value::Null });
        }
    }

    /// For a destroy that was planned while the provider block had unknown values.
    pub(super) async fn check_unseen_target(&self, cx: &Context<B>, state: &Object) -> Result<()> {
        if cx.notes().ledger.to_undo().is_empty() {
            return Ok(());
        }
        self.pin(cx, state).await?.map_or(Ok(()), |it| require_no_other_user::<B>(&it.state))
    }

    /// A target that nobody uses any more comes to no harm, so only a new use stops a destroy.
    pub(super) async fn check_targets(&self, cx: &Context<B>, targets: &[Pinned]) -> Result<()> {
        for Pinned { reference, state: planned } in targets {
            if let Some(now) = cx.target(reference).await?
                && (now.id != planned.id || now.user.is_some() && now.user != planned.user)
            {
                return Err(changed::<B>(planned, &now));
            }
        }
        Ok(())
    }
}

pub(super) fn changed<B: Backend>(planned: &TargetState, now: &TargetState) -> Diagnostic {
    let noun = B::TARGET;
    let detail = format!(
        "The plan was made for {noun} {planned}, but now it is {now}. Nothing was changed. Plan \
         again."
    );
    Diagnostic::error(format!("The {noun} changed after the plan"), detail)
}

/// For a target of which the apply cannot tell how the plan saw it.
pub(super) fn require_no_other_user<B: Backend>(now: &TargetState) -> Result<()> {
    if !now.is_anothers {
        return Ok(());
    }
    let noun = B::TARGET;
    let detail = format!(
        "This would change {noun} {now}, and nothing shows that the plan knew so. Nothing was \
         changed. Plan again where you apply, or use that user's key."
    );
    Err(Diagnostic::error(format!("Another user has the {noun}"), detail))
}

/// Gives what the plan could not know in `planned_for` a value, as every state needs.
pub(super) fn fill_planned_for(state: &mut Object) {
    if let Some(Value::Map(all)) = state.0.get_mut(PLANNED_FOR) {
        for value in all.0.values_mut().filter(|value| !value.is_known()) {
            *value = "not known".to_value();
        }
    }
}
