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
            let in_word = text[..start].ends_with(char::is_alphanumeric)
                || text[end..].starts_with(char::is_alphanumeric);
            if found.len() >= DISTINCTIVE || !in_word {
                hidden[start..end].fill(true);
            }
        }
    }
    let mut shown = String::new();
    for (at, character) in text.char_indices() {
        if !hidden[at] {
            shown.push(character);
        } else if at == 0 || !hidden[at - 1] {
            shown.push_str(MASK);
        }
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
