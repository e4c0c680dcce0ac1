//! How the cost of each type grows with the number of its objects.

use maas_harness::cost::Many;

use crate::meter::{Figures, Meter};
use crate::{APPLY, PLAN};

const SMALL: usize = 50;
const LARGE: usize = 500;
const DESTROY: &[&str] = &["destroy", "-json", "-auto-approve"];

/// Prints a table. Linear growth is a factor of ten.
pub fn measure() {
    println!(
        "\n| {LARGE} objects, and the factor over {SMALL} | Apply, requests | MB | Provider CPU, s \
         | Plan, requests | MB | Destroy, requests | MB |\n|---|{}",
        "--:|".repeat(7)
    );
    for many in Many::all() {
        let [small, large] = [SMALL, LARGE].map(|count| {
            let maas = many.maas(count);
            let workspace = many.workspace(&maas, count);
            [APPLY, PLAN, DESTROY].map(|arguments| Meter::run(&workspace, arguments).1)
        });
        let cell = |run: usize, digits: usize, figure: fn(&Figures) -> f64| {
            let value = figure(&large[run]);
            format!("{value:.digits$} (×{:.0})", value / figure(&small[run]))
        };
        let traffic = |run| {
            let requests = cell(run, 0, |it| it.requests as f64);
            format!("{requests} | {}", cell(run, 1, |it| it.bytes as f64 / 1e6))
        };
        let cpu = cell(0, 1, |it| it.usage.provider_cpu.as_secs_f64());
        println!("| {} | {} | {cpu} | {} | {} |", many.name, traffic(0), traffic(1), traffic(2));
    }
}
