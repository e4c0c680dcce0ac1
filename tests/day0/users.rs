//! `maas_user`.

use maas_harness::Action::{Create, Replace, Update};
use maas_harness::{Lifecycle, Maas, Need, Setup, Step, Workspace, json};

fn user(name: &str, more: &str) -> String {
    format!("resource \"maas_user\" \"a\" {{\n name = \"{name}\"\n {more}\n}}\n")
}

fn alice(more: &str) -> String {
    user("alice", &format!("email = \"Alice@EXAMPLE.com\"\n{more}"))
}

fn add(maas: &Maas, name: &str, email: &str) {
    let form = [("username", name), ("email", email), ("password", "p"), ("is_superuser", "0")];
    maas.api.post("users/", &form);
}

#[test]
fn only_a_new_value_replaces_a_user_and_the_plan_warns_of_it() {
    let Some(maas) = Setup::new().needs(Need::Disposable).start() else { return };
    let write_only = |password: &str, more: &str| {
        alice(&format!("password_wo = \"{password}\"\ntransfer_to_user = \"admin\"\n{more}"))
    };
    let loses_keys = || Step::check(|at| _ = at.run().assert_warning("User alice loses all keys"));
    Lifecycle::new(&maas).run([
        Step::fail(alice(""), &[("", "Missing password")]),
        Step::apply(alice("password = \"canary\""), &[("*", Create)]),
        Step::apply(write_only("canary", "password_wo_version = 1"), &[("*", Update)]),
        Step::check(|at| assert!(!at.state.raw.contains("canary"))),
        Step::apply(write_only("other", "password_wo_version = 2"), &[("*", Replace)]),
        loses_keys(),
        Step::apply(
            write_only("other", "password_wo_version = 2\nis_admin = true"),
            &[("*", Replace)],
        ),
        loses_keys(),
    ]);
}

#[test]
fn nothing_is_deleted_for_drift_or_for_a_replacement_that_would_fail() {
    let maas = Setup::new().start_sandbox();
    let workspace = Workspace::new(&maas);
    let config = alice("password_wo = \"p\"");
    maas.sandbox()
        .inject(json!({"fault": "drop", "when": "after", "method": "POST", "path": "users"}));
    workspace.config(&config).apply().assert_ok();
    add(&maas, "bob", "bob@example.com");
    let taken = user("alice", "email = \"bob@example.com\"\npassword_wo = \"p\"");
    let refused = |workspace: &Workspace, config: &str, error| {
        maas.without_writes(|| workspace.config(config).apply()).assert_errors(&[error]);
    };
    refused(&workspace, &taken, ("email", "User bob has the address"));
    refused(&Workspace::new(&maas), &taken.replace("alice", "carol"), ("email", "User bob has"));

    // As if the user had changed it in the web interface.
    maas.api.delete("users/alice/");
    add(&maas, "alice", "new@example.com");
    refused(&workspace, &config, ("email", "The user differs in MAAS"));
    workspace.run(&["apply", "-json", "-auto-approve", "-refresh-only"]).assert_ok();
    refused(&workspace, &config, ("email", "The user differs in MAAS"));
    let importing = config.clone() + "import {\n to = maas_user.a\n id = \"alice\"\n}";
    refused(&Workspace::new(&maas), &importing, ("email", "new@example.com"));
    workspace.config(&config.replace("Alice@", "new@")).plan().assert_empty();
}

#[test]
fn machines_pass_to_the_named_user_or_the_destroy_fails() {
    let maas = Setup::new().machines(1).start_sandbox();
    let (workspace, machine) = (Workspace::new(&maas), &maas.machines[0]);
    maas.user().post(&format!("machines/{machine}/?op=deploy"), &[]);
    maas.api.wait_for_status(machine, "Deployed");
    let email = &maas.api.get("users/user/")["email"];
    let config = |more: &str| user("user", &format!("email = {email}\n{more}"));
    workspace.write("imports.tf", "import {\n to = maas_user.a\n id = \"user\"\n}");
    workspace.config(&config("")).apply().assert_ok();
    maas.without_writes(|| workspace.destroy())
        .assert_errors(&[("", "in use by machine node-0001")]);

    workspace.config(&config("transfer_to_user = \"nobody\"")).apply().assert_ok();
    let run = maas.without_writes(|| workspace.destroy());
    run.assert_errors(&[("", "MAAS has no such user")]).assert_warning("Machines pass");

    workspace.config(&config("transfer_to_user = \"admin\"")).apply().assert_ok();
    workspace.destroy().assert_ok().assert_warning("hands machine node-0001 to admin");
    let now = maas.api.machine(machine);
    assert_eq!([&now["owner"], &now["status_name"]], ["admin", "Deployed"]);
    assert_eq!(maas.api.find("users/user/"), None);
}

#[test]
fn no_plan_deletes_the_user_of_the_key() {
    let maas = Setup::new().start_sandbox();
    let workspace = Workspace::new(&maas);
    let email = &maas.api.get("users/admin/")["email"];
    let config = user("admin", &format!("email = {email}\npassword_wo = \"p\""));
    let importing = config.clone() + "import {\n to = maas_user.a\n id = \"admin\"\n}";
    workspace.config(&importing).apply().assert_ok();
    let refused = |config: &str, flags: &[&str]| {
        let plan = workspace.config(config).run(&[&["plan", "-json"], flags].concat());
        plan.assert_errors(&[("", "the provider's own user")]);
    };
    refused("", &[]);
    refused(&config, &["-replace=maas_user.a"]);
    refused(&config.replace("\"admin\"", "\"root\""), &[]);
    workspace.run(&["taint", "maas_user.a"]).assert_ok();
    refused(&config, &[]);
}

#[test]
fn a_replacement_that_cannot_make_the_new_user_keeps_the_old() {
    let maas = Setup::new().start_sandbox();
    let workspace = Workspace::new(&maas);
    let config = alice("password_wo = \"p\"");
    workspace.config(&config).apply().assert_ok();
    add(&maas, "bob", "bob@example.com");
    let refused = |config: &str, error| {
        let run = maas.without_writes(|| workspace.config(config).apply());
        run.assert_errors(&[("", error)]).allow_warning("loses all keys");
        run
    };
    refused(&config.replace("alice", "bob"), "MAAS has a user bob");

    workspace.provider("adopt_existing = true");
    let early = "password = \"new\"\nlifecycle { create_before_destroy = true }";
    refused(&alice(early), "The old one must go first");

    workspace.run(&["taint", "maas_user.a"]).assert_ok();
    refused(&config.replace("Alice@", "bob@"), "User bob has").assert_warning("loses all keys");
}
