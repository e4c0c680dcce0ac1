//! Applies the HCL of the README and of every guide, as the page prints it.
//!
//! A page's `terraform` blocks are one root module. A block that starts with a comment such as
//! `# site.tf` is that file.

use std::fs;

use maas_harness::Action::{Create, Move};
use maas_harness::{Cli, Need, Setup, Workspace, allow_warnings, items, json, paths};

use crate::pages::{block, blocks};

const MIGRATING: &str = "docs/guides/migrating.md";
const NEW_SITE: &str = "docs/guides/new-site.md";
/// These need more than Ready machines. `tests/e2e` has the tests of the last two.
const TESTED_APART: [&str; 5] =
    ["README.md", MIGRATING, NEW_SITE, "docs/guides/ci.md", "docs/guides/installing.md"];

fn write_page(workspace: &Workspace, page: &str) {
    for (index, block) in blocks(page).iter().filter(|it| it.language == "terraform").enumerate() {
        let comment = block.text.lines().next().and_then(|line| line.strip_prefix("# "));
        let name = comment.filter(|it| it.contains(".tf") && !it.contains(' '));
        workspace.write(name.unwrap_or(&format!("block-{index}.tf")), &block.text);
        // A module may have each of these once, and the page's own is the one to test.
        for (own, file) in [("required_providers", "versions.tf"), ("provider \"", "provider.tf")] {
            if block.text.contains(own) {
                workspace.write(file, "");
            }
        }
    }
}

fn converges(workspace: &Workspace) {
    workspace.apply().assert_ok();
    workspace.plan().assert_ok().assert_actions(&[]);
}

#[test]
fn every_other_guide() {
    let Some(maas) = Setup::new().machines(3).hardware_millis(50).start() else { return };
    let mut applied = 0;
    for file in fs::read_dir(paths::repository().join("docs/guides")).unwrap() {
        let page = format!("docs/guides/{}", file.unwrap().file_name().display());
        if !page.ends_with(".md") || TESTED_APART.contains(&page.as_str()) {
            continue;
        }
        let has = |language| blocks(&page).iter().any(|it| it.language == language);
        assert!(!has("hcl"), "{page}: only a block marked `terraform` is applied");
        if has("terraform") {
            println!("{page}");
            maas.sandbox().control("POST", "reset", json!({}));
            let workspace = Workspace::new(&maas);
            write_page(&workspace, &page);
            converges(&workspace);
            applied += 1;
        }
    }
    assert!(applied > 0, "no guide has a `terraform` block");
}

#[test]
fn the_readme() {
    let setup = Setup::new().machines(1).models(&["storage"]).hardware_millis(50);
    let Some(maas) = setup.start() else { return };
    let workspace = Workspace::new(&maas);
    write_page(&workspace, "README.md");
    converges(&workspace);
    let host = maas.api.machine("node-0001");
    assert_eq!(host["status_name"], "Deployed");
    assert!(items(&host["ip_addresses"]).contains(&json!("10.20.1.11")));
    assert_eq!(maas.api.get(&format!("nodes/{}/raids/", maas.machines[0]))[0]["level"], "raid-1");
}

#[test]
fn a_new_site() {
    let setup = Setup::new().sandbox_arguments(&["--empty"]).hardware_millis(50);
    let Some(maas) = setup.start() else { return };
    let workspace = Workspace::copy_of(&maas, "examples/site");
    write_page(&workspace, NEW_SITE);
    converges(&workspace);
    assert_eq!(maas.api.get("subnets/cidr:10.250.0.0/24/")["vlan"]["dhcp_on"], true);
    assert_eq!(maas.api.get("subnets/cidr:10.120.0.0/24/")["vlan"]["vid"], 120);
}

#[test]
fn migrating() {
    allow_warnings(&["Recorded without a write"]);
    let setup = Setup::new().needs(Need::Sandbox).machines(1).hardware_millis(50);
    let Some(maas) = setup.start() else { return };
    maas.api.post(&format!("machines/{}/?op=deploy", maas.machines[0]), &[]);
    maas.api.wait_for_status(&maas.machines[0], "Deployed");
    let range = |kind: &str| {
        format!(
            r#"resource "{kind}" "dhcp" {{
                 subnet   = "10.20.0.0/16"
                 type     = "dynamic"
                 start_ip = "10.20.9.1"
                 end_ip   = "10.20.9.9"
               }}"#
        )
    };
    let workspace = Workspace::new(&maas);
    workspace.config(&range("maas_subnet_ip_range")).apply().assert_actions(&[("*", Create)]);

    write_page(workspace.config(&range("maas_iprange")), MIGRATING);
    let run = maas.without_writes(|| workspace.apply());
    assert_eq!(run.assert_ok().action("maas_iprange.dhcp"), Move);
    assert_eq!(workspace.state()["maas_instance.web"].id(), maas.machines[0]);

    if Cli::get().has_query() {
        workspace.write("maas.tfquery.hcl", block(MIGRATING, "Generate the configuration", "hcl"));
        let run = workspace.run(&["query", "-json"]);
        // The sandbox's two subnets, and the instance.
        assert_eq!(run.assert_ok().events_of("list_resource_found").count(), 3);
    }
}
