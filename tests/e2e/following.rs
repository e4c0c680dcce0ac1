//! A running HAProxy gets its backends from the records in MAAS, which BIND serves on loopback.

use std::collections::BTreeSet;
use std::fs::{self, Permissions};
use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::thread;
use std::time::Duration;

use maas_harness::{Maas, Need, Setup, Value, Workspace, items, json, text};

use crate::programs::{Server, debian, free_port, outcome, server, tool};

const LB: &str = "127.0.19.1";
const BOOTSTRAP: &str = "127.0.19.2";
const CONTROL_PLANE: &str = "127.0.19.3";
const WORKERS: [&str; 2] = ["127.0.19.4", "127.0.19.5"];

const CONFIGURATION: &str = r#"
  variable "lb" { type = string }
  variable "api" { type = list(string) }
  variable "ingress" { type = list(string) }
  module "lb" {
    source = "../../modules/lb"

    lb_ip_address             = var.lb
    api_backend_addresses     = var.api
    ingress_backend_addresses = var.ingress
    cluster_domain            = "maas"
  }
  module "lb_records" {
    source = "../../modules/lb/records"

    zone_id = "maas"
    records = module.lb.backend_records
  }
  output "lb" { value = module.lb }"#;

/// The load balancer's files in a folder, with free ports in place of the cluster's.
struct Host {
    folder: tempfile::TempDir,
    dns_port: u16,
    ports: [(u16, u16); 4],
}

impl Host {
    fn boot(user_data: &str) -> Host {
        let held = [6443, 22623, 80, 443].map(|port| (port, TcpListener::bind((LB, 0)).unwrap()));
        let ports = held.each_ref().map(|(port, it)| (*port, it.local_addr().unwrap().port()));
        let host = Host { folder: tempfile::tempdir().unwrap(), dns_port: free_port(), ports };
        let user_data: Value = serde_norway::from_str(user_data).unwrap();
        for file in items(&user_data["write_files"]) {
            host.write(text(&file["path"]).rsplit('/').next().unwrap(), &text(&file["content"]));
        }
        host.write("haproxy.cfg", &host.adapt(&host.read("first-boot.cfg")));
        let (dig, port) = (tool("debian/usr/bin/dig"), host.dns_port);
        host.write("dig", &format!("#!/bin/sh\nexec {dig:?} -r @127.0.0.1 -p {port} \"$@\"\n"));
        host.write(
            "systemctl",
            "#!/bin/sh\n[ \"$1\" = reload-or-restart ] || exit 0\n\
             [ ! -e broken ] && echo reloaded && kill -USR2 \"$(cat haproxy.pid)\"\n",
        );
        host
    }

    fn path(&self) -> &Path {
        self.folder.path()
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path().join(name)).unwrap()
    }

    fn write(&self, name: &str, content: &str) {
        fs::write(self.path().join(name), content).unwrap();
        fs::set_permissions(self.path().join(name), Permissions::from_mode(0o755)).unwrap();
    }

    /// A configuration that needs neither root nor syslog, and has a socket to ask for its servers.
    fn adapt(&self, config: &str) -> String {
        let mut config = config
            .replace("log /dev/log local0", "log stderr local0")
            .replace("maxconn 20000", "maxconn 100")
            .replace("  uid 65534\n  gid 65534\n", "  stats socket unix@stats\n");
        for (port, free) in self.ports {
            for before in [':', ' '] {
                config = config.replace(&format!("{before}{port}\n"), &format!("{before}{free}\n"));
            }
        }
        config
    }

    fn run(&self, script: &str, arguments: &[&str]) -> Result<String, String> {
        let programs = tool("debian/usr/sbin");
        let path = format!("{}:{}:/usr/bin:/bin", self.path().display(), programs.display());
        let mut command = debian("/bin/sh");
        outcome(command.arg(script).args(arguments).env("PATH", path).current_dir(self.path()))
    }

    fn follow(&self) -> Result<String, String> {
        self.run("follow-backends", &["haproxy.cfg"])
    }

    fn start_haproxy(&self) -> Server {
        let mut command = server("debian/usr/sbin/haproxy");
        command.args(["-W", "-p", "haproxy.pid", "-f", "haproxy.cfg"]).current_dir(self.path());
        Server::start(&mut command)
    }

    fn start_bind(&self, records: &str) -> Server {
        let head = "$TTL 10\n@ SOA ns.invalid. nobody.invalid. 1 600 1800 604800 10";
        self.write("zone", &format!("{head}\n@ NS ns.invalid.\nready TXT yes\n{records}"));
        let config = format!(
            r#"options {{
                 listen-on port {} {{ 127.0.0.1; }}; listen-on-v6 {{ none; }};
                 recursion no; dnssec-validation no; notify no;
                 pid-file none; session-keyfile none;
               }};
               controls {{ }};
               zone "maas" {{ type primary; file "zone"; }};"#,
            self.dns_port
        );
        self.write("named.conf", &config);
        let mut command = server("debian/usr/sbin/named");
        command.args(["-g", "-n", "1", "-c", "named.conf"]).current_dir(self.path());
        let mut bind = Server::start(&mut command);
        let ask = || self.run("dig", &["+short", "+time=1", "+tries=1", "ready.maas.", "TXT"]);
        bind.wait_until(|| ask().is_ok_and(|answer| answer.contains("\"yes\"")));
        bind
    }

    /// The addresses that the running HAProxy has for a service.
    fn backends(&self, service: &str) -> Option<BTreeSet<String>> {
        let (mut socket, mut table) =
            (UnixStream::connect(self.path().join("stats")).ok()?, String::new());
        socket.write_all(format!("show servers state {service}\n").as_bytes()).ok()?;
        socket.read_to_string(&mut table).ok()?;
        let rows = table.strip_prefix("1\n#")?.lines().skip(1);
        Some(rows.filter_map(|row| row.split(' ').nth(4)).map(str::to_owned).collect())
    }

    #[track_caller]
    fn expect(&self, haproxy: &mut Server, api: &[&str], ingress: &[&str]) {
        let services = ["api", "machine-config", "ingress-http", "ingress-https"];
        for (service, addresses) in services.into_iter().zip([api, api, ingress, ingress]) {
            let expected = Some(BTreeSet::from_iter(addresses.iter().map(|it| it.to_string())));
            haproxy.wait_until(|| self.backends(service) == expected);
        }
    }
}

