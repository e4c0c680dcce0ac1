//! A machine's whole network as it is configured: the four maps, their checks, their comparison with
//! MAAS, and the request that builds them. `layout::network::declared` has the rules.

mod address;

mod declare;

mod model;
mod observe;
mod parts;
mod places;
mod prepare;

pub use model::{Bond, Bridge, Ethernet, Network, VlanInterface};
pub use observe::{Built, Detail, Seen};
pub use parts::need_parts;
pub use places::Places;
pub use prepare::{Prepared, put_back, refuse_clash};
