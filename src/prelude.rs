//! What the file of a resource, data source, action or function usually needs.

pub use crate::backend::Maas;
pub use crate::shared::errors::{
    bad_import_id, missing, refuse_clearing, still_there, warn_always_if_refused, warn_if_refused,
};
pub use crate::shared::listing::Everything;
pub use crate::shared::names::{
    DeviceName, DomainName, InterfaceName, Label, SubnetName, Title, Word,
};
pub use crate::shared::plain::Plain;
pub(crate) use crate::shared::plain::default_lifecycle;
pub use crate::shared::spellings::{AsAddress as _, AsNetwork as _, Cidr, Ip, Mac, Text};
pub use crate::shared::vlan_or_none::VlanOrNone;
pub use crate::shared::{references as to, things};
pub use fleet::{Fleet, STILL_IN_USE};
pub(crate) use maas as api;
pub use maas::{
    BlockDeviceId, DomainId, FabricId, Feature, InterfaceId, InterfaceKind, IpRangeId, IpRangeKind,
    LinkId, LinkMode, PartitionId, PowerState, RaidId, SubnetId, SystemId, VlanId, VolumeGroupId,
};
pub use plugin::model::{Choice, Computed, Draft, Id, NumericId, Ref, Secret, Set, Writes as _};
pub use plugin::ownership::Relation;
pub use plugin::{
    At as _, Change, Diagnostic, Existing, Generated, Lifecycle, Listed, Model, Plan, Resource,
    Result,
};

pub type Context = plugin::Context<Maas>;
pub type Registry = plugin::Registry<Maas>;
