//! How the cost of each type grows with the number of its objects.

use maas_harness::cost::Many;
use maas_harness::setting;

use crate::meter::{Figures, Meter};
use crate::{APPLY, PLAN};

const SMALL: usize = 50;
const LARGE: usize = 500;
const VLAN_INTERFACES: usize = 100;
const DESTROY: &[&str] = &["destroy", "-json", "-auto-approve"];

/// Prints a table. Linear growth is a factor of ten.
pub fn measure() {
    println!(
        "\n| {LARGE} objects, and the factor over {SMALL} | Apply, requests | MB | Provider CPU, s \
         | Plan, requests | MB | CPU, s | Destroy, requests | MB | CPU, s |\n|---|{}",
        "--:|".repeat(9)
    );
    let chosen = setting("MAAS_BENCH_TYPES");
    let is_chosen = |many: &Many| {
        let mut starts = chosen.as_deref().unwrap_or_default().split(',');
        starts.any(|start| many.name.starts_with(start.trim()))
    };
    for many in Many::all().filter(is_chosen) {
        let [small, large] = [SMALL, LARGE].map(|count| {
            let maas = many.maas(count);
            let workspace = many.workspace(&maas, count);
            [APPLY, PLAN, DESTROY].map(|arguments| Meter::run(&workspace, arguments).1)
        });
        let cell = |run: usize, digits: usize, figure: fn(&Figures) -> f64| {
            let value = figure(&large[run]);
            format!("{value:.digits$} (×{:.0})", value / figure(&small[run]))
        };
        let cells = |run| {
            let requests = cell(run, 0, |it| it.requests as f64);
            let bytes = cell(run, 1, |it| it.bytes as f64 / 1e6);
            let cpu = cell(run, 1, |it| it.usage.provider_cpu.as_secs_f64());
            format!("{requests} | {bytes} | {cpu}")
        };
        println!("| {} | {} | {} | {} |", many.name, cells(0), cells(1), cells(2));
    }
    if let Some(many) =
        Many::all().filter(is_chosen).find(|it| it.name.starts_with("interface_vlan"))
    {
        let maas = many.maas(VLAN_INTERFACES);
        let workspace = many.workspace(&maas, VLAN_INTERFACES);
        let [_, gone] = [APPLY, DESTROY].map(|it| Meter::run(&workspace, it).1.requests);
        println!(
            "\nThe destroy of {VLAN_INTERFACES} VLAN interfaces on one host takes {gone} requests."
        );
    }
}
