//! The server time that real MAAS spends on a request, in milliseconds. The figures were measured
//! on MAAS 3.7.3 with one worker; docs/guides/sandbox.md says which are estimates.

use super::router::Route;

/// For any small read, and for a request refused before it reaches a handler.
pub const SMALL_READ: f64 = 25.0;

/// `items` is the number of nodes, or of entries by node, in the reply.
pub fn milliseconds(route: &Route, items: usize) -> f64 {
    let items = items as f64;
    match (route.method, route.path, route.op) {
        ("GET", _, Some("power_parameters")) if route.path == "machines/" => 14.0 + 2.2 * items,
        ("GET", _, Some("power_parameters")) => 16.2,
        ("GET", "machines/", _) if items == 0.0 => 260.0,
        ("GET", "machines/", _) | ("GET", "tags/*/", Some("machines")) => 350.0 + 32.0 * items,
        ("GET", "nodes/", _) => 2700.0 + 32.0 * items,
        ("GET", "machines/*/" | "nodes/*/", None) => 240.0,
        ("GET", "nodes/*/interfaces/*/", _) => 35.0,
        ("GET", "nodes/*/interfaces/", _) => 50.0,
        ("GET", ..) => SMALL_READ,
        ("POST", "files/", _) => 40.0,
        ("DELETE", "files/" | "files/*/", _) => SMALL_READ,
        ("POST", "machines/", None) | ("PUT", "machines/*/", _) => 1200.0,
        ("DELETE", "machines/*/", _) => 200.0,
        (_, "machines/*/", Some("test" | "commission" | "deploy" | "release")) => 380.0,
        (_, "machines/" | "machines/*/", _) => 270.0,
        (.., Some("create_bond" | "create_bridge")) => 120.0,
        (.., Some("create_vlan" | "create_physical")) => 85.0,
        (.., Some("link_subnet" | "unlink_subnet")) => 70.0,
        _ => 60.0,
    }
}
