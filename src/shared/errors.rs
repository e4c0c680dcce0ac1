//! The wording of errors that several types share.

use crate::prelude::Context;
use fleet::STILL_IN_USE;
use plugin::model::{Key, Referent, Spelled, Spelling, Target};
use plugin::{Diagnostic, Plan, Result};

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

/// Shows at plan time what the apply would refuse, unless the same plan is likely to lift that.
///
/// What is in the way of a destroy, or uses an object, is mostly another resource that goes too.
/// Terraform plans destroys in any order and tells none of the others, so only the apply can judge.
pub fn warn_if_refused<T>(cx: &Context, verdict: Result<T>) -> Option<T> {
    match verdict {
        Err(refusal) if cx.plans_destroy() || refusal.is(STILL_IN_USE) => None,
        verdict => warn_always_if_refused(cx, verdict),
    }
}

/// Like [`warn_if_refused`], for a refusal that no other resource can lift.
pub fn warn_always_if_refused<T>(cx: &Context, verdict: Result<T>) -> Option<T> {
    // During the apply, the error itself is next.
    if let (Err(refusal), false) = (&verdict, cx.is_applying()) {
        cx.warn(refusal.clone().note("The apply fails unless that changes first.").once());
    }
    verdict.ok()
}

pub fn nothing_to_import(noun: &str, id: &str) -> Diagnostic {
    Diagnostic::error("Nothing to import", format!("There is no {noun} {id:?}."))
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
