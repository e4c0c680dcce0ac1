//! Strings that can be spelled in several ways.

use std::marker::PhantomData;
use std::time::Duration;

use super::Attr;
use crate::{ToValue, Type, Value};

/// The rules of one kind of text, such as a MAC address.
pub trait Spelling: Send + Sync + 'static {
    /// The one spelling that is compared and sent, or why the text is not valid.
    fn canonical(text: &str) -> Result<String, String>;
}

/// Text that is validated by `S`, and for which another spelling is not a change.
pub struct Spelled<S>(String, PhantomData<S>);

impl<S: Spelling> Spelled<S> {
    /// Invalid text can only have come from the remote system, and is kept as it is.
    pub fn new(text: String) -> Self {
        Self(S::canonical(&text).unwrap_or(text), PhantomData)
    }
}

/// Gives the canonical spelling.
impl<S> std::ops::Deref for Spelled<S> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.0
    }
}

impl<S> std::fmt::Display for Spelled<S> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(out)
    }
}

impl<S> Clone for Spelled<S> {
    fn clone(&self) -> Self {
        Self(self.0.clone(), PhantomData)
    }
}

impl<S> ToValue for Spelled<S> {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

impl<S: Spelling> Attr for Spelled<S> {
    type Plain = String;

    fn ty() -> Type {
        Type::String
    }

    fn decode(value: &Value) -> Result<Self, String> {
        String::decode(value).map(Self::new)
    }

    fn plain(&self) -> String {
        self.0.clone()
    }

    fn check(value: &Value) -> Result<(), String> {
        if value.is_known() { S::canonical(&String::decode(value)?).map(drop) } else { Ok(()) }
    }

    fn same(left: &Value, right: &Value) -> bool {
        let canonical = |value: &Value| value.text().map(|text| Self::new(text).0);
        canonical(left) == canonical(right)
    }
}

/// A length of time, such as `1h30m`.
pub struct Span;

impl Span {
    const LONGEST: Duration = Duration::from_secs(365 * 24 * 60 * 60);

    pub fn parse(text: &str) -> Result<Duration, String> {
        let span = humantime::parse_duration(text).ok();
        span.filter(|span| !span.is_zero() && *span <= Self::LONGEST).ok_or_else(|| {
            format!("{text:?} is not a duration of up to a year, such as \"90s\" or \"1h30m\".")
        })
    }
}

impl Spelling for Span {
    fn canonical(text: &str) -> Result<String, String> {
        Self::parse(text).map(|span| humantime::format_duration(span).to_string())
    }
}
