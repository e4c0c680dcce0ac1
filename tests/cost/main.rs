//! How much MAAS is asked. These count requests and modelled cost, never time.

mod hosts;
mod types;
mod waits;
mod windows;
