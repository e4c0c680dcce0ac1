//! Removes secrets from text that MAAS sent.

const MASK: &str = "(redacted)";
/// Shorter secrets are masked only as whole words, or the password "a" would shred every message.
const DISTINCTIVE: usize = 6;

/// Masks each secret: as sent, trimmed as MAAS's forms do, and as Python or HTML would quote it.
pub fn redact(text: &str, secrets: &[&str]) -> String {
    let mut hidden = vec![false; text.len()];
    for spelling in secrets.iter().flat_map(|secret| spellings(secret.trim())) {
        for (start, found) in text.match_indices(&spelling) {
            let end = start + found.len();
            let in_word = text.get(..start).is_some_and(|it| it.ends_with(char::is_alphanumeric))
                || text.get(end..).is_some_and(|it| it.starts_with(char::is_alphanumeric));
            if found.len() >= DISTINCTIVE || !in_word {
                hidden.get_mut(start..end).unwrap_or_default().fill(true);
            }
        }
    }
    let (mut shown, mut was_hidden) = (String::new(), false);
    for (at, character) in text.char_indices() {
        let is_hidden = hidden.get(at) == Some(&true);
        if !is_hidden {
            shown.push(character);
        } else if !was_hidden {
            shown.push_str(MASK);
        }
        was_hidden = is_hidden;
    }
    shown
}

fn spellings(secret: &str) -> Vec<String> {
    if secret.is_empty() {
        return Vec::new();
    }
    let swap = |pairs: &[(char, &str)]| {
        pairs.iter().fold(secret.to_owned(), |text, (from, to)| text.replace(*from, to))
    };
    let python = swap(&[('\\', r"\\"), ('\n', r"\n"), ('\r', r"\r"), ('\t', r"\t")]);
    vec![
        secret.to_owned(),
        python.replace('\'', r"\'"),
        python.replace('"', "\\\""),
        python,
        swap(&[('&', "&amp;"), ('<', "&lt;"), ('>', "&gt;"), ('"', "&quot;"), ('\'', "&#x27;")]),
        url::form_urlencoded::byte_serialize(secret.as_bytes()).collect(),
    ]
}
