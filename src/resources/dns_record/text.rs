//! The strings of a TXT record, as people write them and as a zone file holds them.

/// The most bytes in one string. Readers of SPF and DKIM join the strings of a longer text.
const LONGEST_STRING: usize = 255;
/// A record must fit into one DNS message of 65,535 bytes, with the strings' lengths and the name.
const LONGEST_RECORD: usize = 64_000;

pub struct Strings(Vec<Vec<u8>>);

/// What a zone file's reader makes of some text.
#[derive(Default)]
struct Lexed {
    strings: Vec<Vec<u8>>,
    has_bare_word: bool,
    /// Outside parentheses, that ends the record.
    has_line_break: bool,
}

/// The byte after a backslash, or the one whose number follows in three digits.
fn unescape(bytes: &mut impl Iterator<Item = u8>) -> Option<u8> {
    let first = bytes.next()?;
    if !first.is_ascii_digit() {
        return Some(first);
    }
    str::from_utf8(&[first, bytes.next()?, bytes.next()?]).ok()?.parse().ok()
}

fn lex(text: &str) -> Option<Lexed> {
    let (mut bytes, mut lexed, mut depth) = (text.bytes().peekable(), Lexed::default(), 0_usize);
    while let Some(first) = bytes.next() {
        let mut string = Vec::new();
        match first {
            b' ' | b'\t' => {}
            b'\r' | b'\n' => lexed.has_line_break |= depth == 0,
            b'(' => depth += 1,
            b')' => depth = depth.checked_sub(1)?,
            b';' => while bytes.next_if(|byte| *byte != b'\n').is_some() {},
            b'"' => {
                loop {
                    match bytes.next()? {
                        b'"' => break,
                        b'\n' => return None,
                        b'\\' => string.push(unescape(&mut bytes)?),
                        byte => string.push(byte),
                    }
                }
                lexed.strings.push(string);
            }
            _ => {
                let mut next = Some(first);
                while let Some(byte) = next {
                    string.push(if byte == b'\\' { unescape(&mut bytes)? } else { byte });
                    next = bytes.next_if(|byte| !b" \t\r\n();\"".contains(byte));
                }
                lexed.strings.push(string);
                lexed.has_bare_word = true;
            }
        }
    }
    (depth == 0 && !lexed.strings.is_empty()).then_some(lexed)
}

/// Whether this is one word that was escaped for a zone file, such as `v=DMARC1\;p=none`.
fn is_escaped_word(text: &str) -> bool {
    let escapes = ["\\ ", "\\;", "\\\"", "\\(", "\\)"];
    let rest = escapes.iter().fold(text.to_owned(), |rest, escape| rest.replace(escape, "-"));
    !rest.contains([' ', '\t', '\r', '\n', ';', '"', '(', ')', '\\'])
}

impl Strings {
    /// What `data` asks for: the text as it stands, unless it is quoted as in a zone file.
    pub fn meant(data: &str) -> Result<Self, String> {
        let is_quoted = |lexed: &Lexed| data.starts_with(['"', '(']) && !lexed.has_bare_word;
        let lexed = lex(data).filter(|lexed| is_quoted(lexed) || is_escaped_word(data));
        let strings = Self(lexed.map_or_else(|| vec![data.into()], |lexed| lexed.strings));
        let size: usize = strings.split().map(|string| string.len() + 1).sum();
        if size > LONGEST_RECORD {
            return Err(format!("A TXT record holds up to {LONGEST_RECORD} bytes, not {size}."));
        }
        Ok(strings)
    }

    /// What BIND serves for `rrdata`, or `None` if it cannot load that.
    pub fn served(rrdata: &str) -> Option<Self> {
        let strings = lex(rrdata).filter(|lexed| !lexed.has_line_break)?.strings;
        strings.iter().all(|string| string.len() <= LONGEST_STRING).then_some(Self(strings))
    }

    fn split(&self) -> impl Iterator<Item = &[u8]> {
        self.0.iter().flat_map(|string| {
            string.chunks(LONGEST_STRING).chain(string.is_empty().then_some(&string[..]))
        })
    }

    /// A text too long for one string may be split anywhere.
    pub fn is_met_by(&self, served: &Self) -> bool {
        match &self.0[..] {
            [text] if text.len() > LONGEST_STRING => *text == served.0.concat(),
            _ => self.split().eq(served.split()),
        }
    }

    /// For a zone file. It is all ASCII, since MAAS's dynamic updates can encode nothing else.
    pub fn write(&self) -> String {
        let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"-_=+/.".contains(byte);
        if let [word] = &self.0[..]
            && (1..=LONGEST_STRING).contains(&word.len())
            && word.iter().all(is_plain)
        {
            return String::from_utf8_lossy(word).into_owned();
        }
        let escape = |byte: &u8| match byte {
            b'"' | b'\\' => format!("\\{}", char::from(*byte)),
            b' '..=b'~' => char::from(*byte).to_string(),
            _ => format!("\\{byte:03}"),
        };
        let quote = |string: &[u8]| format!("\"{}\"", String::from_iter(string.iter().map(escape)));
        Vec::from_iter(self.split().map(quote)).join(" ")
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(maas_harness::seeded())]

        #[test]
        fn plain_text_is_served_byte_for_byte(text in "a [a1é \";()\\\\\n]{0,600}") {
            let served = Strings::served(&Strings::meant(&text).unwrap().write()).unwrap();
            prop_assert_eq!(served.0.concat(), text.as_bytes());
        }

        #[test]
        fn what_is_written_means_the_same_again(text in "[a1é \";()\\\\\n]{1,12}") {
            let meant = Strings::meant(&text).unwrap();
            prop_assert!(meant.is_met_by(&Strings::served(&meant.write()).unwrap()));
            prop_assert_eq!(Strings::meant(&meant.write()).unwrap().0, meant.0);
        }
    }

    #[test]
    fn text_that_is_ready_for_a_zone_file_keeps_its_meaning() {
        for (data, written) in [
            (r#""a b" "c""#, r#""a b" "c""#),
            ("( \"a;\"\n\t\"b\" ) ; key for lab.example", r#""a;" "b""#),
            (r"v=DMARC1\;\ p=none", r#""v=DMARC1; p=none""#),
            (r#""""#, r#""""#),
            (r"C:\new", r#""C:\\new""#),
            (r#""a" said b"#, r#""\"a\" said b""#),
        ] {
            assert_eq!(Strings::meant(data).unwrap().write(), written);
        }
    }
}
