//! Keeps the id of one sort of storage object from picking an object of another sort.
//!
//! MAAS numbers block devices, partitions and groups apart, so one machine can have three objects
//! with the id 2. The id of a RAID or a volume group therefore says what it is, as in `raid/2`.
//! The others must be bare numbers, as must those that a state already holds. For these, the run
//! notes which numbers its resources give out, and refuses one that may have come from the wrong sort.

use crate::prelude::*;
use fleet::storage::Observed;
pub use fleet::storage::{Number, Sort};
use layout::storage::{Holder, Layout, Volume};
use plugin::model::Referent;

const SORTS: [Sort; 4] = [Sort::Device, Sort::Partition, Sort::Raid, Sort::Group];

fn noun(sort: Sort) -> &'static str {
    match sort {
        Sort::Device => "block device",
        Sort::Partition => "partition",
        Sort::Raid => "RAID",
        Sort::Group => "volume group",
    }
}

/// As in MAAS's URL for the object.
fn prefix(sort: Sort) -> &'static str {
    match sort {
        Sort::Device | Sort::Partition => "",
        Sort::Raid => "raid/",
        Sort::Group => to::VolumeGroup::ID_PREFIX,
    }
}

/// The `id` attribute of a RAID or a volume group. A state that has the bare number keeps it.
pub fn prefixed<K: Referent>(sort: Sort, id: u64) -> Ref<K> {
    Ref::named(&format!("{}{id}", prefix(sort)), id, [])
}

/// `text` without the prefix of this sort's ids.
pub fn bare(sort: Sort, text: &str) -> &str {
    text.strip_prefix(prefix(sort)).unwrap_or(text)
}

/// MAAS's number for the object with this `id` attribute.
pub fn parse<K: Referent, Id: From<u64>>(sort: Sort, id: &Computed<Ref<K>>) -> Result<Id> {
    let text = id.get()?;
    bare(sort, &text).parse::<u64>().map(Id::from).map_err(|_| {
        let detail = format!("{text:?} is not the id of a {}. Import it again.", noun(sort));
        Diagnostic::error("Unreadable state", detail)
    })
}

/// The `id` attribute, if it is a bare number.
pub fn number<K: Referent>(sort: Sort, id: &Computed<Ref<K>>) -> Option<Number> {
    Some((sort, id.known()?.spelling().parse().ok()?))
}

/// The id of a block device, if it is known.
pub fn of_device(id: &Computed<Id<BlockDeviceId>>) -> Option<Number> {
    Some((Sort::Device, id.known()?.0.into()))
}

fn name(layout: &Layout, (sort, id): Number) -> Option<&str> {
    match sort {
        Sort::Device | Sort::Partition => Some(holder(layout, (sort, id))?.name),
        Sort::Raid => Some(&layout.raid(id.into())?.name),
        Sort::Group => Some(&layout.group(id.into())?.name),
    }
}

/// What stands for the object as a member. For a RAID, that is its block device.
fn holder(layout: &Layout, (sort, id): Number) -> Option<Holder<'_>> {
    layout.holder(match sort {
        Sort::Device => Volume::Device(id.into()),
        Sort::Partition => Volume::Partition(id.into()),
        Sort::Raid => Volume::Device(layout.raid(id.into())?.device?),
        Sort::Group => return None,
    })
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
        let Some(holder) = holder(layout, (sort, id)) else { return false };
        match self {
            Self::Member(_) => layout.is_free(holder),
            // If the partition is on the disk with the same number, that disk is no unrelated object.
            Self::Tagged => {
                sort != Sort::Partition
                    || layout.device_with(id.into()).is_none_or(|it| it.id.0 != id)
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

/// Refuses `text` if it is, or may well be, the id of another sort of object than `role` takes.
/// Terraform plans or applies a resource before those that refer to it, so its ids are noted by then.
pub fn check(cx: &Context, observed: &Observed, role: Role, text: &str) -> Result<()> {
    let (layout, host) = (&observed.layout, &observed.machine.hostname);
    let (wanted, is_given) = (role.sort(), |number| cx.storage().has_given_out(number));
    for other in SORTS.into_iter().filter(|other| *other != wanted) {
        let Ok(id) = bare(other, text).parse() else { continue };
        let Some(other_name) = name(layout, (other, id)) else { continue };
        let is_bare = bare(other, text) == text;
        let is_explained = is_given((wanted, id)) && !role.suits(layout, (other, id));
        if is_bare && (is_explained || !is_given((other, id))) {
            continue;
        }
        let (summary, rest) = match name(layout, (wanted, id)).filter(|_| is_bare) {
            Some(own) => ("Ambiguous id", format!("and also of {} {own}", noun(wanted))),
            None => ("Wrong sort of id", format!("not of a {}", noun(wanted))),
        };
        let detail =
            format!("On {host}, {text} is the id of {} {other_name}, {rest}.", noun(other));
        return Err(Diagnostic::error(summary, detail).note(role.advice(other)));
    }
    Ok(())
}
