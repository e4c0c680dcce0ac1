//! `maas_ssh_keys`.

use base64::prelude::{BASE64_STANDARD, Engine};
use maas_harness::Action::{Create, Delete, Replace, Update};
use maas_harness::{Api, Lifecycle, Setup, Step, Workspace, items, json, text};

const KEYS: &str = "account/prefs/sshkeys/";

fn key(number: u8) -> String {
    let data = [b"\0\0\0\x0bssh-ed25519\0\0\0\x20".as_slice(), &[number; 32]].concat();
    format!("ssh-ed25519 {} key-{number}", BASE64_STANDARD.encode(data))
}

fn block(arguments: &str) -> String {
    format!("resource \"maas_ssh_keys\" \"a\" {{\n{arguments}\n}}\n")
}

fn listed(numbers: &[u8], more: &str) -> String {
    block(&format!("keys = {}\n{more}", json!(Vec::from_iter(numbers.iter().map(|it| key(*it))))))
}

fn held(api: &Api) -> Vec<String> {
    let mut all = Vec::from_iter(items(&api.get(KEYS)).iter().map(|it| text(&it["key"])));
    all.sort();
    all
}

#[test]
fn keys_and_sources_change_in_place() {
    let maas = Setup::new().needs(maas_harness::Need::Simulator).start_sandbox();
    let source = "resource \"maas_ssh_keys\" \"b\" { keysource = \"gh:alice\" }";
    let count = |expected: usize| {
        Step::check(move |at| assert_eq!(held(&at.workspace.maas.api).len(), expected))
    };
    let private = block("keys = [\"-----BEGIN OPENSSH PRIVATE KEY-----\"]");
    Lifecycle::new(&maas).run([
        Step::fail(private, &[("keys", "one public key")]),
        Step::apply(listed(&[1, 2], ""), &[("*", Create)]),
        Step::apply(listed(&[2, 1], "").replace("key-1", " key-1\\n"), &[]),
        Step::apply(listed(&[2, 3], "user = \"admin\""), &[("*", Update)]),
        Step::check(|_| assert_eq!(held(&maas.api), [key(2), key(3)])),
        Step::fail(block("keysource = \"gh:keyless\""), &[("keysource", "no SSH keys")]),
        count(2),
        Step::apply(block("keysource = \"alice\""), &[("*", Update)]),
        count(1),
        Step::apply(listed(&[], ""), &[("*", Update)]),
        count(0),
        Step::apply(listed(&[1, 2], "") + source, &[("maas_ssh_keys.a", Update), ("*", Create)]),
        count(4),
    ]);
    assert_eq!(held(&maas.api), [""; 0]);
}

#[test]
fn destroy_leaves_the_keys_that_an_ordinary_user_had() {
    let maas = Setup::new().needs(maas_harness::Need::Simulator).start_sandbox();
    let (user, mut workspace) = (maas.user(), Workspace::new(&maas));
    let publish = |keys| maas.sandbox().control("POST", "ssh-keys", json!({"gh:carol": keys}));
    user.post(KEYS, &[("key", &(key(1) + "\n"))]);
    publish(vec![key(3)]);
    user.post(&format!("{KEYS}?op=import"), &[("keysource", "gh:carol")]);
    publish(vec![key(3), key(4)]);
    let before = held(&user);
    let source = "resource \"maas_ssh_keys\" \"b\" { keysource = \"gh:carol\" }";
    let lost =
        json!({"fault": "drop", "when": "after", "method": "POST", "path": KEYS, "count": 2});
    maas.sandbox().inject(lost);
    workspace.env("MAAS_API_KEY", &user.key).config(&(listed(&[1, 2], "") + source));
    workspace.apply().assert_ok();
    assert_eq!(held(&user), [key(1) + "\n", key(2), key(3), key(4)]);
    assert_eq!(items(&workspace.state()["maas_ssh_keys.b"]["keys"]).len(), 2);
    workspace.plan().assert_empty();
    workspace.destroy().assert_ok();
    assert_eq!(held(&user), before);
}

#[test]
fn another_users_keys_are_added_and_never_seem_to_be_revoked() {
    let maas = Setup::new().needs(maas_harness::Need::Simulator).start_sandbox();
    let (user, workspace, theirs) = (maas.user(), Workspace::new(&maas), "user = \"user\"");
    user.post(KEYS, &[("key", &key(1))]);
    workspace.config(&listed(&[1, 2, 3], theirs)).apply().assert_ok();
    assert_eq!((held(&user), held(&maas.api)), (vec![key(1), key(2), key(3)], vec![]));
    workspace.plan().assert_empty();
    maas.without_writes(|| {
        let source = block("keysource = \"gh:alice\"\nuser = \"user\"");
        workspace.config(&source).apply().assert_errors(&[("keysource", "for another user")]);
        let fewer = workspace.config(&listed(&[1, 2], theirs)).apply();
        fewer.assert_errors(&[("keys", "would stay valid: 3")]);
        workspace.config("").apply().assert_errors(&[("", "would stay valid: 2, 3")]);
    });
    user.delete(&format!("{KEYS}3/"));
    workspace.config(&listed(&[1, 2, 4], theirs)).apply().assert_ok();
    let flags = ["apply", "-json", "-auto-approve", "-replace=maas_ssh_keys.a"];
    workspace.run(&flags).assert_ok();
    assert_eq!(held(&user), [key(1), key(2), key(4)]);
    workspace.config(&listed(&[1, 2], theirs)).apply().assert_ok().assert_warning(&key(4));
    workspace.destroy().assert_ok().assert_warning(&key(2));
}

#[test]
fn keys_follow_their_user_through_a_replacement_and_a_destroy() {
    let maas = Setup::new().start_sandbox();
    let config = |email: &str, keys: &[u8]| {
        format!("resource \"maas_user\" \"a\" {{\n name = \"alice\"\n email = \"{email}\"\n")
            + "password_wo = \"p\"\n}\n"
            + &listed(keys, "user = maas_user.a.id")
    };
    Lifecycle::new(&maas).run([
        Step::apply(config("a@example.com", &[1, 2]), &[("*", Create)]),
        Step::apply(config("b@example.com", &[2]), &[("*", Replace)]),
        Step::allow_warning("loses all keys"),
        Step::apply("# Nothing", &[("*", Delete)]),
        Step::apply(config("b@example.com", &[2]), &[("*", Create)]),
    ]);
}
