//! VM hosts. No recording has them, so these follow MAAS's source.

use serde_json::{Value, json};

use crate::support::{Sandbox, VERSIONS, text};

const VIRSH: &str =
    "POST vm-hosts/ type=virsh name=kvm power_address=qemu+ssh://virsh@192.0.2.5/system";

fn guests(sandbox: &Sandbox) -> Value {
    sandbox.control("GET hypervisors/192.0.2.5")["vms"].take()
}

#[test]
fn a_composed_vm_commissions_deploys_and_is_destroyed_with_its_machine() {
    for version in VERSIONS {
        let sandbox = Sandbox::start(&format!("--hardware manual --maas-version {version}"));
        sandbox.ok("POST pods/ type=lxd name=lxd power_address=https://192.0.2.5:8443 tags=fast");
        let parameters = sandbox.ok("GET vm-hosts/1/?op=parameters");
        assert!(text(&parameters["certificate"]).starts_with("-----BEGIN CERTIFICATE"));
        let compose = "POST vm-hosts/1/?op=compose";
        let id =
            sandbox.id(&format!("{compose} hostname=vm cores=30 memory=4096 storage=a:20,b:5"));
        sandbox.control(&format!("POST hardware/{id}/commissioned"));
        let vm = sandbox.ok(&format!("POST machines/{id}/?op=deploy"));
        assert_eq!(
            json!([
                vm["cpu_count"],
                vm["memory"],
                vm["storage"],
                vm["pod"]["name"],
                vm["tag_names"]
            ]),
            json!([30, 4096, 25_000.0, "lxd", ["fast", "pod-console-logging"]])
        );
        sandbox.refused(&format!("{compose} hostname=vm"), 400, "already exists");
        sandbox.refused(&format!("{compose} cores=3"), 503, "there are 2 available resources");
        sandbox.refused(&format!("{compose} storage=2000"), 503, "Not enough space");
        sandbox.ok("PUT vm-hosts/1/ cpu_over_commit_ratio=2");
        sandbox.ok(&format!("{compose} hostname=more cores=3"));
        assert_eq!(sandbox.ok("GET vm-hosts/1/")["available"]["cores"], -1);
        sandbox.refused("PUT vm-hosts/1/ type=virsh", 400, "Cannot change the type");
        sandbox.ok(&format!("DELETE machines/{id}/"));
        assert_eq!(guests(&sandbox), json!(["more"]));
    }
}

#[test]
fn only_a_refresh_says_that_a_host_cannot_be_reached() {
    let sandbox = Sandbox::start("");
    sandbox.control(
        r#"POST hypervisors/192.0.2.5 {"reachable": false, "password": "right", "cores": 8}"#,
    );
    assert_eq!(sandbox.ok(VIRSH)["total"]["cores"], 0);
    sandbox.refused(&VIRSH.replace("kvm", "twin"), 400, "Pod kvm with type and parameters");
    sandbox.refused("POST vm-hosts/1/?op=compose", 400, "does not support composability");
    sandbox.refused("POST vm-hosts/1/?op=refresh", 503, "Failed to login");
    sandbox.control(r#"POST hypervisors/192.0.2.5 {"reachable": true}"#);
    sandbox.refused("POST vm-hosts/1/?op=refresh", 503, "Failed to login");
    assert_eq!(sandbox.ok("PUT vm-hosts/1/ power_pass=right")["total"]["cores"], 8);
    assert_eq!(sandbox.try_as("user", "GET vm-hosts/1/?op=parameters").unwrap().status, 403);
}

#[test]
fn deleting_a_host_deletes_its_machines_and_only_decompose_its_vms() {
    let sandbox = Sandbox::start("--hardware-millis 0");
    sandbox.ok(VIRSH);
    let id = sandbox.id("POST vm-hosts/1/?op=compose hostname=vm");
    sandbox.ok(&format!("POST machines/{id}/?op=deploy"));
    sandbox.ok("DELETE vm-hosts/1/");
    assert_eq!((sandbox.ok("GET machines/"), guests(&sandbox)), (json!([]), json!(["vm"])));
    // A host that is registered again commissions the VMs that it finds.
    sandbox.ok(VIRSH);
    assert_eq!(sandbox.each("GET machines/?hostname=vm", "status_name"), json!(["Ready"]));
    sandbox.ok("DELETE vm-hosts/2/?decompose=true");
    assert_eq!((sandbox.ok("GET machines/"), guests(&sandbox)), (json!([]), json!([])));
}

#[test]
fn an_allocation_composes_a_vm_that_its_release_destroys() {
    let sandbox = Sandbox::start("--hardware-millis 0");
    sandbox.ok(VIRSH);
    sandbox.refused("POST machines/?op=allocate not_pod_type=virsh", 409, "No available machine");
    let id = sandbox.id("POST machines/?op=allocate cpu_count=2");
    assert_eq!(sandbox.ok(&format!("POST machines/{id}/?op=deploy"))["cpu_count"], 2);
    sandbox.ok(&format!("POST machines/{id}/?op=release"));
    assert_eq!((sandbox.ok("GET machines/"), guests(&sandbox)), (json!([]), json!([])));
}

#[test]
fn a_deployment_registers_a_host_that_holds_its_machine() {
    let sandbox = Sandbox::start("--machines 1 --hardware-millis 0");
    let id = sandbox.machine(1);
    let deploy = format!("POST machines/{id}/?op=deploy register_vmhost=true install_kvm=true");
    assert_eq!(sandbox.try_as("user", &deploy).unwrap().status, 403);
    sandbox.ok(&deploy);
    assert_eq!(sandbox.each("GET vm-hosts/", "name"), json!(["node-0001-lxd", "node-0001-virsh"]));
    let host = sandbox.ok("GET vm-hosts/1/");
    assert_eq!(json!([host["host"]["system_id"], host["total"]["cores"]]), json!([id, 4]));

    let interfaces = format!("GET nodes/{id}/interfaces/");
    assert_eq!(sandbox.each(&interfaces, "name"), json!(["eth0", "eth1", "eth2", "br-eth0"]));

    let compose = "POST vm-hosts/1/?op=compose interfaces=lan:ip=10.20.5.5";
    sandbox.refused(compose, 400, "MAAS DHCP must be enabled");
    sandbox.ok("POST ipranges/ type=dynamic start_ip=10.20.9.1 end_ip=10.20.9.99");
    let rack = sandbox.each("GET rackcontrollers/", "system_id");
    sandbox.ok(&format!("PUT fabrics/0/vlans/0/ dhcp_on=true primary_rack={}", text(&rack[0])));
    sandbox.refused("POST vm-hosts/1/?op=compose interfaces=lan:vid=7", 400, "does not match");
    let vm = sandbox.ok(&format!("GET machines/{}/", sandbox.id(compose)));
    assert_eq!(
        json!([vm["boot_interface"]["name"], vm["ip_addresses"]]),
        json!(["lan", ["10.20.5.5"]])
    );

    let release = format!("POST machines/?op=release machines={id}");
    for line in [&release, &format!("DELETE machines/{id}/")] {
        sandbox.refused(line, 400, "VM hosts must be removed first");
    }
    sandbox.ok("DELETE vm-hosts/1/");
    sandbox.ok("DELETE vm-hosts/2/");
    assert_eq!(sandbox.ok(&release), json!([id]));
    assert_eq!(sandbox.each(&interfaces, "name"), json!(["eth0", "eth1", "eth2"]));
}
