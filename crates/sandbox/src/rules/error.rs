//! The ways in which MAAS refuses a request.

use std::collections::BTreeMap;

use crate::model::Row;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Messages by field name. `__all__` holds those about the form as a whole.
pub type FieldErrors = BTreeMap<String, Vec<String>>;

pub const WHOLE_FORM: &str = "__all__";

#[derive(Debug)]
pub enum Error {
    Fields(FieldErrors),
    Text(u16, String),
    /// Text that MAAS labels as HTML.
    Page(u16, String),
    /// A failed OAuth check, which MAAS sends as HTML.
    Authorization(String),
    /// A database conflict: 409 with `Retry-After`.
    Conflict,
    /// A rack controller cannot take the request now: 503 with `Retry-After`.
    RackBusy(String),
}

impl Error {
    pub fn field(name: &str, message: impl Into<String>) -> Self {
        Self::Fields([(name.into(), vec![message.into()])].into())
    }

    pub fn form(message: impl Into<String>) -> Self {
        Self::field(WHOLE_FORM, message)
    }

    pub fn bad_request(message: impl Into<String>) -> Self {
        Self::Text(400, message.into())
    }

    pub fn forbidden(message: impl Into<String>) -> Self {
        Self::Text(403, message.into())
    }

    pub fn not_found(model: &str) -> Self {
        Self::Text(404, format!("No {model} matches the given query."))
    }

    pub fn address_unavailable(message: impl Into<String>) -> Self {
        Self::Text(404, message.into())
    }

    pub fn wrong_state(message: impl Into<String>) -> Self {
        Self::Text(409, message.into())
    }

    /// An exception that MAAS does not catch.
    pub fn crash(message: impl Into<String>) -> Self {
        Self::Text(500, message.into())
    }

    /// Something that MAAS does and the sandbox does not.
    pub fn not_simulated(what: &str) -> Self {
        Self::Text(501, format!("maas-sandbox does not simulate {what}."))
    }

    pub fn unavailable(message: impl Into<String>) -> Self {
        Self::Text(503, message.into())
    }
}

/// A copy of the row to work on, or MAAS's 404 for its kind.
pub fn found<T: Row>(row: Option<&T>) -> Result<T> {
    row.cloned().ok_or_else(|| Error::not_found(T::MODEL))
}
