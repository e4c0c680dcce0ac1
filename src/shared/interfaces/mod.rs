//! What the types share that manage interfaces and links. `fleet::Interfaces` does the writing.

pub mod displaced;
mod edit;
mod host;
pub mod lifecycle;
pub mod link_memo;
pub mod listing;
mod messages;
pub mod name_length;
pub mod pins;
pub mod references;
pub mod swap;

pub use edit::{Edit, new_nics};
pub use host::{Host, Nic, master};
pub use messages::{blame, explain, refusal, window_warning};