/// MAAS's TXT records, as it writes them in a zone file.
fn records(maas: &Maas) -> String {
    let line = |it: &Value| format!("{}. TXT {}\n", text(&it["fqdn"]), text(&it["rrdata"]));
    items(&maas.api.get("dnsresourcerecords/?rrtype=TXT")).iter().map(line).collect()
}

/// A worker that answers each connection with its own address.
fn start_worker(address: &'static str, port: u16) {
    let listener = TcpListener::bind((address, port)).unwrap();
    thread::spawn(move || {
        for mut connection in listener.incoming().flatten() {
            let _ = connection.write_all(address.as_bytes());
        }
    });
}

fn answer(port: u16) -> String {
    let mut answer = String::new();
    let _ = TcpStream::connect((LB, port)).and_then(|mut it| it.read_to_string(&mut answer));
    answer
}

#[test]
fn a_running_haproxy_follows_the_backends_in_dns() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).start() else { return };
    let workspace = Workspace::new(&maas);
    workspace.config(CONFIGURATION);
    let apply = |api: &[&str], ingress: &[&str]| {
        workspace.variables(json!({"lb": LB, "api": api, "ingress": ingress})).apply().assert_ok();
        workspace.state().output("lb").clone()
    };
    let first = apply(&[BOOTSTRAP, CONTROL_PLANE], &WORKERS[..1]);
    let host = Host::boot(&text(&first["user_data"]));
    let http = host.ports[2].1;
    for address in WORKERS {
        start_worker(address, http);
    }
    let mut haproxy = host.start_haproxy();
    haproxy.wait_until(|| answer(http) == WORKERS[0]);
    let bind = host.start_bind(&records(&maas));
    assert_eq!(host.follow().unwrap(), "");
    drop(bind);

    // The long list needs DNS over TCP.
    let long = Vec::from_iter((1..=200).map(|number| format!("127.0.20.{number}")));
    let long = Vec::from_iter(long.iter().map(String::as_str).chain(["::1"]));
    for ingress in [&long[..], &WORKERS[..0], &WORKERS[1..]] {
        let module = apply(&[CONTROL_PLANE], ingress);
        let _bind = host.start_bind(&records(&maas));
        host.follow().unwrap();
        assert_eq!(host.read("haproxy.cfg"), host.adapt(&text(&module["haproxy_config"])));
        host.expect(&mut haproxy, &[CONTROL_PLANE], ingress);
    }
    haproxy.wait_until(|| answer(http) == WORKERS[1]);

    let config = host.read("haproxy.cfg");
    for wrong in [
        "",
        "_ingress-backends TXT \"127.0.19.9\"\n",
        "_ingress-backends TXT \"backends 127.0.19.9 backup\"\n",
        "_ingress-backends TXT \"backends 127.0.19.9\\010  disabled\"\n",
        "_ingress-backends TXT \"backends\"\n_ingress-backends TXT \"backends 127.0.19.9\"\n",
    ] {
        let _bind = host.start_bind(wrong);
        assert!(host.follow().unwrap().contains("no list of backends for _ingress"), "{wrong}");
        assert_eq!(host.read("haproxy.cfg"), config, "{wrong}");
    }

    // With DNS down, HAProxy starts with the last list, and not that of its first boot.
    assert!(host.follow().unwrap().contains("no list of backends for _api"));
    drop(haproxy);
    let has_ended = |_| {
        thread::sleep(Duration::from_millis(200));
        host.backends("api").is_none()
    };
    assert!((0..900).any(has_ended), "HAProxy's worker outlived its master");
    let mut haproxy = host.start_haproxy();
    host.expect(&mut haproxy, &[CONTROL_PLANE], &WORKERS[1..]);
    haproxy.wait_until(|| answer(http) == WORKERS[1]);

    // A reload that fails is tried again.
    apply(&[CONTROL_PLANE], &WORKERS);
    let _bind = host.start_bind(&records(&maas));
    host.write("broken", "");
    host.follow().unwrap_err();
    fs::remove_file(host.path().join("broken")).unwrap();
    assert!(host.follow().unwrap().contains("reloaded"));
    host.expect(&mut haproxy, &[CONTROL_PLANE], &WORKERS);
    assert_eq!(host.follow().unwrap(), "");
}
