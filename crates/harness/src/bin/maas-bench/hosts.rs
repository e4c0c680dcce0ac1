//! Applies and plans of hosts, in each of their forms.

use maas_harness::cost::{self, Form, Hosts, Provider};
use maas_harness::{Setup, Workspace, setting};

use crate::meter::{Figures, Meter};
use crate::report::{Report, Row, Work};
use crate::{APPLY, FLEET, PLAN, sandbox};

/// Above this many hosts, slow runs are split or left out.
const LARGE: usize = 100;
const PART: usize = 25;

pub fn measure(report: &mut Report, provider: &Provider, form: Form, count: usize, is_first: bool) {
    let is_ours = *provider == Provider::Ours;
    if count > LARGE && (!is_ours || form == Form::Commissioned) {
        return;
    }
    let mut add =
        |work, figures| report.add(Row { work, form: Some(form), count, is_ours, figures });
    // A real MAAS would take an hour to commission the rest of the fleet.
    let others = if setting("MAAS_TEST_URL").is_some() { 0 } else { FLEET - count };
    let start = || sandbox(Setup::new().machines(others));
    let maas = start();
    let mut hosts = Hosts::new(&maas, provider, form);

    let floor_ms = Some(cost::WRITES_MS * count as f64).filter(|_| form != Form::Deployed);
    let mut first = Figures { floor_ms, ..Figures::default() };
    let most = if count > LARGE && form != Form::Whole { PART } else { count };
    hosts.create_in_parts(count, most, |part| first.add(Meter::run(part, APPLY).1));
    add(if most < count { Work::ApplyInParts } else { Work::Apply }, first);

    let floor_ms = Some(cost::floor_ms(&hosts.workspace));
    let plan = |workspace: &Workspace| {
        let (run, figures) = Meter::run(workspace, PLAN);
        run.check(run.changes().is_empty(), "the plan should be empty");
        Figures { floor_ms, ..figures }
    };
    add(Work::Plan, plan(&hosts.workspace));
    if matches!(form, Form::Whole | Form::Parts) {
        let (run, figures) = Meter::run(hosts.change_one_attribute(), APPLY);
        run.check(figures.was_stopped || run.changes().len() == 1, "one resource should change");
        add(Work::Change, figures);
    }
    if form == Form::Whole && count > LARGE {
        let bytes = hosts.workspace.state().raw.len();
        add(Work::Baseline, Meter::run(hosts.replace_by_terraform_data(), APPLY).1);
        add(Work::BaselinePlan, Meter::run(&hosts.workspace, PLAN).1);
        let baseline = hosts.workspace.state().raw.len();
        report.note(format!(
            "The state of {count} hosts has {bytes} bytes, and that of terraform_data {baseline}."
        ));
    } else if form == Form::Parts && is_first && count <= LARGE && others > 0 {
        // By hostname, canonical/maas lists the whole fleet for every resource.
        add(Work::PlanByHostname, plan(hosts.refer_by_hostname()));
    }
}
