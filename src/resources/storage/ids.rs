//! Keeps the id of one sort of storage object from picking an object of another sort.
//!
//! MAAS numbers block devices, partitions and groups apart, so one machine can have three objects
//! with the id 2. The id of a RAID or a volume group therefore says what it is, as in `raid/2`.
//! The others must be bare numbers, as must those that a state already holds. For these, the run
//! notes which numbers its resources give out, and refuses one that may have come from the wrong sort.

use std::collections::BTreeSet;

use tokio::sync::Mutex;

use super::layout::{Holder, Layout};
use crate::prelude::*;
use plugin::model::Referent;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Sort {
    Device,
    Partition,
    Raid,
    Group,
}

/// An id that a resource shows as a bare number.
pub type Number = (Sort, u64);

impl Sort {
    const ALL: [Self; 4] = [Self::Device, Self::Partition, Self::Raid, Self::Group];

    fn noun(self) -> &'static str {
        match self {
            Self::Device => "block device",
            Self::Partition => "partition",
            Self::Raid => "RAID",
            Self::Group => "volume group",
        }
    }

    /// As in MAAS's URL for the object.
    fn prefix(self) -> &'static str {
        match self {
            Self::Device | Self::Partition => "",
            Self::Raid => "raid/",
            Self::Group => "volume-group/",
        }
    }

    /// The `id` attribute of a RAID or a volume group. A state that has the bare number keeps it.
    pub fn id<K: Referent>(self, id: u64) -> Ref<K> {
        Ref::named(&format!("{}{id}", self.prefix()), id, [])
    }

    /// `text` without the prefix of this sort's ids.
    pub fn bare(self, text: &str) -> &str {
        text.strip_prefix(self.prefix()).unwrap_or(text)
    }

    /// MAAS's number for the object with this `id` attribute.
    pub fn parse<K: Referent>(self, id: &Computed<Ref<K>>) -> Result<u64> {
        let text = id.get()?;
        self.bare(&text).parse().map_err(|_| {
            let detail = format!("{text:?} is not the id of a {}. Import it again.", self.noun());
            Diagnostic::error("Unreadable state", detail)
        })
    }

    /// The `id` attribute, if it is a bare number.
    pub fn number<K: Referent>(self, id: &Computed<Ref<K>>) -> Option<Number> {
        Some((self, id.known()?.spelling().parse().ok()?))
    }

    fn name(self, layout: &Layout, id: u64) -> Option<&str> {
        match self {
            Self::Device | Self::Partition => Some(self.holder(layout, id)?.name),
            Self::Raid => Some(&layout.raid(id.into())?.name),
            Self::Group => Some(&layout.group(id.into())?.name),
        }
    }

    /// What stands for the object as a member. For a RAID, that is its block device.
    fn holder(self, layout: &Layout, id: u64) -> Option<Holder<'_>> {
        match self {
            Self::Device => layout.device(id.into()).map(Holder::device),
            Self::Partition => layout.holders().find(|it| it.is_partition() && it.id() == id),
            Self::Raid => layout.raid(id.into())?.virtual_device.as_ref().map(Holder::device),
            Self::Group => None,
        }
    }
}

/// What an argument does with the object that it names.
#[derive(Clone, Copy)]
pub enum Role {
    /// Makes a block device or a partition a member of a RAID or a volume group.
    Member(Sort),
    Tagged,
    /// Puts a logical volume in a volume group.
    Group,
}

impl Role {
    fn sort(self) -> Sort {
        match self {
            Self::Member(sort) => sort,
            Self::Tagged => Sort::Device,
            Self::Group => Sort::Group,
        }
    }

    /// Whether somebody could well want this object of another sort in this role.
    fn suits(self, layout: &Layout, (sort, id): Number) -> bool {
        let Some(holder) = sort.holder(layout, id) else { return false };
        match self {
            Self::Member(_) => layout.is_free(holder),
            // Whoever means a partition of this very disk is not given an unrelated object.
            Self::Tagged => {
                holder.volume != api::Volume::Partition { device_id: id.into(), id: id.into() }
            }
            Self::Group => false,
        }
    }

    fn advice(self, other: Sort) -> &'static str {
        match (self, other) {
            (Self::Group, _) => "Give the volume group's name.",
            (Self::Member(_), Sort::Raid) => {
                "For the RAID, list its `block_device_id` in `block_devices`. For anything else, \
                 give its name or `path`."
            }
            (Self::Member(_), _) => {
                "Give the member's name or `path`: a block device's in `block_devices` or \
                 `spare_devices`, and a partition's in `partitions` or `spare_partitions`."
            }
            (Self::Tagged, Sort::Raid) => {
                "For the RAID, use its `block_device_id`. For a disk, set `tags` on its \
                 `maas_block_device` instead."
            }
            (Self::Tagged, _) => {
                "Set `tags` on a `maas_block_device`, or in one of its `partitions`, instead."
            }
        }
    }
}

/// The bare numbers that the resources of this run have given out. Terraform plans or applies a
/// resource before those that refer to it.
#[derive(Default)]
struct Given(Mutex<BTreeSet<Number>>);

pub async fn note(cx: &Context, numbers: &[Number]) {
    cx.shared::<Given>().0.lock().await.extend(numbers);
}

/// Refuses `text` if it is, or may well be, the id of another sort of object than `role` takes.
pub async fn check(cx: &Context, layout: &Layout, role: Role, text: &str) -> Result<()> {
    let given = cx.shared::<Given>();
    let given = given.0.lock().await;
    let (wanted, host) = (role.sort(), &layout.machine.hostname);
    for other in Sort::ALL.into_iter().filter(|other| *other != wanted) {
        let Ok(id) = other.bare(text).parse() else { continue };
        let Some(name) = other.name(layout, id) else { continue };
        let is_bare = other.bare(text) == text;
        let is_explained = given.contains(&(wanted, id)) && !role.suits(layout, (other, id));
        if is_bare && (is_explained || !given.contains(&(other, id))) {
            continue;
        }
        let (noun, wanted_noun) = (other.noun(), wanted.noun());
        let (summary, rest) = match wanted.name(layout, id).filter(|_| is_bare) {
            Some(own) => ("Ambiguous id", format!("and also of {wanted_noun} {own}")),
            None => ("Wrong sort of id", format!("not of a {wanted_noun}")),
        };
        let detail = format!("On {host}, {text} is the id of {noun} {name}, {rest}.");
        return Err(Diagnostic::error(summary, detail).note(role.advice(other)));
    }
    Ok(())
}
