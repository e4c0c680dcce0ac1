//! Where MAAS's time goes in a run, by kind of request.

use std::collections::BTreeMap;

use maas_harness::Request;

/// For each kind, the number of requests and their cost in milliseconds.
#[derive(Default)]
pub struct Profile(BTreeMap<String, (usize, f64)>);

impl Profile {
    pub fn of(requests: &[Request]) -> Profile {
        let mut profile = Profile::default();
        requests.iter().for_each(|request| profile.count(kind(request), (1, request.cost_ms)));
        profile
    }

    pub fn add(&mut self, other: Profile) {
        other.0.into_iter().for_each(|(kind, sum)| self.count(kind, sum));
    }

    fn count(&mut self, kind: String, (requests, ms): (usize, f64)) {
        let sum = self.0.entry(kind).or_default();
        *sum = (sum.0 + requests, sum.1 + ms);
    }

    /// Prints the dearest kind first.
    pub fn print(&self, title: &str, hosts: usize) {
        println!("\n| {title} | Requests | MAAS, ms a host |\n|---|--:|--:|");
        let mut kinds = Vec::from_iter(&self.0);
        kinds.sort_by(|(_, one), (_, other)| other.1.total_cmp(&one.1));
        for (kind, (requests, ms)) in kinds {
            println!("| `{kind}` | {requests} | {:.1} |", ms / hosts as f64);
        }
    }
}

/// The request without its ids and values. Every second part of MAAS's paths is an id.
fn kind(request: &Request) -> String {
    let parts = request.path.split_terminator('/').enumerate();
    let path = Vec::from_iter(parts.map(|(at, part)| if at % 2 == 0 { part } else { "ID" }));
    let last_key = request.query.rsplit('&').next().and_then(|pair| pair.split('=').next());
    let detail = request.op.as_deref().or(last_key).unwrap_or_default();
    format!("{} {} {detail}", request.method, path.join("/")).trim_end().to_owned()
}
