//! Request parameters, read the way Django's form fields read them.

use std::fmt::Display;
use std::net::IpAddr;
use std::ops::RangeInclusive;

use super::error::{Error, FieldErrors, Result};

pub const REQUIRED: &str = "This field is required.";
pub const BLANK: &str = "This field cannot be blank.";
pub const NO_SUCH_CHOICE: &str =
    "Select a valid choice. That choice is not one of the available choices.";
/// The largest value of a database integer.
pub const INT_MAX: u32 = i32::MAX as u32;

/// The pairs of a query string or a form body, in order.
#[derive(Default)]
pub struct Params(pub Vec<(String, String)>);

impl Params {
    pub fn parse(encoded: &[u8]) -> Self {
        Self(form_urlencoded::parse(encoded).into_owned().collect())
    }

    /// The last value, exactly as sent.
    pub fn raw(&self, key: &str) -> Option<&str> {
        self.0.iter().rev().find(|(name, _)| name == key).map(|(_, value)| value.as_str())
    }

    /// The last value. Django's text fields drop the whitespace around it.
    pub fn text(&self, key: &str) -> Option<&str> {
        self.raw(key).map(str::trim)
    }

    pub fn filled(&self, key: &str) -> Option<&str> {
        self.text(key).filter(|value| !value.is_empty())
    }

    pub fn has(&self, key: &str) -> bool {
        self.raw(key).is_some()
    }

    /// Every value that is not empty.
    pub fn all(&self, key: &str) -> Vec<&str> {
        let pairs = self.0.iter().filter(|(name, value)| name == key && !value.is_empty());
        pairs.map(|(_, value)| value.as_str()).collect()
    }

    /// Every value, split at commas and spaces.
    pub fn words(&self, key: &str) -> Vec<&str> {
        let words = self.all(key).into_iter().flat_map(|value| value.split([',', ' ']));
        words.filter(|word| !word.is_empty()).collect()
    }

    /// Each key once, in order of first appearance.
    pub fn keys(&self) -> Vec<&str> {
        let mut seen = std::collections::BTreeSet::new();
        self.0.iter().map(|(key, _)| key.as_str()).filter(|key| seen.insert(*key)).collect()
    }

    /// A form's boolean: anything but `false` and the empty text is true, `0` included.
    pub fn checkbox(&self, key: &str) -> Option<bool> {
        self.raw(key).map(|value| !value.is_empty() && !value.eq_ignore_ascii_case("false"))
    }

    pub fn is_checked(&self, key: &str) -> bool {
        self.checkbox(key) == Some(true)
    }

    /// A form's three-state boolean: what it does not know is no answer.
    pub fn tristate(&self, key: &str) -> Option<bool> {
        match self.raw(key)? {
            "true" | "True" | "2" => Some(true),
            "false" | "False" | "3" => Some(false),
            _ => None,
        }
    }

    /// A boolean that a handler reads itself, refusing what it does not know.
    pub fn flag(&self, key: &str, default: bool) -> Result<bool> {
        match self.filled(key).map(str::to_lowercase).as_deref() {
            None => Ok(default),
            Some("true" | "t" | "yes" | "y" | "on" | "1") => Ok(true),
            Some("false" | "f" | "no" | "n" | "off" | "0") => Ok(false),
            Some(_) => {
                Err(Error::bad_request(format!("Invalid {key}: Value should be 'true' or 'false'")))
            }
        }
    }

    pub fn mandatory(&self, key: &str) -> Result<&str> {
        self.raw(key).ok_or_else(|| Error::bad_request(format!("No provided {key}!")))
    }

    /// Overwrites `target` if the key was sent, even with nothing.
    pub fn assign(&self, key: &str, target: &mut String) {
        if let Some(value) = self.text(key) {
            *target = value.into();
        }
    }
}

/// Validates parameters, collecting every complaint as MAAS does. A getter gives `None` for a
/// value that is absent, empty or invalid.
pub struct Form<'a> {
    pub params: &'a Params,
    errors: FieldErrors,
}

impl<'a> Form<'a> {
    pub fn new(params: &'a Params) -> Self {
        Self { params, errors: FieldErrors::new() }
    }

    pub fn reject(&mut self, key: &str, message: impl Into<String>) {
        self.errors.entry(key.into()).or_default().push(message.into());
    }

    pub fn is_valid(&self, key: &str) -> bool {
        !self.errors.contains_key(key)
    }

    /// Fails with the complaints so far, if there are any.
    pub fn check(&mut self) -> Result<()> {
        if self.errors.is_empty() { Ok(()) } else { Err(self.failure()) }
    }

    /// Gives a required value, or fails with the complaints so far.
    pub fn check_with<T>(&mut self, value: Option<T>) -> Result<T> {
        self.check()?;
        value.ok_or_else(|| self.failure())
    }

