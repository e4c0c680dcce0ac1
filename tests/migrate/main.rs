//! Moving in: from canonical/maas, and from a MAAS that was built by other means.

mod canonical;
mod hand_built;
mod query;
