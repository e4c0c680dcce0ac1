//! `make bench`: what plans and applies cost MAAS, Terraform and the provider. The settings and the
//! method are in docs/guides/performance.md.

mod chart;
mod meter;
mod report;
mod start_up;
mod usage;

use std::fs;
use std::time::Duration;

use maas_harness::cost::{self, Deployments, Hosts, Provider};
use maas_harness::{Cli, Maas, Setup, Workspace, items, lab, paths, setting, text};

use meter::{Figures, Meter};
use report::{Report, Row, Work};

/// The machines that MAAS has, the managed ones included.
const FLEET: usize = 1000;
const DEPLOYMENTS: usize = 200;
/// Above this many hosts, slow runs are split or left out.
const LARGE: usize = 100;
const PART: usize = 25;
const APPLY: &[&str] = &["apply", "-json", "-auto-approve"];
const PLAN: &[&str] = &["plan", "-json"];

fn main() {
    if std::env::args_os().len() > 1 {
        eprintln!("maas-bench takes no arguments. Its settings are in docs/guides/performance.md.");
        std::process::exit(2);
    }
    // The tests judge the warnings.
    maas_harness::allow_warnings(&[""]);
    let sizes = setting("MAAS_BENCH_HOSTS").unwrap_or_else(|| "10,100,1000".to_owned());
    let size = |size: &str| size.trim().parse().ok().filter(|size| (1..=FLEET).contains(size));
    let Some(sizes) = sizes.split(',').map(size).collect::<Option<Vec<usize>>>() else {
        eprintln!("MAAS_BENCH_HOSTS must be numbers from 1 to {FLEET}, such as 10,100.");
        std::process::exit(2);
    };
    let official = setting("MAAS_BENCH_OFFICIAL").map(|path| paths::repository().join(path));
    if let Some(path) = official.as_ref().filter(|path| !path.is_file()) {
        eprintln!("MAAS_BENCH_OFFICIAL must be a provider binary, and {path:?} is no file.");
        std::process::exit(2);
    }
    let providers =
        Vec::from_iter([Provider::Ours].into_iter().chain(official.map(Provider::Official)));

    println!("{}, {}", Cli::get().name, paths::provider().display());
    let mut report = Report::new();
    for (at, size) in sizes.iter().enumerate() {
        for provider in &providers {
            hosts(&mut report, provider, *size, at == 0);
        }
    }
    for provider in &providers {
        deployments(&mut report, provider);
    }
    for parallelism in [10, 50] {
        windows(&mut report, parallelism);
    }
    report.note(format!("The provider starts in {:.1?} (median).", start_up::median()));

    let chart = paths::provider().with_file_name("performance.svg");
    fs::write(&chart, chart::draw(&report.rows)).expect("write the chart");
    println!("\n{}\n\nThe chart is {}.", report.notes.join("\n"), chart.display());
}

fn sandbox(setup: Setup) -> Maas {
    let latency = setting("MAAS_BENCH_LATENCY").unwrap_or_else(|| "none".to_owned());
    setup.sandbox_arguments(&["--latency", &latency]).start_sandbox()
}

fn hosts(report: &mut Report, provider: &Provider, count: usize, is_first: bool) {
    let is_ours = *provider == Provider::Ours;
    if count > LARGE && !is_ours {
        return report.note(format!("canonical/maas was not run with {count} hosts."));
    }
    let mut add = |work, figures| report.add(Row { work, count, is_ours, figures });
    let start = || sandbox(Setup::new().machines(FLEET - count));
    let maas = start();
    let mut hosts = Hosts::new(&maas, provider);

    let mut first = Figures::default();
    let most = if count > LARGE { PART } else { count };
    hosts.create_in_parts(count, most, |part| first.add(Meter::run(part, APPLY).1));
    add(if count > LARGE { Work::ApplyInParts } else { Work::Apply }, first);

    let floor_ms = Some(cost::floor_ms(&hosts.workspace));
    let plan = |workspace: &Workspace| {
        let (run, figures) = Meter::run(workspace, PLAN);
        run.check(run.changes().is_empty(), "the plan should be empty");
        Figures { floor_ms, ..figures }
    };
    add(Work::Plan, plan(&hosts.workspace));
    let (run, figures) = Meter::run(hosts.change_one_attribute(), APPLY);
    run.check(figures.was_stopped || run.changes().len() == 1, "one resource should change");
    add(Work::Change, figures);

    // By hostname, canonical/maas lists the whole fleet for every resource.
    if is_first || (is_ours && count <= LARGE) {
        add(Work::PlanByHostname, plan(hosts.refer_by_hostname()));
    }
    if is_first && count <= LARGE {
        let maas = start();
        let mut hosts = Hosts::new(&maas, provider);
        hosts.refer_by_hostname();
        add(Work::ApplyByHostname, Meter::run(hosts.declare(0..count), APPLY).1);
    }
}

fn deployments(report: &mut Report, provider: &Provider) {
    let maas = sandbox(Setup::new().machines(DEPLOYMENTS).manual_hardware());
    let deployments = Deployments::new(&maas, provider);
    let (meter, apply) = Meter::start(&maas, || deployments.start());
    let (run, polling) =
        deployments.finish(apply, Duration::from_secs(35), Duration::from_secs(10));
    run.assert_ok();
    let (figures, is_ours) = (meter.stop(), *provider == Provider::Ours);
    let row = Row { work: Work::Deploy, count: DEPLOYMENTS, is_ours, figures };
    report.note(format!(
        "Deployments, {}: {:.2} requests a second while waiting, at most {} in flight, and each \
         end reported within {:.1?}.",
        row.provider(),
        polling.rate(),
        row.figures.peak_in_flight,
        polling.longest_delay(&run),
    ));
    report.add(row);
}

fn windows(report: &mut Report, parallelism: usize) {
    let maas = sandbox(lab::setup());
    let workers = format!("-parallelism={parallelism}");
    lab::workspace(&maas).run(&[APPLY, &[&workers]].concat()).assert_ok();
    let machines = maas.api.get("machines/");
    let hosts = items(&machines).iter().map(|machine| text(&machine["hostname"]));
    let mut counts: Vec<_> =
        hosts.map(|host| format!("{host} {}", cost::windows(&maas, &host))).collect();
    counts.sort();
    report.note(format!("Edit windows of examples/lab with {workers}: {}.", counts.join(", ")));
}