    fn failure(&mut self) -> Error {
        Error::Fields(std::mem::take(&mut self.errors))
    }

    pub fn require(&mut self, keys: &[&str]) {
        for key in keys.iter().filter(|key| self.params.filled(key).is_none()) {
            self.errors.entry((*key).into()).or_default().push(REQUIRED.into());
        }
    }

    /// Requires keys of a new object, and forbids emptying them on an existing one.
    pub fn require_or_keep(&mut self, keys: &[&str], is_new: bool) {
        let checked: Vec<_> =
            keys.iter().copied().filter(|k| is_new || self.params.has(k)).collect();
        self.require(&checked);
    }

    /// Reads a field that must match a pattern of Django's, which gives no reason.
    pub fn matching(&mut self, key: &str, is_valid: impl Fn(&str) -> bool) -> Option<&'a str> {
        self.parse(key, |text| is_valid(text).then_some(text).ok_or_else(|| INVALID.into()))
    }

    pub fn parse<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&'a str) -> Result<T, String>,
    ) -> Option<T> {
        read(self.params.filled(key)?).map_err(|message| self.reject(key, message)).ok()
    }

    pub fn number<T>(&mut self, key: &str, range: RangeInclusive<T>) -> Option<T>
    where
        T: Copy + Display + Into<i128> + TryFrom<i128>,
    {
        self.parse(key, |text| within(text.parse().map_err(|_| "Enter a whole number.")?, range))
    }

    /// A number that an empty value removes.
    pub fn assign_number(
        &mut self,
        key: &str,
        range: RangeInclusive<u32>,
        target: &mut Option<u32>,
    ) {
        if self.params.has(key) {
            *target = self.number(key, range);
        }
    }

    /// A size in bytes, with an optional decimal suffix such as `G`.
    pub fn bytes(&mut self, key: &str, range: RangeInclusive<u64>) -> Option<u64> {
        self.parse(key, |text| {
            let digits = text.trim_end_matches(char::is_alphabetic);
            let suffix = text.strip_prefix(digits).unwrap_or_default().to_uppercase();
            let power = (0..).zip(["", "K", "M", "G", "T", "P"]).find(|(_, unit)| *unit == suffix);
            match (digits.trim().parse::<f64>(), power) {
                (Ok(size), Some((power, _))) => within((size * 1000f64.powi(power)) as i128, range),
                _ => Err(INVALID.into()),
            }
        })
    }

    pub fn ip(&mut self, key: &str) -> Option<IpAddr> {
        self.parse(key, |text| {
            text.parse().map_err(|_| "Enter a valid IPv4 or IPv6 address.".into())
        })
    }

    pub fn mac(&mut self, key: &str) -> Option<String> {
        self.parse(key, parse_mac)
    }

    /// A reference to another object.
    pub fn reference<T>(
        &mut self,
        key: &str,
        find: impl FnOnce(&'a str) -> Option<T>,
    ) -> Option<T> {
        self.parse(key, |text| find(text).ok_or_else(|| NO_SUCH_CHOICE.into()))
    }

    /// One of `choices`, refused in Django's words.
    pub fn choice(&mut self, key: &str, choices: &[&str]) -> Option<&'a str> {
        self.parse(key, |text| {
            choices.contains(&text).then_some(text).ok_or_else(|| not_a_choice(text))
        })
    }

    /// One of `choices`, refused in MAAS's words, which list them.
    pub fn listed_choice(&mut self, key: &str, choices: &[&str]) -> Option<&'a str> {
        self.parse(key, |text| {
            choices.contains(&text).then_some(text).ok_or_else(|| not_listed(key, text, choices))
        })
    }
}

fn within<T>(number: i128, range: RangeInclusive<T>) -> Result<T, String>
where
    T: Copy + Display + Into<i128> + TryFrom<i128>,
{
    let (min, max) = range.into_inner();
    if number < min.into() {
        return Err(format!("Ensure this value is greater than or equal to {min}."));
    }
    let fitting = T::try_from(number).ok().filter(|_| number <= max.into());
    fitting.ok_or_else(|| format!("Ensure this value is less than or equal to {max}."))
}

pub const INVALID: &str = "Enter a valid value.";

pub fn not_a_choice(value: &str) -> String {
    format!("Select a valid choice. {value} is not one of the available choices.")
}

pub fn not_listed(key: &str, value: &str, choices: &[impl Display]) -> String {
    format!("'{value}' is not a valid {key}.  It should be one of: {}.", quoted(choices))
}

/// `'a', 'b'`
pub fn quoted(items: &[impl Display]) -> String {
    items.iter().map(|item| format!("'{item}'")).collect::<Vec<_>>().join(", ")
}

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
