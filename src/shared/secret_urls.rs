//! URLs with a password. One that MAAS holds reaches the state only if the configuration has it too.

use crate::prelude::*;

/// What stands for such a password.
const HIDDEN: &str = "REDACTED";

/// On the web, a user without a password is a token.
fn password(url: &str) -> Option<String> {
    let url = url::Url::parse(url.trim()).ok()?;
    let token =
        Some(url.username()).filter(|it| !it.is_empty() && url.scheme().starts_with("http"));
    url.password().or(token).map(str::to_owned)
}

pub fn has_password(url: &str) -> bool {
    password(url).is_some()
}

pub fn is_hidden(url: &str) -> bool {
    password(url).is_some_and(|it| it == HIDDEN)
}

/// The URL that MAAS holds, with its password hidden unless `known` has the same.
pub fn shown(held: &str, known: Option<&str>) -> String {
    let is_news = password(held).is_some_and(|it| Some(it) != known.and_then(password));
    let Some(mut url) = url::Url::parse(held.trim()).ok().filter(|_| is_news) else {
        return held.to_owned();
    };
    let hidden = match url.password() {
        Some(_) => url.set_password(Some(HIDDEN)),
        None => url.set_username(HIDDEN),
    };
    hidden.map_or_else(|()| HIDDEN.to_owned(), |()| url.into())
}

/// The name in ledgers of the sealed URL that the object had when it was taken over.
pub fn thing(object: &str) -> String {
    plugin::ownership::field(object, "sealed_url")
}

/// Keeps the URL that a takeover replaces, since the engine has it only with the password hidden.
pub fn keep(cx: &Context, object: &str, held: &str) {
    if let Some(sealed) = cx.maas().seal(&held).filter(|_| has_password(held)) {
        cx.borrow(thing(object), sealed.clone(), sealed);
    }
}

/// What to send for `wanted`, which has a hidden password if it is being put back.
pub fn to_send(cx: &Context, object: &str, wanted: Option<String>) -> Result<Option<String>> {
    let Some(hidden) = wanted.as_deref().filter(|it| is_hidden(it)) else { return Ok(wanted) };
    let kept = cx.borrowed::<api::Sealed>(&thing(object))?.pop();
    let earlier = kept.and_then(|(_, sealed, _)| cx.maas().unseal::<String>(&sealed));
    earlier.filter(|url| shown(url, None) == hidden).map(Some).ok_or_else(|| {
        let detail = format!(
            "{HIDDEN} in {hidden} stands for a password that the state does not have, or has sealed \
             with another API key."
        );
        Diagnostic::error("The URL's password is not known", detail)
    })
}
