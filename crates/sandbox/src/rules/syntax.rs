//! The names, URLs and MAC addresses that MAAS accepts.

pub fn is_label(text: &str) -> bool {
    is_word(text, " -") && !text.starts_with('-')
}

/// Whether the text is made of word characters and those in `extra`.
pub fn is_word(text: &str, extra: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || c == '_' || extra.contains(c))
}

/// Reads `aa:bb:..`, `aa-bb-..` or `aabb.ccdd.eeff`, and gives lower case with colons.
pub fn parse_mac(text: &str) -> Result<String, String> {
    let groups: Vec<&str> = text.trim().split([':', '-', '.']).collect();
    let width = if groups.len() == 3 && text.contains('.') { 4 } else { 2 };
    let is_hex = |group: &&str| {
        (1..=width).contains(&group.len()) && group.chars().all(|c| c.is_ascii_hexdigit())
    };
    if groups.len() * width != 12 || !groups.iter().all(is_hex) {
        return Err(format!("'{text}' is not a valid MAC address."));
    }
    let digits: String = groups.iter().map(|group| format!("{group:0>width$}")).collect();
    let pairs: Vec<_> = digits.as_bytes().chunks(2).map(String::from_utf8_lossy).collect();
    Ok(pairs.join(":").to_lowercase())
}

/// What is wrong with one label of a DNS name, if anything.
pub fn label_error(label: &str) -> Option<String> {
    Some(if label.is_empty() {
        "DNS name contains an empty label.".into()
    } else if label.len() > 63 {
        format!("Label is too long: '{label}'.  Maximum allowed is 63 characters.")
    } else if label.starts_with('-') || label.ends_with('-') {
        format!("Label cannot start or end with hyphen: '{label}'.")
    } else if !label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-') {
        format!("Label contains disallowed characters: '{label}'.")
    } else {
        return None;
    })
}

/// Reads a URL as Django does, which assumes `http://` and wants a host name to have a dot.
pub fn parse_url(text: &str) -> Result<String, String> {
    let text = if text.contains("://") { text.into() } else { format!("http://{text}") };
    let is_valid = url::Url::parse(&text).is_ok_and(|url| {
        ["http", "https", "ftp", "ftps"].contains(&url.scheme())
            && url.host_str().is_some_and(|host| host == "localhost" || host.contains(['.', ':']))
    });
    if is_valid && !text.contains(char::is_whitespace) {
        Ok(text)
    } else {
        Err("Enter a valid URL.".into())
    }
}
