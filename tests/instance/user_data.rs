//! User data that MAAS would refuse is refused before the old host is released.

use maas_harness::Action::*;

use crate::*;

fn instance(data: &str) -> String {
    format!("resource \"maas_instance\" \"a\" {{\n deploy_params {{\n {data}\n }}\n}}\n")
}

#[test]
fn the_limit_is_that_of_the_encoded_request() {
    let Some(maas) = sandbox(1).start() else { return };
    // Three spaces make four bytes, which with `user_data=` is six short of 10 MiB.
    let workspace = workspace(&maas, &instance(r#"user_data_wo = format("%7864308s", "!")"#));
    workspace.apply().assert_ok();
    assert_eq!(text(&host(&maas, &maas.machines[0])["user_data"]).len(), 10_485_744);

    for data in [
        r#"user_data = format("%7864314s", "!")"#,
        // Less of this fits, since its base64 has slashes, which take three bytes each.
        "user_data_wo = replace(format(\"%1800000s\", \"\"), \" \", \"???\")\nuser_data_wo_version = 2",
    ] {
        let refused = maas.without_writes(|| workspace.config(&instance(data)).apply());
        refused.assert_errors(&[("", "limit is 10485760")]);
    }
}

#[test]
fn user_data_that_is_unknown_at_plan_spares_a_host_that_is_replaced_last() {
    let Some(maas) = sandbox(2).start() else { return };
    let workspace = workspace(&maas, &instance(r#"user_data = "small""#));
    workspace.apply().assert_ok();
    let later = instance(r#"user_data = format("%${terraform_data.size.output}s", "!")"#);
    let later =
        later.replace("deploy_params", "lifecycle { create_before_destroy = true }\ndeploy_params");
    workspace.config(&(later + "resource \"terraform_data\" \"size\" { input = 8000000 }"));
    let refused = maas.without_writes(|| workspace.apply());
    refused.assert_errors(&[("", "limit is 10485760")]).assert_warning("not known until apply");
    assert_eq!(refused.action("maas_instance.a"), Replace);
}

#[test]
fn the_sandbox_refuses_a_body_over_the_limit() {
    let Some(maas) = sandbox(1).start() else { return };
    let path = format!("machines/{}/?op=deploy", maas.machines[0]);
    let data = "A".repeat((10 << 20) - "user_data=".len());
    assert_eq!(maas.api.send("POST", &path, &[("user_data", &format!("{data}A"))]).status, 413);
    assert_eq!(maas.api.send("POST", &path, &[("user_data", &data)]).status, 200);
}
