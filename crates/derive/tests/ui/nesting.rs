#![allow(warnings)]
include!("../plugin_model.in");

#[derive(Model)]
struct Bond {
    /// Its addresses.
    #[tf(unset_is_empty)]
    addresses: Vec<String>,
}

#[derive(Model)]
struct Login {
    /// Its password.
    #[tf(write_only)]
    password: Option<String>,
}

#[derive(Model)]
struct Host {
    /// Its bonds.
    #[tf(block)]
    bonds: Vec<Bond>,
    /// Its logins.
    #[tf(dynamic)]
    logins: Vec<Login>,
}

fn main() {}
