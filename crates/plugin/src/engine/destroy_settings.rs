//! Gets the arguments that concern a destroy, such as `keep_on_destroy`, to the destroy half of a
//! replacement, or refuses it. Terraform gives that half the old state and no configuration.

use serde_json::Value as Json;

use super::destroy::is_kept;
use super::memos::Memo;
use super::upgrade::{from_json, to_json};
use super::{PlanNotes, Resource, StoredResource, merge};
use crate::schema::Attribute;
use crate::{Backend, Diagnostic, Object, Result, Value};

/// What a setting asks a destroy to do. Null if that is nothing, however it is written.
fn effect(attribute: &Attribute, value: &Value) -> Value {
    if attribute.remark || value.is_empty() || *value == attribute.blank() {
        return Value::Null;
    }
    let Some(block) = &attribute.block else { return value.clone() };
    let items = value.items().iter().map(|item| match item.object() {
        Some(object) => Value::Map(effects(&block.attributes, object)),
        None => item.clone(),
    });
    let items = Vec::from_iter(items.filter(|item| !item.is_empty()));
    if items.is_empty() { Value::Null } else { Value::List(items) }
}

fn effects(attributes: &[Attribute], object: &Object) -> Object {
    let all = attributes.iter().map(|a| (a.name, effect(a, object.get(a.name))));
    all.filter(|(_, effect)| !effect.is_null()).collect()
}

/// The memo that says that the last plan replaces the object without changing its settings.
pub(super) fn replacement_memo<B: Backend>(object: &str) -> Memo {
    Memo::about::<B>(&format!("replacement of {object}"))
}

impl<B: Backend> Resource<'_, B> {
    fn settings(&self) -> Vec<Attribute> {
        self.schema.attributes.iter().filter(|attribute| attribute.on_destroy).cloned().collect()
    }

    /// The settings in a state or a configuration. What is unknown is null.
    pub(super) fn settings_in(&self, object: &Object) -> Json {
        let settings = self.settings();
        let settings = settings.iter().map(|a| (a.name, object.get(a.name).clone()));
        to_json(&Value::Map(settings.collect()))
    }

    /// Equal for two states whose destroys do the same.
    pub(super) fn destroy_effects_in(&self, state: &Object) -> Json {
        to_json(&Value::Map(effects(&self.settings(), state)))
    }

    /// The names of the settings that `want` changes, or may change.
    pub(super) fn changed_settings(&self, prior: &Object, want: &Object) -> Vec<String> {
        let differs = |a: &Attribute| effect(a, want.get(a.name)) != effect(a, prior.get(a.name));
        self.settings().into_iter().filter(differs).map(|a| a.name.to_owned()).collect()
    }

    /// The names of the settings that are not known well enough for a destroy.
    pub(super) fn unknown_settings(&self, want: &Object) -> Vec<String> {
        let all = effects(&self.settings(), want).0.into_iter();
        all.filter(|(_, it)| !it.is_known() && !is_kept(want)).map(|(name, _)| name).collect()
    }

    /// With `create_before_destroy` the destroy would never learn of them, and a provider cannot
    /// tell whether that is set.
    pub(super) fn refuse_changed_settings(&self, changed: &[String], want: &Object) -> Result<()> {
        let Some(name) = changed.first() else { return Ok(()) };
        if self.unknown_settings(want).contains(name) {
            return Err(self.unknown_setting(name));
        }
        let detail = format!(
            "This plan replaces the {} and changes `{name}`. Terraform destroys an object with the \
             settings in the state, so the new value would be ignored. Apply the change of \
             `{name}` first, and the replacement afterwards. Nothing was changed.",
            self.name
        );
        let summary = format!("`{name}` must be applied before a replacement");
        Err(Diagnostic::error(summary, detail).at_first_of([name]))
    }

    fn unknown_setting(&self, name: &str) -> Diagnostic {
        let detail = format!(
            "The plan replaces the {}, and does not know `{name}`. Terraform does not give a destroy \
             the value that it turns out to have. First apply what the value comes from, with \
             `-target`, and plan again. The object was not destroyed.",
            self.name
        );
        Diagnostic::error(format!("`{name}` must be known before a replacement"), detail)
            .at_first_of([name])
    }

    /// Terraform plans a destroy during the apply only for a deposed object.
    pub(super) fn is_deposed(&self, plan: &PlanNotes) -> bool {
        let is_destroy = plan.settings.is_none();
        is_destroy && plan.planned_by.is_some() && plan.planned_by == self.engine.run_id()
    }

    /// What each object of this type that the run has created asks of its destroy, and its settings.
    pub(super) fn created_settings(&self) -> Vec<(Json, Json)> {
        self.engine
            .memory(|memory| memory.created.get(self.schema.name).cloned())
            .unwrap_or_default()
    }

    /// Gives a tainted object the settings of the configuration that replaces it.
    pub(super) fn use_new_settings(&self, prior: &mut StoredResource) -> Result<()> {
        let memo = replacement_memo::<B>(&self.object_name(&prior.state));
        let keeps_settings = memo.read() == Some(self.destroy_effects_in(&prior.state));
        memo.discard();
        if let Some(name) = prior.plan.unknown_settings.first() {
            return Err(self.unknown_setting(name));
        }
        if let Some(settings) = prior.plan.settings.clone() {
            self.overlay(&mut prior.state, settings);
            return Ok(());
        }
        if !self.is_deposed(&prior.plan) || is_kept(&prior.state) || keeps_settings {
            return Ok(());
        }
        // Nothing says which of the new objects is in its place, so any of them may be.
        let (created, own) = (self.created_settings(), self.destroy_effects_in(&prior.state));
        let next = match &created[..] {
            all if all.iter().all(|(effects, _)| *effects == own) => return Ok(()),
            [(_, only)] => {
                self.overlay(&mut prior.state, only.clone());
                "The next plan shows its destroy with the new ones."
            }
            _ => {
                "The next plan shows its destroy with its own. If those are not the ones that you \
                 want, remove it by hand first."
            }
        };
        let names: Vec<String> = self.settings().iter().map(|a| format!("`{}`", a.name)).collect();
        let detail = format!(
            "The {} that was replaced has other values for {} than a new one, which may be the one \
             in its place. It was left as it is, and stays in the state as a deposed object. {next}",
            self.name,
            names.join(" or "),
        );
        Err(Diagnostic::error("The replaced object was not destroyed", detail))
    }

    fn overlay(&self, state: &mut Object, settings: Json) {
        if let Value::Map(settings) = from_json(settings) {
            state.0.extend(merge::complete(&self.settings(), &settings).0);
        }
    }
}
