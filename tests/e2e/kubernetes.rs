//! `examples/kamaji-pool` against a real kube-apiserver.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use maas_harness::{Need, Setup, Value, Workspace, cluster, json};
use reqwest::Method;

use crate::programs::{Server, check_user_data, free_port, tool, use_providers};

const TOKEN: &str = "loopback-only";

struct Kubernetes {
    url: String,
    _servers: [Server; 2],
}

impl Kubernetes {
    fn start(folder: &Path) -> Kubernetes {
        let [clients, peers] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port()));
        let etcd = Server::start(Command::new(tool("conda/bin/etcd")).current_dir(folder).args([
            format!("--listen-client-urls={clients}"),
            format!("--advertise-client-urls={clients}"),
            format!("--listen-peer-urls={peers}"),
            format!("--initial-advertise-peer-urls={peers}"),
            format!("--initial-cluster=default={peers}"),
        ]));

        let key = rcgen::KeyPair::generate().unwrap();
        fs::write(folder.join("accounts.key"), key.serialize_pem()).unwrap();
        fs::write(folder.join("accounts.pub"), key.public_key_pem()).unwrap();
        fs::write(folder.join("tokens.csv"), format!("{TOKEN},admin,1,system:masters\n")).unwrap();
        let port = free_port();
        let mut command = Command::new(tool("conda/bin/kube-apiserver"));
        command.current_dir(folder).args([
            &format!("--etcd-servers={clients}"),
            &format!("--secure-port={port}"),
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            "--cert-dir=certificates",
            "--token-auth-file=tokens.csv",
            "--service-account-issuer=https://127.0.0.1",
            "--service-account-key-file=accounts.pub",
            "--service-account-signing-key-file=accounts.key",
            "--service-cluster-ip-range=10.96.0.0/24",
        ]);
        let (mut api, url) = (Server::start(&mut command), format!("https://127.0.0.1:{port}"));
        api.wait_until(|| call(Method::GET, &format!("{url}/readyz"), &Value::Null).is_ok());
        Kubernetes { url, _servers: [api, etcd] }
    }

    fn kubeconfig(&self) -> String {
        let cluster = json!({"server": self.url, "insecure-skip-tls-verify": true});
        json!({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": cluster}],
            "users": [{"name": "test", "user": {"token": TOKEN}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        })
        .to_string()
    }

    /// As the node's kubelet would, with a label of its own.
    fn join(&self, name: &str) {
        let node = json!({"metadata": {"name": name, "labels": {"kubernetes.io/os": "linux"}}});
        call(Method::POST, &format!("{}/api/v1/nodes", self.url), &node).unwrap();
    }

    fn labels(&self, name: &str) -> Value {
        let node = call(Method::GET, &format!("{}/api/v1/nodes/{name}", self.url), &Value::Null);
        serde_json::from_str::<Value>(&node.unwrap()).unwrap()["metadata"]["labels"].take()
    }
}

fn call(method: Method, url: &str, body: &Value) -> reqwest::Result<String> {
    let client = reqwest::Client::builder().no_proxy().danger_accept_invalid_certs(true).build()?;
    let request = client.request(method, url).bearer_auth(TOKEN).body(maas_harness::text(body));
    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let reply = request.header("Content-Type", "application/json").send().await?;
        reply.error_for_status()?.text().await
    })
}

/// conda-forge keeps a provider in `NAME/VERSION/PLATFORM`.
fn provider(name: &str) -> PathBuf {
    let only_child =
        |folder: PathBuf| fs::read_dir(folder).unwrap().next().unwrap().unwrap().path();
    only_child(only_child(tool(&format!("conda/plugins/registry.terraform.io/hashicorp/{name}"))))
}

#[test]
fn the_pools_nodes_are_labelled() {
    let Some(maas) = Setup::new().needs(Need::Sandbox).machines(3).start() else { return };
    let folder = tempfile::tempdir().unwrap();
    let kubernetes = Kubernetes::start(folder.path());
    let workspace = Workspace::copy_of(&maas, "examples/kamaji-pool");
    use_providers(
        &workspace,
        &[("hashicorp/kubernetes", provider("kubernetes")), ("hashicorp/local", provider("local"))],
    );
    workspace.write("kubeconfig", kubernetes.kubeconfig()).write("keys.pub", "ssh-ed25519 AAAA\n");
    let configure = |not_joined: &[&str]| {
        workspace.variables(json!({
            "kubeconfig_path": "kubeconfig",
            "ssh_public_key_path": "keys.pub",
            "join_command": "kubeadm join 192.0.2.1:6443 --token canary",
            "not_joined": not_joined,
        }))
    };
    let names = [0, 1, 2].map(|number| format!("tenant-metal-node-0{number}"));

    configure(&["*"]).apply().assert_ok();
    check_user_data(&cluster::user_data(&maas, &names[0])).unwrap();
    names.iter().for_each(|name| kubernetes.join(name));
    maas.without_writes(|| configure(&[]).apply()).assert_ok();
    workspace.plan().assert_empty();

    for (name, zone) in names.iter().zip(["zone-a", "zone-b", "zone-c"]) {
        assert_eq!(
            kubernetes.labels(name),
            json!({
                "kubernetes.io/os": "linux",
                "node-pool": "metal",
                "node-role.kubernetes.io/worker": "",
                "topology.kubernetes.io/zone": zone,
            })
        );
    }
    let written = fs::read_to_string(workspace.dir().join("inventory.yaml")).unwrap();
    let inventory: Value = serde_norway::from_str(&written).unwrap();
    assert_eq!(inventory["workers"], json!(names));
    assert_eq!(inventory["ssh_node_hosts"][&names[2]], "10.20.0.102");
    assert!(!written.contains("canary") && !workspace.state().raw.contains("canary"));

    workspace.destroy().assert_ok();
    assert_eq!(kubernetes.labels(&names[0]), json!({"kubernetes.io/os": "linux"}));
}
