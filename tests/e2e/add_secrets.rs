//! `examples/openshift-baremetal` leaves the secrets out of its output, and the real `jq` adds them.

use std::process::Command;

use maas_harness::{Need, Setup, Value, Workspace, json, text};

use crate::programs::{outcome, tool};

const PASSWORDS: [&str; 6] =
    ["a\"b'c", "\\n\\\\(env)\\", "one\ntwo\r\n", " $HOME `id` ${x} #: ", "0123", "zoë\t🔑"];
const PULL_SECRET: &str = "{\"auths\": {\"example.test\": {\"auth\": \"a\\/b==\"}}}\n";

#[test]
fn jq_adds_each_secret_as_it_is_and_refuses_a_missing_one() {
    let setup = Setup::new().needs(Need::Disposable).needs(Need::Hardware);
    let Some(maas) = setup.start() else { return };
    let workspace = Workspace::copy_of(&maas, "examples/openshift-baremetal");
    workspace.variables(json!({"bmc_username": "admin", "bmc_password": PASSWORDS[0]}));
    workspace.apply().assert_ok();
    let config = text(workspace.state().output("install_config"));
    workspace.write("config.json", &config);
    let jq = |secrets: &[(&str, &str)]| {
        let mut jq = Command::new(tool("conda/bin/jq"));
        jq.args(["-f", "add-secrets.jq", "config.json"]).current_dir(workspace.dir());
        outcome(jq.env_clear().envs(secrets.iter().copied()))
    };

    for password in PASSWORDS {
        let mut expected: Value = config.parse().unwrap();
        expected["pullSecret"] = json!(PULL_SECRET);
        for host in 0..5 {
            expected["platform"]["baremetal"]["hosts"][host]["bmc"]["password"] = json!(password);
        }
        let written = jq(&[("TF_VAR_bmc_password", password), ("PULL_SECRET", PULL_SECRET)]);
        assert_eq!(written.unwrap().parse::<Value>().unwrap(), expected);
    }

    let names = ["TF_VAR_bmc_password", "PULL_SECRET"];
    for [given, missing] in [names, [names[1], names[0]]] {
        for secrets in [&[(given, "Canary")][..], &[(given, "Canary"), (missing, "")]] {
            let printed = jq(secrets).unwrap_err();
            assert!(printed.contains(&format!("{missing} is not set")), "{printed}");
            assert!(!printed.contains("Canary"), "{printed}");
        }
    }
}
