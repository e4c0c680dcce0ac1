//! Gets the arguments that concern a destroy, such as `keep_on_destroy`, to the destroy half of a
//! replacement, or refuses it. Terraform gives that half the old state and no configuration.

use super::destroy::is_kept;
use super::upgrade::{from_json, to_json};
use super::{Record, Resource, merge};
use crate::plugin::schema::Attribute;
use crate::plugin::{Backend, Diagnostic, Object, Result, Value};

impl<B: Backend> Resource<'_, B> {
    fn settings(&self) -> Vec<Attribute> {
        self.schema.attributes.iter().filter(|attribute| attribute.on_destroy).cloned().collect()
    }

    /// The settings in a state or a configuration. What is unknown is null.
    pub(super) fn settings_in(&self, object: &Object) -> serde_json::Value {
        let settings = self.settings();
        let settings = settings.iter().map(|a| (a.name, object.get(a.name).clone()));
        to_json(&Value::Map(settings.collect()))
    }

    /// The names of the settings that `want` changes.
    pub(super) fn changed_settings(&self, prior: &Object, want: &Object) -> Vec<String> {
        let settings = self.settings();
        // A comment with a timestamp is unknown in every plan, and must not block a replacement.
        let want = merge::settle(&settings, want, prior);
        let changed = settings.iter().filter(|a| want.get(a.name) != prior.get(a.name));
        changed.map(|attribute| attribute.name.to_owned()).collect()
    }

    /// With `create_before_destroy` the destroy would never learn of them, and a provider cannot
    /// tell whether that is set.
    pub(super) fn refuse_changed_settings(&self, changed: &[String]) -> Result<()> {
        let Some(name) = changed.first() else { return Ok(()) };
        let detail = format!(
            "This plan replaces the {} and changes `{name}`. Terraform destroys an object with the \
             settings in the state, so the new value would be ignored. Apply the change of \
             `{name}` first, and the replacement afterwards. Nothing was changed.",
            self.name
        );
        let summary = format!("`{name}` must be applied before a replacement");
        Err(Diagnostic::error(summary, detail).suspecting([name]))
    }

    /// Gives a tainted object the settings of the configuration that replaces it.
    pub(super) fn take_up_new_settings(&self, prior: &mut Record) -> Result<()> {
        if let Some(settings) = prior.plan.settings.take() {
            self.overlay(&mut prior.state, settings);
            return Ok(());
        }
        // Terraform plans a destroy during the apply only for a deposed object.
        let is_deposed = prior.plan.run.is_some() && prior.plan.run == self.engine.run_id();
        let created = self.engine.seen(|seen| seen.created.get(self.schema.name).cloned());
        let (created, own) = (created.unwrap_or_default(), self.settings_in(&prior.state));
        if !is_deposed || is_kept(&prior.state) || created.is_empty() || created.contains(&own) {
            return Ok(());
        }
        let next = match &created[..] {
            [only] => {
                self.overlay(&mut prior.state, only.clone());
                "The next plan shows its destroy with the new ones."
            }
            _ => "The next apply destroys it with its own, unless you remove it from the state.",
        };
        let names: Vec<String> = self.settings().iter().map(|a| format!("`{}`", a.name)).collect();
        let detail = format!(
            "The {} that was replaced has other values for {} than the one in its place. It was \
             left as it is, and stays in the state as a deposed object. {next}",
            self.name,
            names.join(" or "),
        );
        Err(Diagnostic::error("The replaced object was not destroyed", detail))
    }

    fn overlay(&self, state: &mut Object, settings: serde_json::Value) {
        if let Value::Map(settings) = from_json(settings) {
            // What was not known at plan time stays as it was.
            let known = self.settings().into_iter().filter(|a| !settings.get(a.name).is_null());
            state.0.extend(merge::complete(&Vec::from_iter(known), &settings).0);
        }
    }
}
