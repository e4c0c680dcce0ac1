//! Validation of a request's parameters, with the complaints of Django's form fields.

use std::fmt::Display;
use std::net::IpAddr;
use std::ops::RangeInclusive;

use super::Params;
use super::error::{Error, FieldErrors, Result};
use super::syntax::parse_mac;
use crate::model::{Id, Row, Table};

pub const REQUIRED: &str = "This field is required.";
pub const INVALID: &str = "Enter a valid value.";
pub const BLANK: &str = "This field cannot be blank.";
pub const EMPTY_FILE: &str = "The submitted file is empty.";
pub const NO_SUCH_CHOICE: &str =
    "Select a valid choice. That choice is not one of the available choices.";
/// The largest value of a database integer.
pub const INT_MAX: u32 = i32::MAX as u32;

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
        self.parse(key, |text| whole_number(text, range))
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

/// Refuses a name that another row of the table has.
pub fn require_unique<T: Row>(form: &mut Form, table: &Table<T>, id: Id, name: &str, what: &str) {
    if table.named(name).is_some_and(|other| other.id() != id) {
        form.reject("name", format!("{what} with this Name already exists."));
    }
}

pub fn at_most(limit: usize, text: &str) -> Result<&str, String> {
    match text.chars().count() {
        length if length > limit => {
            Err(format!("Ensure this value has at most {limit} characters (it has {length})."))
        }
        _ => Ok(text),
    }
}

pub fn whole_number<T>(text: &str, range: RangeInclusive<T>) -> Result<T, String>
where
    T: Copy + Display + Into<i128> + TryFrom<i128>,
{
    within(text.parse().map_err(|_| "Enter a whole number.")?, range)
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

pub fn not_a_choice(value: &str) -> String {
    format!("Select a valid choice. {value} is not one of the available choices.")
}

pub fn not_listed(key: &str, value: &str, choices: &[impl Display]) -> String {
    format!("'{value}' is not a valid {key}.  It should be one of: {}.", quoted(choices))
}

/// Formats words as `'a', 'b'`.
pub fn quoted(items: &[impl Display]) -> String {
    items.iter().map(|item| format!("'{item}'")).collect::<Vec<_>>().join(", ")
}
