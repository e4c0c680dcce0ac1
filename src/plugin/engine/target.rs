//! Stops an apply whose target is no longer what the plan saw.
//!
//! A create or an update is planned again during the apply, and is told nothing of the first plan.
//! Terraform does compare the two, so what the plan saw goes into the attribute `planned_for`. A
//! destroy is not planned again, and gets it through private state.

use serde::{Deserialize, Serialize};

use super::Resource;
use super::builtin::PLANNED_FOR;
use crate::plugin::schema::Mode;
use crate::plugin::{Backend, Context, Diagnostic, Object, Result, TargetState, ToValue, Value};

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
        let pins = self.schema.attributes.iter().filter(|attribute| attribute.pins);
        let set = pins
            .map(|it| (it.mode == Mode::Computed, object.get(it.name)))
            .filter(|(_, value)| !value.is_empty());
        // An id says most once it is assigned, and otherwise the last argument does.
        let usable = set.filter(|(is_id, value)| !is_id || value.is_known());
        usable.max_by_key(|(is_id, _)| *is_id).map(|(_, value)| value)
    }

    /// `None` if there is no target, or it is not known or does not exist yet.
    pub(super) async fn pin(&self, cx: &Context<B>, object: &Object) -> Result<Option<Pinned>> {
        let reference = match self.target(object) {
            Some(Value::Link(link)) => Some(link.id.clone()),
            other => other.and_then(Value::text),
        };
        let Some(reference) = reference else { return Ok(None) };
        let blamed = self.schema.attributes.iter().filter(|a| a.pins).map(|a| a.name);
        let state = cx.target(&reference).await.map_err(|error| error.suspecting(blamed))?;
        Ok(state.map(|state| Pinned { reference, state }))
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
                all.set(*key, pinned.and(fact.as_ref()).map_or(Value::Unknown, ToValue::to_value));
            }
        }
        if let Some(is_new) = is_new {
            all.set(OBJECT, if is_new { NEW.to_value() } else { Value::Unknown });
        }
        if all.0.is_empty() { Value::Null } else { Value::Map(all) }
    }

    /// A target that nobody uses any more comes to no harm, so only a new use stops a destroy.
    pub(super) async fn check_targets(&self, cx: &Context<B>, targets: &[Pinned]) -> Result<()> {
        for Pinned { reference, state: planned } in targets {
            if let Some(now) = cx.target(reference).await?
                && (now.id != planned.id || now.user.is_some() && now.user != planned.user)
            {
                let noun = B::TARGET;
                let detail = format!(
                    "The plan was made for {noun} {planned}, but now it is {now}. Nothing was \
                     changed. Plan again."
                );
                return Err(Diagnostic::error(
                    format!("The {noun} changed after the plan"),
                    detail,
                ));
            }
        }
        Ok(())
    }
}

/// Gives what the plan could not know in `planned_for` a value, as every state needs.
pub(super) fn fill_planned_for(state: &mut Object) {
    if let Some(Value::Map(all)) = state.0.get_mut(PLANNED_FOR) {
        for value in all.0.values_mut().filter(|value| !value.is_known()) {
            *value = "not known".to_value();
        }
    }
}
