//! The parameters that pools, spaces and zones share.

use super::prelude::*;

/// The parameters of an object that has only a name and a description.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct NameParams {
    pub name: Option<String>,
    pub description: Option<String>,
}

impl NameParams {
    pub(super) fn form(&self) -> Form {
        Form::new().set("name", &self.name).set("description", &self.description)
    }
}
