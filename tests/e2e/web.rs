//! A team's web server on loopback, with a throw-away CA: the CLIs take a mirror only over https.

use std::fs;
use std::net::TcpStream;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::Command;

use maas_harness::paths;
use tempfile::TempDir;

use crate::packages::ADDRESS;
use crate::pages::block;
use crate::programs::{Server, free_port, outcome};

pub struct Web {
    _server: Server,
    folder: TempDir,
    pub url: String,
}

impl Web {
    /// Serves each file and folder of `dist`.
    pub fn serve(dist: &Path) -> Web {
        let (folder, port) = (TempDir::new().unwrap(), free_port());
        for entry in fs::read_dir(dist).unwrap().map(Result::unwrap) {
            symlink(entry.path(), folder.path().join(entry.file_name())).unwrap();
        }
        for arguments in [
            "-subj /CN=ca -keyout ca.key -out ca.pem",
            "-subj /CN=server -keyout server.pem -out server.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
        ] {
            let mut openssl = Command::new("openssl");
            openssl.args("req -x509 -noenc -newkey ec -pkeyopt group:P-256".split(' '));
            outcome(openssl.args(arguments.split(' ')).current_dir(&folder)).unwrap();
        }
        let mut python = Command::new("/usr/bin/python3");
        python.arg(paths::repository().join("tests/e2e/web.py")).current_dir(&folder);
        let mut server = Server::start(python.args([&port.to_string(), "server.pem"]));
        server.wait_until(|| TcpStream::connect(("127.0.0.1", port)).is_ok());
        Web { _server: server, folder, url: format!("https://127.0.0.1:{port}") }
    }

    /// `ca.pem`, `server.pem` with its key, and the backend's `state` and `lock`.
    pub fn file(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// The guide's CLI configuration, for this server.
    pub fn cli_config(&self, address: &str) -> String {
        let config = block("docs/guides/installing.md", "For a team", "hcl");
        let config = config.replace("https://files.example.com", &self.url);
        assert!(config.contains(&self.url), "{config}");
        // So that a module with a wrong address fails, and is not looked for on the network.
        let config = config.replace(&format!("exclude = [{ADDRESS:?}]"), r#"exclude = ["*/*/*"]"#);
        assert!(config.contains("*/*/*"), "{config}");
        config.replace(ADDRESS, address)
    }
}
