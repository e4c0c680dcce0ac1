//! A state file together with the writes that made its objects, so that a later test can open it
//! against the same MAAS without the provider that wrote it.
//!
//! A recording is a folder with `state.json` and `writes.txt`. Each line of the second is a write:
//! the reply's status, the method, the path and the form.

mod relay;

use std::fs;
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use crate::{Maas, Need, Setup, State, Workspace, items};

const STATE: &str = "state.json";
const MULTIPART: &str = "multipart/form-data";
const WRITES: &str = "writes.txt";
/// A GET that counts as a write, since MAAS stores the answer.
const POWER_QUERY: &str = "query_power_state";

/// The sandbox that every recording starts from. Its seed makes the system ids repeat.
pub fn setup() -> Setup {
    let arguments = ["--seed=1", "--hardware-millis=0", "--windows"];
    Setup::new().version("3.7").machines(4).needs(Need::Rack).sandbox_arguments(&arguments)
}

/// Applies the workspace one resource at a time, and saves the recording in `folder`.
pub fn record(workspace: &mut Workspace, folder: &Path) {
    let maas = workspace.maas;
    let (sender, forms) = mpsc::channel();
    workspace.env("MAAS_API_URL", &relay::start(&maas.api.url, sender));
    let (run, requests) = (maas.sandbox())
        .record(|| workspace.run(&["apply", "-json", "-auto-approve", "-parallelism=1"]));
    run.assert_ok();
    let replies =
        requests.into_iter().filter(|it| it.is_write() || it.op.as_deref() == Some(POWER_QUERY));
    // A run deletes its recovery records again.
    let writes = replies.zip(forms.try_iter()).filter(|(_, form)| !is_of_files(form));
    let lines = writes.map(|(it, form)| format!("{} {form}\n", it.status));
    fs::create_dir_all(folder).expect("create the recording's folder");
    fs::write(folder.join(WRITES), lines.collect::<String>()).expect("save the writes");
    save_state(workspace, folder);
}

fn is_of_files(write: &str) -> bool {
    write.split(' ').nth(1).is_some_and(|path| path.starts_with("files/"))
}

pub fn save_state(workspace: &Workspace, folder: &Path) {
    fs::write(folder.join(STATE), workspace.state().raw).expect("save the state");
}

/// Sends the recorded writes to a sandbox from [`setup`], and gives the recorded state.
pub fn replay(maas: &Maas, folder: &Path) -> State {
    for line in read(&folder.join(WRITES)).lines() {
        let mut parts = line.split(' ');
        let [status, method, path, form] = [(); 4].map(|()| parts.next().unwrap_or_default());
        let form: Vec<_> = form_urlencoded::parse(form.as_bytes()).collect();
        let form: Vec<_> = form.iter().map(|(name, value)| (&**name, &**value)).collect();
        let reply = match form[..] {
            [(kind, body)] if kind.starts_with(MULTIPART) => {
                maas.api.try_send_body(method, path, kind, body.to_owned()).expect("a reply")
            }
            _ => maas.api.send(method, path, &form),
        };
        assert_eq!(reply.status.to_string(), status, "{line}\n{}", reply.body);
        if reply.body.get("system_id").is_some() || path.starts_with("boot-") {
            wait_for_hardware(maas);
        }
    }
    State::parse(read(&folder.join(STATE)))
}

#[track_caller]
pub fn read(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

fn wait_for_hardware(maas: &Maas) {
    let busy = "machines/?status=commissioning&status=testing&status=deploying&status=releasing";
    let is_idle = |_| {
        thread::sleep(Duration::from_millis(5));
        items(&maas.api.get(busy)).is_empty()
            && maas.api.get("boot-resources/?op=is_importing") == false
    };
    assert!((0..10_000).any(is_idle), "a machine or the region stays busy");
}
