//! What requests do to the lists that an object stores.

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
