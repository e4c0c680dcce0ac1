//! What the file of a resource, data source, action or function usually needs.

pub use crate::fleet::Fleet;
pub(crate) use crate::maas as api;
pub use crate::plugin::model::{Computed, Draft, Id, Ref, Secret, Set, Writes as _};
pub use crate::plugin::ownership::Relation;
pub use crate::plugin::{
    At as _, Change, Diagnostic, Existing, Lifecycle, Listed, Model, Plan, Resource, Result,
};
pub use crate::resources::common::errors::{
    STILL_IN_USE, bad_import_id, foresee, forewarn, missing, refuse_clearing, still_there,
};
pub use crate::resources::common::names::{
    DeviceName, DomainName, InterfaceName, Label, SubnetName, Title, Word,
};
pub use crate::resources::common::spellings::{Cidr, Ip, Mac, Text};
pub use crate::resources::common::{Everything, listed_or, references as to, things};

pub type Context = crate::plugin::Context<Fleet>;
pub type Registry = crate::plugin::Registry<Fleet>;
