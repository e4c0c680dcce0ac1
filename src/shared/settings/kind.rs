//! How MAAS spells each kind of setting.

use std::net::{IpAddr, Ipv6Addr};

use crate::shared::secret_urls;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Flag,
    Number,
    Text,
    Secret,
    /// Hosts, addresses or networks, in an order that matters.
    List,
    Url,
    /// A host and a port, which defaults to 514.
    Syslog,
}

impl Kind {
    /// The spelling that MAAS takes rightly and gives back, or why the text is not valid. The reason
    /// does not quote it, since it may be write-only.
    pub fn canonical(self, text: &str) -> Result<String, &'static str> {
        let text = text.trim();
        Ok(match self {
            Self::Flag => match text.to_ascii_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => "true".to_owned(),
                "false" | "no" | "off" | "0" | "" => "false".to_owned(),
                _ => return Err("This setting takes true or false."),
            },
            _ if text.is_empty() => String::new(),
            Self::Number => match text.parse::<i64>() {
                Ok(number) => number.to_string(),
                Err(_) => return Err("This setting takes a whole number."),
            },
            Self::List => list(text),
            Self::Url if !text.contains("://") => format!("http://{text}"),
            Self::Syslog => with_syslog_port(text),
            Self::Text | Self::Secret | Self::Url => text.to_owned(),
        })
    }

    /// Equal for all spellings of one value.
    pub fn meaning(self, text: &str) -> String {
        let canonical = self.canonical(text).unwrap_or_else(|_| text.to_owned());
        match self {
            Self::List | Self::Syslog => canonical.to_ascii_lowercase(),
            _ => canonical,
        }
    }

    pub fn same(self, left: &str, right: &str) -> bool {
        self.meaning(left) == self.meaning(right)
    }

    /// Whether this value is a password or a key, or a URL with credentials.
    pub fn is_secret(self, text: &str) -> bool {
        match self {
            Self::Secret => !text.trim().is_empty(),
            Self::Url => text.contains('@'),
            // The address of the Prometheus gateway is plain text to MAAS.
            Self::Text => secret_urls::has_password(text),
            _ => false,
        }
    }
}

/// Takes what `jsonencode` gives too.
fn list(text: &str) -> String {
    let items = serde_json::from_str(text).unwrap_or_else(|_| vec![text.to_owned()]);
    let words = items.iter().flat_map(|it| it.split(|c: char| c == ',' || c.is_whitespace()));
    let canonical = |word: &str| match word.parse::<IpAddr>() {
        Ok(address) => address.to_string(),
        Err(_) if word.contains('/') => {
            maas::parse_cidr(word).map_or_else(|| word.to_owned(), |network| network.to_string())
        }
        Err(_) => word.to_owned(),
    };
    Vec::from_iter(words.filter(|word| !word.is_empty()).map(canonical)).join(" ")
}

fn with_syslog_port(text: &str) -> String {
    if text.parse::<Ipv6Addr>().is_ok() {
        format!("[{text}]:514")
    } else if text.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u32>().is_ok()) {
        text.to_owned()
    } else {
        format!("{text}:514")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::Kind::*;

    #[test]
    fn each_spelling_is_sent_as_maas_gives_it_back() {
        for (kind, text, sent) in [
            (Flag, "No", "false"),
            (Flag, "0", "false"),
            (Flag, "", "false"),
            (Flag, " True\n", "true"),
            (Number, "+030", "30"),
            (List, "a.example,b.example ,\n2001:DB8:0::1", "a.example b.example 2001:db8::1"),
            (List, r#"["10.0.0.9/8", "10.1.0.1"]"#, "10.0.0.0/8 10.1.0.1"),
            (List, "[]", ""),
            (Url, "proxy.example:3128", "http://proxy.example:3128"),
            (Syslog, "2001:db8::1", "[2001:db8::1]:514"),
            (Syslog, "[2001:db8::1]", "[2001:db8::1]:514"),
            (Syslog, "log.example:1514", "log.example:1514"),
            (Text, " 0, no ", "0, no"),
        ] {
            assert_eq!(kind.canonical(text).as_deref(), Ok(sent), "{kind:?} {text:?}");
        }
        assert!(Flag.canonical("disabled").is_err() && Number.canonical("1.5").is_err());
        assert!(
            Text.is_secret("https://token@push.example/") && !Text.is_secret("https://a.example/")
        );
        assert!(!List.same("a b", "b a") && !Text.same("a", "A"));
    }

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        #[test]
        fn what_was_sent_means_what_was_configured(
            kind in prop::sample::select(vec![Flag, Number, Text, List, Url]),
            text in "[01aA:./, ]{0,12}",
        ) {
            if let Ok(sent) = kind.canonical(&text) {
                prop_assert!(kind.same(&sent, &text));
            }
        }
    }
}
