//! `maas_configuration`.

use maas_harness::Action::{Create, Delete, Update};
use maas_harness::{Lifecycle, Maas, Need, Setup, Step, Value, Workspace, json};

fn get(maas: &Maas, name: &str) -> Value {
    maas.api.get(&format!("maas/?op=get_config&name={name}"))
}

fn set(maas: &Maas, name: &str, value: &str) {
    maas.api.post("maas/?op=set_config", &[("name", name), ("value", value)]);
}

fn block(key: &str, argument: &str) -> String {
    format!("resource \"maas_configuration\" \"{key}\" {{\n key = \"{key}\"\n {argument}\n}}\n")
}

fn settings(pairs: &[(&str, &str)]) -> String {
    pairs.iter().map(|(key, value)| block(key, &format!("value = {value:?}"))).collect()
}

#[test]
fn every_spelling_gives_the_right_value_and_no_diff() {
    let Some(maas) = Setup::new().needs(Need::Disposable).start() else { return };
    // The key, two spellings of one value, what MAAS must hold, and another value.
    let rows = [
        ("enable_analytics", "no", "0", json!(false), "TRUE"),
        ("ntp_external_only", "on", "true", json!(true), ""),
        ("default_dns_ttl", "060", "60", json!(60), "0"),
        ("active_discovery_interval", "600", " 600", json!("600"), "0"),
        (
            "ntp_servers",
            "a.example,b.example",
            "A.example b.example",
            json!("a.example b.example"),
            "",
        ),
        (
            "upstream_dns",
            "[\"192.0.2.1\"]",
            "192.0.2.1,",
            json!("192.0.2.1"),
            "192.0.2.2 192.0.2.1",
        ),
        ("kernel_opts", "a=\"b c\" é\n", "a=\"b c\" é", json!("a=\"b c\" é"), ""),
        ("remote_syslog", "log.example", "log.example:514", json!("log.example:514"), ""),
        ("http_proxy", "p.example:80", "http://p.example:80", json!("http://p.example:80"), ""),
    ];
    let data = "data \"maas_configuration\" \"a\" { key = maas_configuration.default_dns_ttl.id }";
    let held = || ["ntp_servers", "default_dns_ttl", "enable_analytics"].map(|key| get(&maas, key));
    let before = held();
    Lifecycle::new(&maas).run([
        Step::apply(settings(&rows.each_ref().map(|it| (it.0, it.1))) + data, &[("*", Create)]),
        Step::check(|at| {
            rows.iter().for_each(|it| assert_eq!(get(&maas, it.0), it.3, "{}", it.0));
            assert_eq!(at.state["data.maas_configuration.a"]["value"], "60");
        }),
        Step::apply(settings(&rows.each_ref().map(|it| (it.0, it.2))), &[]),
        Step::apply(settings(&rows.each_ref().map(|it| (it.0, it.4))), &[("*", Update)]),
    ]);
    assert_eq!(held(), before);
}

#[test]
fn destroy_puts_back_the_first_value_unless_somebody_has_set_another() {
    let maas = Setup::new().start_sandbox();
    let workspace = Workspace::new(&maas);
    set(&maas, "kernel_opts", "first");
    set(&maas, "theme", "sage");
    let config = |text| settings(&[("kernel_opts", text), ("maas_name", text), ("theme", "sage")]);
    maas.sandbox().inject(json!({"fault": "drop", "when": "after", "op": "set_config"}));
    workspace.config(&config("second")).apply().assert_ok();
    set(&maas, "theme", "drifted");
    workspace.config(&config("third")).apply().assert_ok().assert_actions(&[("*", Update)]);
    set(&maas, "maas_name", "theirs");
    workspace.config("").apply().assert_ok().assert_actions(&[("*", Delete)]);
    let now = ["kernel_opts", "maas_name", "theme"].map(|name| get(&maas, name));
    assert_eq!(now, ["first", "theirs", "sage"]);
}

