//! What MAAS does with each request, its surprises and bugs included. A rule that fails may leave
//! the world half changed: the caller rolls it back to the last commit.
//!
//! Imports point one way: `inventory` -> `node` -> `site`, `images`, `account` -> `network`,
//! `storage`, `dns` -> `store`, `access`. Any of them may read `settings`.
//! A change that the endpoints of several subjects make belongs in `store`.

mod access;
pub mod account;
mod answers;
mod call;
pub mod dns;
mod error;
pub mod files;
mod form;
pub mod images;
pub mod inventory;
mod lists;
pub mod network;
pub mod node;
mod params;
mod prelude;
pub mod seed;
pub mod settings;
pub mod site;
pub mod storage;
mod store;
mod syntax;

pub use answers::{Accepted, Created, Download};
pub use call::Call;
pub use error::{Error, Result};
pub use params::{Params, Upload};
