//! The history of a script's or a snippet's text.

use std::time::SystemTime;

use crate::rules::prelude::*;

/// The same text again makes no revision.
pub fn add(ids: &mut Sequences, history: &mut Vec<Revision>, text: &str, comment: Option<&str>) {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    if history.last().is_none_or(|last| last.text != text) {
        let (id, comment) = (ids.revisions.next(), comment.map(Into::into));
        history.push(Revision { id, text, comment, created: SystemTime::now() });
    }
}

/// Forgets what came after a revision. `to` is its id, or if negative a number of steps back.
pub fn revert(history: &mut Vec<Revision>, to: i64) -> Result<()> {
    let kept = if to > 0 {
        let position = history.iter().position(|revision| i64::from(revision.id) == to);
        position.ok_or_else(|| Error::bad_request(format!("{to} not found in history")))? + 1
    } else {
        let kept = history.len().checked_sub(to.unsigned_abs() as usize).filter(|kept| *kept > 0);
        kept.ok_or_else(|| Error::bad_request("Goes too far back."))?
    };
    history.truncate(kept);
    Ok(())
}
