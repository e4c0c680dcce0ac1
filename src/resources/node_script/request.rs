//! What to send so that a script has the settings of its arguments and its header.

use maas::{ScriptFields, ScriptParams};
use plugin::model::Attr as _;
use serde_json::json;

use super::NodeScript;
use super::header::Header;
use super::values::Encoded;
use crate::prelude::*;

impl NodeScript {
    pub(super) fn text(&self) -> Option<String> {
        Encoded::text(self.script.as_deref()?).ok()
    }

    /// The argument, or else the header's.
    pub(super) fn wanted_name(&self) -> Option<String> {
        self.name.as_deref().map(str::to_owned).or_else(|| Header::of(&self.text()?).name())
    }

    /// The settings that are configured.
    fn arguments(&self) -> ScriptFields {
        let flag = |flag: Option<bool>| flag.map(|it| it.to_string());
        let all = [
            ("name", self.name.as_deref().map(str::to_owned)),
            ("title", self.title.as_deref().map(str::to_owned)),
            ("description", self.description.as_deref().map(str::to_owned)),
            ("script_type", self.script_type.clone()),
            ("hardware_type", self.hardware_type.clone()),
            ("parallel", self.parallel.clone()),
            ("destructive", flag(self.destructive)),
            ("may_reboot", flag(self.may_reboot)),
            ("recommission", flag(self.recommission)),
            ("apply_configured_networking", flag(self.apply_configured_networking)),
            ("tags", self.tags.as_ref().map(|tags| tags.plain().join(","))),
            ("timeout", self.timeout.as_deref().map(str::to_owned)),
            ("packages", self.packages.as_deref().map(str::to_owned)),
            ("for_hardware", self.for_hardware.as_ref().map(|ids| json!(ids).to_string())),
        ];
        all.into_iter().filter_map(|(key, value)| Some((key, value?))).collect()
    }

    /// Refuses an argument that says otherwise than a binding setting of the header.
    pub(super) fn require_agreement(&self, header: &Header) -> Result<()> {
        let mut promised = header.promises();
        promised.extend(header.name().map(|name| ("name", name)));
        for (key, ours) in self.arguments() {
            if let Some(theirs) = promised.get(key).filter(|theirs| **theirs != ours) {
                let detail = format!(
                    "`{key}` is {ours:?}, but the script's header has {theirs:?}, and MAAS lets nothing \
                     override that. Remove one of the two."
                );
                let summary = "The script's header says otherwise";
                return Err(Diagnostic::error(summary, detail).at_first_of([key]));
            }
        }
        Ok(())
    }

    /// What turns `held` into this. For a new script, `held` is blank.
    pub(super) fn request(&self, held: &api::Script) -> ScriptParams {
        let old = Header::of(&held.text);
        let Some(text) = self.text().filter(|text| *text != held.text) else {
            let (mut fields, shown) = (drift(held), shown(held));
            fields.extend(self.arguments());
            // A built-in script refuses most fields, even with the value that it has.
            fields.retain(|key, value| shown.get(key) != Some(value));
            return ScriptParams { text: None, fields };
        };
        let header = Header::of(&text);
        let mut fields = header.changes_since(&old);
        fields.extend(self.arguments());
        // MAAS compares a field's text with the header's YAML, so even `true` would contradict `true`.
        fields.retain(|key, _| !header.binds(key));
        ScriptParams { text: Some(text), fields }
    }
}

/// The settings that MAAS holds, as a request spells them.
fn shown(script: &api::Script) -> ScriptFields {
    ScriptFields::from([
        ("name", script.name.clone()),
        ("title", script.title.clone()),
        ("description", script.description.clone()),
        ("script_type", script.script_type.clone()),
        ("hardware_type", script.hardware_type.clone()),
        ("parallel", script.parallel.clone()),
        ("destructive", script.destructive.to_string()),
        ("may_reboot", script.may_reboot.to_string()),
        ("recommission", script.recommission.to_string()),
        ("apply_configured_networking", script.apply_configured_networking.to_string()),
        ("packages", script.packages.to_string()),
        ("for_hardware", json!(script.for_hardware).to_string()),
    ])
}

/// The header's binding settings that somebody has since changed in MAAS.
pub fn drift(script: &api::Script) -> ScriptFields {
    let (mut promised, shown) = (Header::of(&script.text).promises(), shown(script));
    promised.retain(|key, value| !script.is_built_in && shown.get(key) != Some(value));
    promised
}
