//! Scalar attribute types, and the wrappers that set a field's mode.

use std::fmt::Display;
use std::str::FromStr;

use secrecy::{ExposeSecret, SecretString};

use super::Target;
use crate::schema::{Attribute, Mode};
use crate::{Diagnostic, ToValue, Type, Value};

/// A type that an attribute can hold.
pub trait Attr: ToValue + Sized + Send + Sync + 'static {
    /// The form in which it goes into a request.
    type Plain;
    const SENSITIVE: bool = false;
    const TARGET: Option<Target> = None;
    /// Whether it has fields that only work inside a dynamic attribute.
    const NEEDS_DYNAMIC: bool = false;
    /// Whether it has write-only fields, which a dynamic attribute would store.
    const HAS_WRITE_ONLY: bool = false;

    fn ty() -> Type;
    fn decode(value: &Value) -> Result<Self, String>;
    fn plain(&self) -> Self::Plain;

    /// Checks a configured value. Stricter than `decode`, which must also take what is stored.
    fn check(value: &Value) -> Result<(), String> {
        if value.is_known() { Self::decode(value).map(drop) } else { Ok(()) }
    }

    /// Whether two known values mean the same.
    fn same(left: &Value, right: &Value) -> bool {
        left == right
    }

    /// The attributes inside, if this is an object or a collection of them.
    fn fields() -> Vec<Attribute> {
        Vec::new()
    }

    /// The rules of the innermost elements, if this is a collection, or else its own.
    fn leaf() -> Leaf {
        Leaf { check: Self::check, same: Self::same, target: Self::TARGET }
    }
}

/// The rules of one scalar, for going through a dynamic value element by element.
#[derive(Clone, Copy)]
pub struct Leaf {
    pub check: fn(&Value) -> Result<(), String>,
    pub same: fn(&Value, &Value) -> bool,
    pub target: Option<Target>,
}

pub(super) fn expected(what: &str, value: &Value) -> String {
    match value {
        // Text stays out of the message, as it may be a secret.
        Value::Null | Value::Int(_) | Value::Decimal(_) => format!("Expected {what}, not {value}."),
        _ => format!("Expected {what}."),
    }
}

macro_rules! scalar {
    ($rust:ty, $terraform:ident, $what:literal, |$value:ident| $decoded:expr) => {
        impl Attr for $rust {
            type Plain = Self;

            fn ty() -> Type {
                Type::$terraform
            }

            fn decode($value: &Value) -> Result<Self, String> {
                $decoded.ok_or_else(|| expected($what, $value))
            }

            fn plain(&self) -> Self {
                self.to_owned()
            }
        }
    };
}

fn parsed<T: FromStr>(value: &Value) -> Option<T> {
    value.text()?.parse().ok()
}

scalar!(String, String, "a string", |value| value.text());
scalar!(i64, Number, "a whole number", |value| parsed(value));
scalar!(u64, Number, "a whole number that is not negative", |value| parsed(value));
scalar!(f64, Number, "a number", |value| parsed::<f64>(value).filter(|number| number.is_finite()));
scalar!(bool, Bool, "true or false", |value| match value {
    Value::Bool(flag) => Some(*flag),
    _ => None,
});

/// An id of the backend's own type, which Terraform holds as a string.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Id<T>(pub T);

impl<T: Display> ToValue for Id<T> {
    fn to_value(&self) -> Value {
        Value::String(self.0.to_string())
    }
}

impl<T: Clone + Display + FromStr + Send + Sync + 'static> Attr for Id<T> {
    type Plain = T;

    fn ty() -> Type {
        Type::String
    }

    fn decode(value: &Value) -> Result<Self, String> {
        parsed(value).map(Self).ok_or_else(|| format!("Expected a numeric id, not {value}."))
    }

    fn plain(&self) -> T {
        self.0.clone()
    }
}

/// An id of the backend's own type, which Terraform holds as a number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NumericId<T>(pub T);

impl<T: Copy + Into<u64>> ToValue for NumericId<T> {
    fn to_value(&self) -> Value {
        self.0.into().to_value()
    }
}

