//! The wording of errors that several types share.

use crate::fleet;
use crate::maas::Error;
use crate::plugin::model::{Key, Referent, Spelled, Spelling, Target};
use crate::plugin::{Diagnostic, Plan, Result};
use crate::prelude::Context;

impl From<Error> for Diagnostic {
    fn from(error: Error) -> Self {
        let summary = match &error {
            Error::Config { .. } => "Invalid provider setting",
            Error::Unreachable { .. } => "Cannot reach MAAS",
            Error::UntrustedCertificate { .. } => "MAAS's certificate is not trusted",
            Error::Redirected { .. } => "MAAS is at another URL",
            Error::NotMaas { .. } => "The URL is not that of a MAAS",
            Error::BadKey => "MAAS rejected the API key",
            Error::ClockSkew { .. } => "The clocks disagree",
            Error::NotAdmin { .. } => "This needs an administrator's key",
            Error::Locked { .. } => "The machine is locked",
            Error::Gone { .. } => "The object is gone",
            Error::Forbidden { .. } | Error::Invalid { .. } | Error::Conflict { .. } => {
                "MAAS refused"
            }
            Error::BmcUnreachable { .. } => "The BMC does not answer",
            Error::Unsupported { .. } => "This MAAS is too old",
            Error::Cancelled => "Interrupted",
            Error::Superseded => "Another run has taken over",
            Error::TimedOut { .. } => "Timed out",
            Error::Unclear { .. } => "The outcome is not known",
            _ => "MAAS failed",
        };
        Self::error(summary, sentence(&error))
            .suspecting(error.fields())
            .passing(is_passing(&error))
    }
}

impl From<fleet::Error> for Diagnostic {
    fn from(error: fleet::Error) -> Self {
        match error {
            fleet::Error::Maas(error) => error.into(),
            error => Self::error(error.summary().unwrap_or_default(), sentence(&error))
                .passing(error.is_cancelled() || error.is_timed_out()),
        }
    }
}

/// Whether the error says nothing about the request itself.
pub fn is_passing(error: &Error) -> bool {
    match error {
        // MAAS answers some bad input with 500.
        Error::Server { status: 500, .. } => false,
        Error::Superseded => true,
        _ => {
            error.is_cancelled()
                || error.is_timed_out()
                || error.is_transient()
                || error.is_unclear()
        }
    }
}

/// Rust's errors are fragments, and Terraform's details are sentences.
fn sentence(error: &impl ToString) -> String {
    let mut text = error.to_string();
    let starts_with_word =
        text.split(' ').next().is_some_and(|word| word.chars().all(char::is_alphabetic));
    if let Some(first) = text.get_mut(..1).filter(|_| starts_with_word) {
        first.make_ascii_uppercase();
    }
    if text.ends_with(['.', '!', '?']) { text } else { text + "." }
}

/// The error for a reference to a `K` that names nothing.
pub fn missing<K: Referent>(spelling: impl ToString) -> Diagnostic {
    Target::of::<K>().missing(&spelling.to_string())
}

/// For an object that an update needs, and that was there at plan time.
pub fn still_there<T>(found: Option<T>) -> Result<T> {
    found.ok_or_else(|| {
        Diagnostic::error(
            "The object is gone",
            "It was deleted after the plan was made. Plan again.",
        )
    })
}

/// The summary of a refusal to take away what something else is built on.
pub const STILL_IN_USE: &str = "Still in use";

/// Shows at plan time what the apply would refuse, unless the same plan is likely to lift that.
///
/// What is in the way of a destroy, or uses an object, is mostly another resource that goes too.
/// Terraform plans destroys in any order and tells none of the others, so only the apply can judge.
pub fn foresee<T>(cx: &Context, verdict: Result<T>) -> Option<T> {
    match verdict {
        Err(refusal) if cx.plans_destroy() || refusal.is(STILL_IN_USE) => None,
        verdict => forewarn(cx, verdict),
    }
}

/// Like [`foresee`], for a refusal that no other resource can lift.
pub fn forewarn<T>(cx: &Context, verdict: Result<T>) -> Option<T> {
    verdict
        .map_err(|refusal| cx.warn(refusal.note("The apply fails unless that changes first.")))
        .ok()
}

pub fn bad_import_id(id: &str, forms: &str) -> Diagnostic {
    Diagnostic::error("Invalid import id", format!("Expected {forms}, not {id:?}."))
}

/// For text that MAAS, asked to clear it, silently keeps.
pub fn refuse_clearing<R, S: Spelling>(plan: &Plan<R>, key: Key<R, Spelled<S>>) -> Result<()> {
    if plan.prior.is_some()
        && plan.has(key)
        && plan.config.get(key).is_some_and(|text| text.is_empty())
    {
        let reason = "MAAS ignores an empty value here. Set other text, or remove the argument.";
        return Err(Diagnostic::error(format!("MAAS cannot clear {}", key.name()), reason).at(key));
    }
    Ok(())
}
