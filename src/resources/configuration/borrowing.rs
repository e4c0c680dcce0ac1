//! Changes a setting, and puts it back.

use serde::{Deserialize, Serialize};

use super::thing;
use crate::prelude::*;
use crate::shared::settings::{Kind, Setting};

/// A value in the ledger. This is a stored format.
#[derive(PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
enum Kept {
    Clear(String),
    Secret { sealed: api::Sealed },
}

impl Kept {
    fn new(cx: &Context, text: &str, is_secret: bool) -> Result<Self> {
        if !is_secret || text.is_empty() {
            return Ok(Self::Clear(text.to_owned()));
        }
        let sealed = cx.maas().seal(&text).map(|sealed| Self::Secret { sealed });
        sealed.ok_or_else(|| Diagnostic::bug("The system has no random numbers to seal a secret"))
    }

    /// `None` if another API key sealed it.
    fn open(&self, cx: &Context) -> Option<String> {
        match self {
            Self::Clear(text) => Some(text.clone()),
            Self::Secret { sealed } => cx.maas().unseal(sealed),
        }
    }
}

pub fn invalid(key: &str, why: &str) -> Diagnostic {
    Diagnostic::error(format!("Invalid value for {key}"), why)
}

/// What to send so that MAAS holds `text` in place of `held`.
pub fn sendable(key: &str, held: &Setting, text: &str) -> Result<String> {
    let text = held.kind.canonical(text).map_err(|why| invalid(key, why))?;
    if held.kind == Kind::Number && text.is_empty() {
        let why = "MAAS would be left with no number, and not with its default. Give a number, or \
                   destroy the resource to put back the earlier one.";
        return Err(invalid(key, why));
    }
    Ok(text)
}

/// Makes MAAS hold `text`, and enters what it held before in the ledger.
pub async fn set(cx: &Context, key: &str, text: &str, is_write_only: bool) -> Result<()> {
    let held = Setting::read(cx, key).await?;
    let is_secret = is_write_only || held.is_secret() || held.kind.is_secret(text);
    let before = Kept::new(cx, &held.text, is_secret)?;
    if held.holds(text) {
        // Without an entry, a later repair of drift would take the drifted value for the earlier one.
        cx.borrow(thing(key), &before, &before);
        return Ok(());
    }
    let sent = sendable(key, &held, text)?;
    let after = Kept::new(cx, &sent, is_secret)?;
    cx.maas().set_setting(key, &sent, is_secret).await?;
    match Setting::read(cx, key).await {
        Ok(now) if now.holds(&sent) => {}
        // An error would keep a new resource out of the state, and the earlier value with it.
        Err(_) if cx.is_cancelled() => {}
        Err(error) => {
            cx.borrow(thing(key), before, after);
            return Err(error.into());
        }
        Ok(now) => {
            cx.maas().set_setting(key, &held.text, is_secret).await?;
            let shown = |text: &str| match is_secret || now.is_secret() {
                true => super::HIDDEN.to_owned(),
                false => format!("{text:?}"),
            };
            let detail = format!(
                "MAAS accepted {} for {key}, but held {}. The earlier value was put back.",
                shown(&sent),
                shown(&now.text),
            );
            return Err(Diagnostic::error("MAAS did not apply value", detail));
        }
    }
    cx.borrow(thing(key), before, after);
    Ok(())
}

/// Puts back the earlier value, if MAAS still holds the resource's.
pub async fn put_back(cx: &Context, key: &str) -> Result<()> {
    let borrowed = cx.borrowed::<Kept>(&thing(key))?.pop();
    let Some((_, before, after)) = borrowed.filter(|(_, before, after)| before != after) else {
        return Ok(());
    };
    let stays = format!("{key} keeps the value that this resource gave it.");
    let Some((earlier, ours)) = before.open(cx).zip(after.open(cx)) else {
        let detail = "It is secret, and was sealed with another API key than the provider has now.";
        cx.warn(Diagnostic::warning("The earlier value cannot be put back", detail).note(stays));
        return Ok(());
    };
    let held = Setting::read(cx, key).await?;
    if !held.holds(&ours) || held.holds(&earlier) {
        return Ok(());
    }
    let is_secret = matches!(before, Kept::Secret { .. });
    let refusal: Diagnostic = match cx.maas().set_setting(key, &earlier, is_secret).await {
        Ok(()) if Setting::read(cx, key).await?.holds(&earlier) => return Ok(()),
        Ok(()) => Diagnostic::error("MAAS did not apply value", "It accepted the earlier value."),
        Err(error @ api::Error::Invalid { .. }) => error.into(),
        Err(error) => return Err(error.into()),
    };
    // An earlier value that has become impossible must not keep the resource for ever.
    cx.warn(refusal.note(stays));
    Ok(())
}
