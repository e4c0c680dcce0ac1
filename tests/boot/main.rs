//! Tests against a real MAAS with a rack controller, BIND and guests that boot. `make testboot`
//! runs them, and CONTRIBUTING.md says what the lab must offer. **They wipe the guests.**

mod checks;
mod dig;
mod host;
mod lab;
mod names;
mod power;
mod records;
mod ssh;
mod vms;
mod wait;
