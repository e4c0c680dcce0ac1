//! Finds a zone or a resource pool by its id or its name.

use crate::prelude::*;

pub async fn zone_named(cx: &Context, reference: &str) -> Result<api::Zone> {
    only("zone", reference, cx.maas().zones().list().await?, |zone| (zone.id, &zone.name))
}

pub async fn pool_named(cx: &Context, reference: &str) -> Result<api::Pool> {
    only("resource pool", reference, cx.maas().pools().list().await?, |pool| (pool.id, &pool.name))
}

/// A name may be all digits, and so be another object's id.
fn only<T, K: std::fmt::Display>(
    noun: &str,
    reference: &str,
    all: Vec<T>,
    names: fn(&T) -> (K, &String),
) -> Result<T> {
    let describe = |items: &[T]| {
        let each = items.iter().map(names).map(|(id, name)| format!("{name:?} (id {id})"));
        each.collect::<Vec<_>>().join(", ")
    };
    let (mut matches, others): (Vec<T>, Vec<T>) = all.into_iter().partition(|item| {
        let (id, name) = names(item);
        name == reference || id.to_string() == reference
    });
    if matches.len() > 1 {
        let detail = format!("{reference:?} fits {}. Use its other spelling.", describe(&matches));
        return Err(Diagnostic::error(format!("Ambiguous {noun}"), detail));
    }
    matches.pop().ok_or_else(|| {
        let detail = format!("There is no {noun} {reference:?}. MAAS has {}.", describe(&others));
        Diagnostic::error(format!("Unknown {noun}"), detail)
    })
}
