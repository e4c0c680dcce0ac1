#![allow(warnings)]
include!("../plugin_model.in");

struct Reply {}

#[derive(Default)]
struct Request {}

#[derive(Model)]
#[tf(reads = Reply)]
struct ReadsAMissingField {
    /// Its MTU.
    mtu: i64,
}

#[derive(Model)]
#[tf(writes = Request)]
struct WritesAMissingField {
    /// Its MTU.
    mtu: i64,
}

fn main() {
    let _: model::Key<ReadsAMissingField, bool> = ReadsAMissingField::MTU;
}
