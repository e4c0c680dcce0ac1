//! `examples/hybrid-vsphere` with the real vSphere provider, and govmomi's simulator of a vCenter.

use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;

use maas_harness::Action::{Create, Replace, Update};
use maas_harness::{Maas, Need, Setup, Value, Workspace, cluster, json, report_skip, text};

use crate::programs::{Server, check_user_data, free_port, use_providers};

/// Neither program is packaged, so each is given by its path.
fn binary(setting: &str) -> Option<PathBuf> {
    let path = std::env::var_os(setting).filter(|path| !path.is_empty()).map(PathBuf::from);
    if path.is_none() {
        report_skip(&format!("{setting} is not set"));
    }
    path
}

fn example(maas: &Maas) -> Option<Workspace<'_>> {
    let provider = binary("MAAS_TEST_VSPHERE_PROVIDER")?;
    let workspace = Workspace::copy_of(maas, "examples/hybrid-vsphere");
    let folder = workspace.home().join("providers");
    std::fs::create_dir(&folder).unwrap();
    std::os::unix::fs::symlink(provider, folder.join("terraform-provider-vsphere")).unwrap();
    use_providers(&workspace, &[("vmware/vsphere", folder)]);
    Some(workspace)
}

#[test]
fn the_example_fits_the_providers_schema() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let Some(workspace) = example(&maas) else { return };
    workspace.run(&["validate", "-no-color"]).assert_ok();
}

#[test]
fn metal_and_vms_come_up_in_one_apply() {
    let Some(vcsim) = binary("MAAS_TEST_VCSIM") else { return };
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(4).start() else { return };
    let Some(mut workspace) = example(&maas) else { return };
    let address = format!("127.0.0.1:{}", free_port());
    let mut vcenter = Server::start(Command::new(vcsim).args(["-l", &address]));
    vcenter.wait_until(|| TcpStream::connect(&address).is_ok());
    workspace.env("VSPHERE_SERVER", &address).env("VSPHERE_ALLOW_UNVERIFIED_SSL", "true");
    workspace.env("VSPHERE_USER", "user").env("VSPHERE_PASSWORD", "pass");
    // With clones of one template at the same time, vcsim drops a request or never answers.
    workspace
        .env("TF_CLI_ARGS_apply", "-parallelism=1")
        .env("TF_CLI_ARGS_destroy", "-parallelism=1");
    // vcsim reports no swap policy, so the provider would plan its default for ever.
    let vms = std::fs::read_to_string(workspace.dir().join("vsphere.tf")).unwrap();
    workspace.write("vsphere.tf", vms.replace(", clone]", ", clone, swap_placement_policy]"));
    let configure = |vm_compute_count: usize| {
        workspace.variables(json!({
            "cluster_domain": "hybrid.example.test",
            "machine_cidr": "10.20.0.0/16",
            "failure_domains": ["zone-a", "zone-b", "zone-c"],
            "vm_dns_addresses": ["10.20.0.1"],
            "vm_compute_count": vm_compute_count,
            "vm_wait_minutes": 0,
            "vsphere": {
                "datacenter": "DC0",
                "cluster": "DC0_C0",
                "datastore": "LocalDS_0",
                "network": "VM Network",
                "template": "DC0_C0_RP0_VM0",
            },
        }))
    };
    configure(1).apply().assert_ok();

    let (state, dns) = (workspace.state(), cluster::dns(&maas.api));
    let address = |name: &str| &dns[&format!("{name}.hybrid.example.test")];
    let guestinfo = |name: &str, key: &str| {
        let vm = &state[&format!("vsphere_virtual_machine.this[{name:?}]")];
        cluster::decoded(&vm["extra_config"][format!("guestinfo.{key}")])
    };
    for name in ["lb-0", "vm-compute-0"] {
        let metadata: Value = serde_norway::from_str(&guestinfo(name, "metadata")).unwrap();
        let nic = &metadata["network"]["ethernets"]["primary"];
        assert_eq!(nic["addresses"], json!([format!("{}/16", address(name))]));
        check_user_data(&guestinfo(name, "userdata")).unwrap();
    }
    assert_eq!(address("*.apps"), address("lb-0"));
    assert_eq!(maas.api.machine("compute-0")["ip_addresses"], json!([address("compute-0")]));
    let mut workers = [address("compute-0").as_str(), address("vm-compute-0")];
    workers.sort();
    assert_eq!(cluster::backends(&text(state.output("haproxy_config")), 443), workers);

    // One more backend, and nothing for the load balancer's VM.
    configure(2).apply().assert_ok().assert_actions(&[
        (r#"vsphere_virtual_machine.this["vm-compute-1"]"#, Create),
        (r#"module.lb_records.terraform_data.list["_ingress-backends"]"#, Update),
        (r#"module.lb_records.maas_dns_record.this["_ingress-backends"]"#, Replace),
        (r#"module.ipam.maas_iprange.picked["vm-compute-1.hybrid.example.test"]"#, Create),
        (r#"module.a_records.maas_dns_record.this["vm-compute-1.hybrid.example.test"]"#, Create),
    ]);
    workspace.destroy().assert_ok();
}