#[test]
fn bad_input_fails_before_any_write() {
    let maas = Setup::new().version("3.4").start_sandbox();
    let mut workspace = Workspace::new(&maas);
    let twice = block("theme", "value = \"a\"").replacen("\"theme\"", "\"twin\"", 1);
    maas.without_writes(|| {
        let config = settings(&[
            ("enable_analytics", "disabled"),
            ("node_timeout", "1h"),
            ("maas_auto_ipmi_workaround_flags", "opensesspriv"),
        ]);
        workspace.config(&config).apply().assert_errors(&[
            ("value", "true or false"),
            ("value", "whole number"),
            ("key", "no way to set"),
        ]);
        let config =
            settings(&[("enable_kernel_crash_dump", "true"), ("node_timeout", ""), ("theme", "b")]);
        workspace.config(&(config + &twice + &block("maas_name", ""))).apply().assert_errors(&[
            ("key", "not a valid config setting"),
            ("value", "not with its default"),
            ("key", "managed twice"),
            ("", "Missing value"),
        ]);
    });
    let refused = workspace.config(&settings(&[("dnssec_validation", "maybe")])).apply();
    refused.assert_errors(&[("value", "maybe")]);
    workspace.env("MAAS_API_KEY", &maas.user().key).config(&settings(&[("theme", "sage")]));
    workspace.apply().assert_errors(&[("", "administrator")]);
    assert_eq!(workspace.state().managed().count(), 0);
}

#[test]
fn secrets_reach_only_maas_and_are_put_back() {
    let maas = Setup::new().start_sandbox();
    let (first, proxy) = ("canary-first", "http://u:canary-proxy@p.example");
    set(&maas, "vcenter_password", first);
    set(&maas, "http_proxy", proxy);
    set(&maas, "maas_auto_ipmi_k_g_bmc_key", "canary-bmc-key-12345");
    let mut workspace = Workspace::new(&maas);
    let config = block("vcenter_password", "value_wo = var.secret")
        + &settings(&[("http_proxy", ""), ("maas_auto_ipmi_k_g_bmc_key", "12345678901234567890")])
        + "variable \"secret\" { ephemeral = true }\n";
    let apply = |workspace: &Workspace| {
        let run = workspace.apply();
        let everything = format!("{}{}{}", run.stdout, run.stderr, workspace.state().raw);
        run.assert_ok().check(!everything.contains("canary"), "a secret got out");
        run
    };
    apply(workspace.env("TF_VAR_secret", "canary-second").config(&config));
    assert_eq!(get(&maas, "vcenter_password"), "canary-second");
    workspace.plan().assert_empty();

    set(&maas, "maas_auto_ipmi_k_g_bmc_key", "canary-drifted-12345");
    workspace.env("TF_VAR_secret", "canary-third").save_plan().assert_ok();
    assert!(!workspace.show_plan()["resource_changes"].to_string().contains("canary"));
    apply(&workspace).assert_actions(&[
        ("maas_configuration.vcenter_password", Update),
        ("maas_configuration.maas_auto_ipmi_k_g_bmc_key", Update),
    ]);
    assert_eq!(get(&maas, "vcenter_password"), "canary-third");
    let applied = workspace.state().raw;

    let read = "data \"maas_configuration\" \"a\" { key = \"vcenter_password\" }";
    apply(Workspace::new(&maas).config(read)).assert_warning("The setting is secret");

    let other = maas.api.post("account/?op=create_authorisation_token", &[]);
    let parts = ["consumer_key", "token_key", "token_secret"].map(|it| other[it].as_str().unwrap());
    let mut rotated = workspace.fork();
    rotated.env("MAAS_API_KEY", &parts.join(":")).set_state(&applied);
    maas.without_writes(|| rotated.destroy()).assert_ok().assert_warning("another API key");

    workspace.destroy().assert_ok();
    assert_eq!([get(&maas, "vcenter_password"), get(&maas, "http_proxy")], [first, proxy]);
    assert_eq!(get(&maas, "maas_auto_ipmi_k_g_bmc_key"), "canary-bmc-key-12345");
}
