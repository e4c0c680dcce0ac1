//! What the plan of a `maas_configuration` shows and refuses.

use plugin::Value;

use super::{Configuration, borrowing, thing};
use crate::prelude::*;
use crate::shared::settings::{Setting, table};

/// The value in either form, if it is known.
fn given(config: &Draft<Configuration>) -> Option<String> {
    let write_only = config.get(Configuration::VALUE_WO).map(|it| it.expose().to_owned());
    config.get(Configuration::VALUE).or(write_only)
}

fn at_value(config: &Draft<Configuration>, error: Diagnostic) -> Diagnostic {
    if config.is_set(Configuration::VALUE_WO) {
        error.at(Configuration::VALUE_WO)
    } else {
        error.at(Configuration::VALUE)
    }
}

pub fn validate(config: &Draft<Configuration>) -> Result<()> {
    let Some(key) = config.get(Configuration::KEY) else { return Ok(()) };
    if &*key == table::UNSETTABLE {
        let detail = format!("MAAS's API has no way to set {key}. Set it in MAAS's web interface.");
        return Err(Diagnostic::error("The setting cannot be set", detail).at(Configuration::KEY));
    }
    match given(config).map(|text| table::kind_of(&key).canonical(&text)) {
        Some(Err(why)) => Err(at_value(config, borrowing::invalid(&key, why))),
        _ => Ok(()),
    }
}

pub async fn adjust(cx: &Context, plan: &mut Plan<Configuration>) -> Result<()> {
    let is_write_only = plan.config.is_set(Configuration::VALUE_WO);
    if plan.prior.is_none() && !is_write_only && !plan.config.is_set(Configuration::VALUE) {
        let detail = "Set `value` or `value_wo`. An empty text clears the setting.";
        return Err(Diagnostic::error("Missing value", detail).at(Configuration::VALUE));
    }
    adjust_value(plan);
    let Some(key) = plan.config.get(Configuration::KEY) else { return Ok(()) };
    let given = given(&plan.config);
    if let Some(text) = &given
        && !cx.agrees_on(thing(&key), table::kind_of(&key).meaning(text))
    {
        let detail = format!(
            "Another maas_configuration gives {key} a different value, so each apply would undo \
             the last. Keep one of them."
        );
        return Err(
            Diagnostic::error("The setting is managed twice", detail).at(Configuration::KEY)
        );
    }
    if plan.replaces() || !plan.acts() && !is_write_only {
        return Ok(());
    }
    let held = Setting::read(cx, &key).await.at(Configuration::KEY)?;
    if !given.as_ref().is_some_and(|text| held.holds(text)) {
        let sendable = given.map(|text| borrowing::sendable(&key, &held, &text)).transpose();
        sendable.map_err(|error| at_value(&plan.config, error))?;
        if is_write_only {
            plan.resend(Configuration::VALUE_WO);
        }
    }
    plan.expect_parts();
    Ok(())
}

/// Only the apply can compare a write-only value. It drops the update if MAAS holds that already.
pub fn adjust_offline(plan: &mut Plan<Configuration>) {
    adjust_value(plan);
    if plan.config.is_set(Configuration::VALUE_WO) {
        plan.resend(Configuration::VALUE_WO);
    }
}

fn adjust_value(plan: &mut Plan<Configuration>) {
    let is_write_only = plan.config.is_set(Configuration::VALUE_WO);
    if is_write_only {
        plan.set(Configuration::VALUE, Value::Null);
    }
    let Some(prior) = plan.prior.as_ref().filter(|_| !plan.replaces()) else { return };
    let (kind, stored) = (table::kind_of(&prior.key), prior.value.clone());
    let is_same = (stored.as_ref().zip(plan.config.get(Configuration::VALUE)))
        .is_some_and(|(stored, wanted)| kind.same(stored, &wanted));
    // The state cannot tell whether MAAS holds a value that moves from one form to the other.
    let changes_form =
        if stored.is_some() { is_write_only } else { plan.config.is_set(Configuration::VALUE) };
    if is_same {
        plan.keep(Configuration::VALUE);
    } else if changes_form {
        plan.resend(Configuration::VALUE_WO);
    }
}
