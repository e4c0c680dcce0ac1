//! The provider block and the plugin process.

mod connection;
mod process;
