//! `make bench`: what plans and applies cost MAAS, Terraform and the provider. The settings and the
//! method are in docs/guides/performance.md.

mod chart;
mod growth;
mod hosts;
mod meter;
mod profile;
mod report;
mod start_up;
mod usage;

use std::fs;
use std::time::Duration;

use maas_harness::cost::{self, Deployments, Form, Provider};
use maas_harness::{Cli, Maas, Setup, items, lab, paths, setting, text};

use meter::Meter;
use report::{Report, Row, Work};

/// The machines that MAAS has, the managed ones included.
const FLEET: usize = 1000;
const DEPLOYMENTS: usize = 200;
/// The parts of the benchmark, which `MAAS_BENCH_PARTS` chooses from.
const PARTS: [&str; 6] = ["whole", "commissioned", "deployed", "single", "waits", "types"];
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

    let parts = setting("MAAS_BENCH_PARTS").unwrap_or_else(|| PARTS.join(","));
    let parts = Vec::from_iter(parts.split(',').map(str::trim));
    if !parts.iter().all(|part| PARTS.contains(part)) {
        eprintln!("MAAS_BENCH_PARTS must be some of {}.", PARTS.join(","));
        std::process::exit(2);
    }

    println!("{}, {}", Cli::get().name, paths::provider().display());
    let mut report = Report::new();
    let forms = [Form::Whole, Form::Commissioned, Form::Deployed, Form::Parts];
    for (_, form) in PARTS.iter().zip(forms).filter(|(part, _)| parts.contains(part)) {
        for provider in providers.iter().filter(|it| **it == Provider::Ours || form == Form::Parts)
        {
            for (at, size) in sizes.iter().enumerate() {
                hosts::measure(&mut report, provider, form, *size, at == 0);
            }
        }
    }
    if parts.contains(&"waits") {
        providers.iter().for_each(|provider| deployments(&mut report, provider));
        [10, 50].into_iter().for_each(|parallelism| windows(&mut report, parallelism));
    }
    report.print_profiles();
    if parts.contains(&"types") {
        growth::measure();
    }
    report.note(format!("The provider starts in {:.1?} (median).", start_up::median()));

    let chart = paths::provider().with_file_name("performance.svg");
    fs::write(&chart, chart::draw(&report.rows)).expect("write the chart");
    println!("\n{}\n\nThe chart is {}.", report.notes.join("\n"), chart.display());
}

fn sandbox(setup: Setup) -> Maas {
    match setting("MAAS_BENCH_LATENCY") {
        Some(latency) => setup.sandbox_arguments(&["--latency", &latency]),
        None => setup,
    }
    .start_sandbox()
}

fn deployments(report: &mut Report, provider: &Provider) {
    let maas = sandbox(Setup::new().machines(DEPLOYMENTS).manual_hardware());
    let deployments = Deployments::new(&maas, provider);
    let (meter, apply) = Meter::start(&maas, || deployments.start());
    let (run, polling) =
        deployments.finish(apply, Duration::from_secs(35), Duration::from_secs(10));
    run.assert_ok();
    let (figures, is_ours) = (meter.stop(), *provider == Provider::Ours);
    let row = Row { work: Work::Deploy, form: None, count: DEPLOYMENTS, is_ours, figures };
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
