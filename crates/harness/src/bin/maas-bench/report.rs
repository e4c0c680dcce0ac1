//! The results, printed as a Markdown table while they come in.

use maas_harness::cost::Form;

use crate::meter::Figures;

#[derive(Clone, Copy, PartialEq, strum::IntoStaticStr)]
pub enum Work {
    #[strum(serialize = "First apply")]
    Apply,
    #[strum(serialize = "First apply, in parts")]
    ApplyInParts,
    #[strum(serialize = "As many terraform_data")]
    Baseline,
    #[strum(serialize = "As many terraform_data, no-change plan")]
    BaselinePlan,
    #[strum(serialize = "No-change plan")]
    Plan,
    #[strum(serialize = "No-change plan, by hostname")]
    PlanByHostname,
    #[strum(serialize = "One change")]
    Change,
    #[strum(serialize = "Deployments")]
    Deploy,
}

impl Work {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

pub struct Row {
    pub work: Work,
    pub form: Option<Form>,
    pub count: usize,
    pub is_ours: bool,
    pub figures: Figures,
}

impl Row {
    pub fn provider(&self) -> &'static str {
        if self.is_ours { "this" } else { "canonical" }
    }
}

pub struct Report {
    pub rows: Vec<Row>,
    pub notes: Vec<String>,
}

impl Report {
    pub fn new() -> Report {
        println!(
            "\n| Run | Form | Hosts | Provider | Requests (writes) | MB | MAAS, s | × floor | Wall, s | Load \
             | CLI CPU, s | Provider CPU, s | Provider MB |\n|---|---|--:|---|{}",
            "--:|".repeat(9)
        );
        Report { rows: Vec::new(), notes: Vec::new() }
    }

    pub fn add(&mut self, row: Row) {
        let Figures {
            requests, writes, bytes, maas_ms, floor_ms, wall, usage, was_stopped, ..
        } = &row.figures;
        println!(
            "| {}{} | {} | {} | {} | {requests} ({writes}) | {:.1} | {:.1} | {} | {:.1} | {:.0} | {:.1} | \
             {:.2} | {} |",
            row.work.name(),
            if *was_stopped { " (stopped at the cap)" } else { "" },
            row.form.map_or("", Into::into),
            row.count,
            row.provider(),
            *bytes as f64 / 1e6,
            maas_ms / 1000.0,
            floor_ms.map_or(String::new(), |floor| format!("{:.2}", maas_ms / floor)),
            wall.as_secs_f64(),
            usage.load,
            usage.cli_cpu.as_secs_f64(),
            usage.provider_cpu.as_secs_f64(),
            usage.provider_peak_kb / 1000,
        );
        self.rows.push(row);
    }

    /// Prints the profile of each of this provider's runs with the most hosts of its kind.
    pub fn print_profiles(&self) {
        let ours = || self.rows.iter().filter(|row| row.is_ours && row.figures.requests > 0);
        for row in ours() {
            if ours().all(|it| (it.work, it.form) != (row.work, row.form) || it.count <= row.count)
            {
                let form = row.form.map_or("any form", Into::into);
                let title = format!("{}: {} hosts, {form}", row.work.name(), row.count);
                row.figures.profile.print(&title, row.count);
            }
        }
    }

    pub fn note(&mut self, note: String) {
        self.notes.push(note);
    }
}
