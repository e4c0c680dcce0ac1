//! A MAAS API simulator.

fn main() {}
