//! Awkward text arrives in MAAS unchanged, or is refused.

use maas_harness::{EDIT_WINDOW, Setup, Workspace, allow_warnings, items, json, text};

use crate::picture::Picture;
use crate::{MAY_EDIT, deploy};

const TEXTS: [&str; 5] = [
    r#"say "hi" & 'bye' \ `now`"#,
    "a+b=c&op=release 100% %41%zz",
    "../machines/?op=release#x/",
    "one\ntwo\tthree",
    "naïve 名前 🖥 ${x} %{y}",
];

const VARIABLE: &str = r#"variable "texts" { type = list(string) }"#;

/// Type, the rest of its block, MAAS's list, and the field of both that takes the text.
const FREE_TEXT: [(&str, &str, &str, &str); 7] = [
    ("space", r#"name = "s${count.index}""#, "spaces/", "description"),
    ("zone", r#"name = "z${count.index}""#, "zones/", "description"),
    ("resource_pool", r#"name = "p${count.index}""#, "resourcepools/", "description"),
    ("tag", r#"name = "t${count.index}""#, "tags/", "comment"),
    ("subnet", "cidr = local.cidr[count.index]", "subnets/", "description"),
    ("iprange", "subnet = \"10.20.0.0/16\"\nsize = 1", "ipranges/", "comment"),
    (
        "machine",
        "pxe_mac_address = local.mac[count.index]\ndeployed = true",
        "machines/",
        "description",
    ),
];

fn resource(kind: &str, rest: &str, field: &str) -> String {
    format!(
        "\nresource \"maas_{kind}\" \"a\" {{
           count   = length(var.texts)
           {field} = var.texts[count.index]
           {rest}
         }}"
    )
}

#[test]
fn comments_and_passwords_arrive_unchanged() {
    allow_warnings(&["This takes over the power", EDIT_WINDOW]);
    let maas = Setup::new().machines(TEXTS.len()).start_sandbox();
    deploy(&maas, &maas.machines[0]);
    let mut config = VARIABLE.to_owned();
    config.extend(FREE_TEXT.map(|(kind, rest, _, field)| resource(kind, rest, field)));
    config += &resource(
        "power",
        "machine = local.machines[count.index]\npower_type = \"ipmi\"",
        "password",
    );
    // The edit window takes the first password out of MAAS, and puts it back.
    config += r#"
        resource "maas_interface_bond" "a" {
          machine = maas_power.a[0].id
          name    = "bond0"
          parents = ["eth1", "eth2"]
        }"#;
    let workspace = Workspace::new(&maas);
    workspace.provider(MAY_EDIT).variables(json!({"texts": TEXTS})).config(&config);
    workspace.apply().assert_ok();

    for (_, _, list, field) in FREE_TEXT {
        let held: Vec<_> = items(&maas.api.get(list)).iter().map(|it| text(&it[field])).collect();
        assert!(TEXTS.iter().all(|sent| held.iter().any(|it| it == sent)), "{list}: {held:#?}");
    }
    let bmcs = maas.api.get("machines/?op=power_parameters");
    assert_eq!(maas.machines.iter().map(|id| &bmcs[id]["power_pass"]).collect::<Vec<_>>(), TEXTS);
    workspace.plan().assert_empty();
}

#[test]
fn a_name_arrives_unchanged_or_is_refused_at_its_argument() {
    let maas = Setup::new().machines(1).start_sandbox();
    let before = Picture::of(&maas);
    let workspace = Workspace::new(&maas);
    workspace.variables(json!({"texts": TEXTS}));
    let name_of = |kind| resource(kind, "", "name");

    // The provider knows the rules for these names.
    let words = ["fabric", "space", "tag"];
    let run = workspace.config(&(VARIABLE.to_owned() + &words.map(name_of).concat())).apply();
    run.assert_errors(&[("name", ""); 3 * TEXTS.len()]);

    // For these it is MAAS that decides. A zone's name goes into URLs.
    let mut config = VARIABLE.to_owned() + &["zone", "resource_pool"].map(name_of).concat();
    config += &resource("subnet", "cidr = local.cidr[count.index]", "name");
    let run = workspace.config(&config).apply();
    let (errors, state) = (run.errors(), workspace.state());
    run.check(errors.iter().all(|error| error.is_at("name")), "an error points elsewhere");
    assert_eq!(errors.len() + state.managed().count(), 3 * TEXTS.len());
    maas_harness::oracle::assert_matches(&maas, &state);
    workspace.destroy().assert_ok();
    assert_eq!(Picture::of(&maas).differences(&before), [""; 0]);
}
