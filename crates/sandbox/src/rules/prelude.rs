//! What most rules use.

pub use std::net::IpAddr;

pub use super::answers::*;
pub use super::call::Call;
pub use super::error::*;
pub use super::form::*;
pub use super::lists::*;
pub use super::params::Params;
pub use super::syntax::*;
pub use crate::model::*;
