//! Stores what the last plan showed in `removes`, for the apply in the same working directory.
//!
//! Terraform plans again during the apply, and tells that plan nothing of the first.

use std::collections::BTreeSet;
use std::net::IpAddr;

use plugin::{Backend as _, Memo};
use serde::{Deserialize, Serialize};

use crate::prelude::*;

#[derive(Deserialize, Serialize)]
pub enum Shown {
    Removes(BTreeSet<IpAddr>),
    /// The plan replaced the machine's resource, and did not know the machine of the new one.
    OnlyTheDestroy,
}

pub fn memo(cx: &Context, system_id: &SystemId) -> Memo {
    Memo::about::<Maas>(&format!("addresses that {system_id} loses on {}", cx.origin()))
}
