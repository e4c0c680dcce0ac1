//! Applies and destroys every snippet that the reference pages embed. None may cause a warning.

mod day_2;
mod guides;
mod pages;

use std::fs;

use maas_harness::{Need, Setup, Workspace, paths};

/// Runs `check` on a workspace with the example of each type of one kind, each on a fresh MAAS.
fn each_example(kind: &str, needs: &[Need], check: impl Fn(&Workspace)) {
    let setup = Setup::new().needs(Need::Sandbox).machines(3).sandbox_arguments(&[
        "--rack-vids",
        "100",
        "--windows",
    ]);
    let Some(maas) = needs.iter().fold(setup, |setup, need| setup.needs(*need)).start() else {
        return;
    };
    let folders = fs::read_dir(paths::repository().join("examples").join(kind)).unwrap();
    let mut count = 0;
    for folder in folders.map(|entry| entry.unwrap().path()) {
        println!("example {}", folder.display());
        maas.sandbox().control("POST", "reset", maas_harness::json!({}));
        let workspace = Workspace::new(&maas);
        for file in fs::read_dir(&folder).unwrap().map(Result::unwrap) {
            workspace.write(file.file_name().to_str().unwrap(), fs::read(file.path()).unwrap());
        }
        check(&workspace);
        count += 1;
    }
    assert!(count > 0, "examples/{kind} is empty");
}

fn converges(workspace: &Workspace) {
    workspace.apply().assert_ok().allow_warning("This takes over");
    workspace.plan().assert_empty();
    workspace.destroy().assert_ok();
}

#[test]
fn resources() {
    each_example("resources", &[], converges);
}

#[test]
fn data_sources() {
    each_example("data-sources", &[], converges);
}

#[test]
fn ephemeral_resources() {
    each_example("ephemeral-resources", &[], converges);
}

#[test]
fn functions() {
    each_example("functions", &[], |workspace| {
        workspace.apply().assert_ok();
        workspace.destroy().assert_ok();
    });
}

#[test]
fn actions() {
    each_example("actions", &[Need::Actions], |workspace| {
        let example = fs::read_to_string(workspace.dir().join("action.tf")).unwrap();
        let invoke = example.split_whitespace().find(|word| word.starts_with("-invoke=")).unwrap();
        workspace.apply().assert_ok();
        let run = workspace.run(&["apply", "-json", "-auto-approve", invoke]);
        run.allow_warning("Commissioning resets the storage layout");
        run.assert_ok().check(run.events_of("action_complete").count() == 1, "no action ran");
    });
}

#[test]
fn list_resources() {
    each_example("list-resources", &[Need::Query], |workspace| {
        let run = workspace.run(&["query", "-json"]);
        run.assert_ok().check(run.events_of("list_complete").count() == 1, "nothing was listed");
    });
}
