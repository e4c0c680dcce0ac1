//! An import whose arguments are known only during the apply.

use maas_harness::allow_warnings;

use crate::*;

#[test]
fn a_contradiction_is_the_same_error_as_in_a_plan() {
    allow_warnings(&["Recorded without a write"]);
    for (series, is_installed) in [("noble", false), ("jammy", true)] {
        let Some(maas) = sandbox(1).start() else { return };
        let id = &maas.machines[0];
        maas.api.post(&format!("machines/{id}/?op=deploy"), &[("distro_series", "jammy")]);
        maas.api.wait_for_status(id, "Deployed");
        let config = format!(
            r#"resource "terraform_data" "series" {{ input = "{series}" }}
            import {{
              to = maas_instance.a
              id = "{id}"
            }}
            resource "maas_instance" "a" {{
              deploy_params {{ distro_series = terraform_data.series.output }}
            }}"#
        );
        let workspace = workspace(&maas, &config);
        let run = maas.without_writes(|| workspace.apply());
        if is_installed {
            run.assert_ok();
            workspace.plan().assert_empty();
        } else {
            run.assert_errors(&[("", r#"distro_series = "noble", but it has "ubuntu/jammy""#)]);
        }
    }
}
