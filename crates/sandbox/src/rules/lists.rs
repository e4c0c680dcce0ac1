//! What requests do to the lists that an object stores.

use super::{Error, Params, Result};

pub fn owned(items: &[&str]) -> Vec<String> {
    items.iter().map(|item| (*item).into()).collect()
}

/// What is left of a stored list when a PUT omits it: MAAS's merge keeps only the last item.
pub fn keep_last<T>(list: &mut Vec<T>) {
    list.drain(..list.len().saturating_sub(1));
}

/// Serves `add_tag` and `remove_tag`.
pub fn set_tag(tags: &mut Vec<String>, tag: &str, present: bool) {
    if !present {
        tags.retain(|other| other != tag);
    } else if !tags.iter().any(|other| other == tag) {
        tags.push(tag.into());
    }
}

/// The `tag` of an `add_tag` or `remove_tag` on a list that forms join with commas.
pub fn sent_tag(params: &Params, is_added: bool) -> Result<&str> {
    match params.mandatory("tag")? {
        tag if is_added && tag.contains(',') => {
            Err(Error::bad_request("Tag may not contain a \",\"."))
        }
        tag => Ok(tag),
    }
}