impl<T: Copy + From<u64> + Into<u64> + Send + Sync + 'static> Attr for NumericId<T> {
    type Plain = T;

    fn ty() -> Type {
        Type::Number
    }

    fn decode(value: &Value) -> Result<Self, String> {
        u64::decode(value).map(|number| Self(number.into()))
    }

    fn plain(&self) -> T {
        self.0
    }
}

/// A variant of one of the backend's enums, which Terraform holds as a string. The attribute's
/// `one_of` says which variants can be configured.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Choice<T>(pub T);

impl<T: Display> ToValue for Choice<T> {
    fn to_value(&self) -> Value {
        Value::String(self.0.to_string())
    }
}

impl<T: Clone + Display + FromStr + Send + Sync + 'static> Attr for Choice<T> {
    type Plain = T;

    fn ty() -> Type {
        Type::String
    }

    fn decode(value: &Value) -> Result<Self, String> {
        parsed(value).map(Self).ok_or_else(|| expected("one of the documented values", value))
    }

    fn plain(&self) -> T {
        self.0.clone()
    }

    fn check(value: &Value) -> Result<(), String> {
        String::check(value)
    }
}

/// A string that plans, logs and errors do not show.
#[derive(Clone, Debug)]
pub struct Secret(SecretString);

impl Secret {
    pub fn expose(&self) -> &str {
        self.0.expose_secret()
    }
}

impl ToValue for Secret {
    fn to_value(&self) -> Value {
        self.expose().to_value()
    }
}

impl Attr for Secret {
    type Plain = SecretString;
    const SENSITIVE: bool = true;

    fn ty() -> Type {
        Type::String
    }

    fn decode(value: &Value) -> Result<Self, String> {
        String::decode(value).map(|text| Self(text.into()))
    }

    fn plain(&self) -> SecretString {
        self.0.clone()
    }
}

/// A read-only attribute. It has no value before the object exists, or while a part is unknown.
#[derive(Clone, Debug)]
pub struct Computed<T>(Option<T>);

impl<T: Attr> Computed<T> {
    pub fn known(&self) -> Option<&T> {
        self.0.as_ref()
    }

    /// The value of an attribute that the state always holds, such as the id.
    pub fn get(&self) -> Result<T::Plain, Diagnostic> {
        self.known().map(T::plain).ok_or_else(|| {
            let advice = "Remove the resource from the state and import it again.";
            Diagnostic::error("The state lacks a value that identifies this object", advice)
        })
    }
}

impl<T: ToValue> ToValue for Computed<T> {
    fn to_value(&self) -> Value {
        self.0.to_value()
    }
}

/// The type of a model's field: an [`Attr`], bare or in the wrapper that gives its mode.
pub trait Field: Sized {
    type Inner: Attr;
    const MODE: Mode;

    fn from_value(value: &Value) -> Result<Self, String>;
    fn inner(&self) -> Option<&Self::Inner>;
}

impl<T: Attr> Field for T {
    type Inner = T;
    const MODE: Mode = Mode::Required;

    fn from_value(value: &Value) -> Result<Self, String> {
        T::decode(value)
    }

    fn inner(&self) -> Option<&T> {
        Some(self)
    }
}

impl<T: Attr> Field for Option<T> {
    type Inner = T;
    const MODE: Mode = Mode::Optional;

    fn from_value(value: &Value) -> Result<Self, String> {
        match value {
            Value::Null | Value::Unknown => Ok(None),
            value => T::decode(value).map(Some),
        }
    }

    fn inner(&self) -> Option<&T> {
        self.as_ref()
    }
}

impl<T: Attr> Field for Computed<T> {
    type Inner = T;
    const MODE: Mode = Mode::Computed;

    fn from_value(value: &Value) -> Result<Self, String> {
        if value.is_known() { Option::from_value(value).map(Self) } else { Ok(Self(None)) }
    }

    fn inner(&self) -> Option<&T> {
        self.known()
    }
}
