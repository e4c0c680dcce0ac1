//! The lifecycle matrix: all that Terraform and an operator can do to a resource beside a plain
//! apply. After each step, all of MAAS is compared with what it should be.

mod site;
mod trial;

use trial::Trial;

use crate::oracle::{Reader, World, kind};
use crate::{EDIT_WINDOW, Value, allow_warnings, text};

const ADDRESS: &str = "it";

/// Fails an apply after a replacement's create and before its destroy, if `var.command` is `false`.
const LATER: &str = r#"
variable "command" { default = "true" }
resource "terraform_data" "later" {
  lifecycle { replace_triggered_by = [TYPE.it] }
  provisioner "local-exec" { command = var.command }
}"#;

/// One resource, on the site that `site.rs` describes.
#[derive(Clone, Copy)]
pub struct Sample {
    pub type_name: &'static str,
    arguments: &'static str,
    finds: bool,
    is_found: bool,
    is_exclusive: bool,
    is_lasting: bool,
    has_id: bool,
    ignored: &'static [&'static str],
}

impl Sample {
    pub const fn new(type_name: &'static str, arguments: &'static str) -> Sample {
        Sample {
            type_name,
            arguments,
            finds: false,
            is_found: false,
            is_exclusive: false,
            is_lasting: false,
            has_id: true,
            ignored: &[],
        }
    }

    /// For a type where a second resource shares the first one's object, with or without
    /// `adopt_existing`, and leaves it on destroy. It deletes the object only if it imported it.
    pub const fn finding(self) -> Sample {
        Sample { finds: true, ..self }
    }

    /// Like [`Sample::finding`], but the second resource leaves the object even if it imported it.
    pub const fn found(self) -> Sample {
        Sample { is_found: true, has_id: false, ..self.finding() }
    }

    /// A second resource is refused even with `adopt_existing`.
    pub const fn exclusive(self) -> Sample {
        Sample { is_exclusive: true, ..self }
    }

    /// Destroy changes nothing.
    pub const fn lasting(self) -> Sample {
        Sample { is_lasting: true, ..self.found() }
    }

    /// Nothing in MAAS tells the object from one that was made in its place.
    pub const fn without_id(self) -> Sample {
        Sample { has_id: false, ..self }
    }

    /// Facts that MAAS itself changes for good, by a part of their paths.
    pub const fn ignoring(self, ignored: &'static [&'static str]) -> Sample {
        Sample { ignored, ..self }
    }

    fn config(&self, more: &str) -> String {
        format!(
            "resource \"{}\" \"{ADDRESS}\" {{\n{}\n{more}\n}}\n",
            self.type_name, self.arguments
        )
    }

    fn keyed(&self, key: &str) -> String {
        self.config(&format!("for_each = toset([\"{key}\"])"))
    }

    fn address(&self) -> String {
        format!("{}.{ADDRESS}", self.type_name)
    }

    /// Runs every row of the matrix.
    pub fn run(&self) {
        // Several rows let two states hold one instance.
        allow_warnings(&["The machine was released", "The machine was taken by somebody else"]);
        allow_warnings(&["Replacing a tainted instance releases", "loses all keys"]);
        let (maas, locals) = site::start();
        let trial = Trial::new(&maas, &locals, self.ignored);
        let run = trial.apply(&self.config(""), &[]);
        let applied = trial.world();
        run.check(!applied.differences(&trial.start).is_empty(), "the sample changes nothing");
        let destroyed = if self.is_lasting { applied.clone() } else { trial.start.clone() };
        let rows = Rows { sample: self, trial, applied, destroyed };
        for (name, row) in [
            ("taint and -replace", Rows::replace as fn(&_)),
            ("create_before_destroy", Rows::create_before_destroy),
            ("a deposed object that is left over", Rows::deposed),
            ("changed for_each keys", Rows::changed_keys),
            ("import, then destroy", Rows::import),
            ("takeover", Rows::takeover),
            ("a saved create, after somebody else's", Rows::saved_create),
            ("a saved destroy, after somebody else's create", Rows::saved_destroy),
            ("a saved plan, after somebody else's deployment", Rows::saved_for_free_machine),
        ] {
            println!("matrix: {name}");
            rows.trial.adopt(false);
            row(&rows);
        }
    }

    /// Moves what this sample makes to `other`, which asks for the same, in each order.
    pub fn run_move_to(&self, other: &Sample) {
        let (maas, locals) = site::start();
        let trial = Trial::new(&maas, &locals, other.ignored);
        let (old, new) = (self.config(""), other.config("").replace("\"it\"", "\"heir\""));
        trial.adopt(true).apply(&new, &[]);
        let wanted = trial.world();
        trial.destroy(&trial.start);
        for (name, between) in [("at once", None), ("in two applies", Some(old.clone() + &new))] {
            println!("matrix: a move {name}");
            trial.apply(&old, &[]);
            between.inspect(|both| drop(trial.apply(both, &[])));
            trial.expect(&trial.apply(&new, &[]), &wanted);
            trial.workspace.plan().assert_empty();
            trial.destroy(&trial.start);
        }
    }
}

/// Each row ends with an empty state, and with MAAS as `destroyed`.
struct Rows<'a> {
    sample: &'a Sample,
    trial: Trial<'a>,
    applied: World,
    destroyed: World,
}

impl Rows<'_> {
    #[track_caller]
    fn apply(&self, config: &str, arguments: &[&str]) {
        self.trial.expect(&self.trial.apply(config, arguments), &self.applied);
    }

    /// An apply in which a second resource meets the first one's object. It may be refused unless
    /// it `must_work`, and must change nothing either way.
    #[track_caller]
    fn apply_over_existing(&self, config: &str, arguments: &[&str], must_work: bool) -> bool {
        let run = self.trial.attempt(config, arguments);
        if must_work && !self.sample.is_exclusive {
            run.assert_ok();
        }
        self.trial.expect(&run, &self.applied);
        run.succeeded()
    }

    #[track_caller]
    fn settle_and_destroy(&self) {
        self.trial.workspace.maas.without_writes(|| self.trial.workspace.plan()).assert_empty();
        self.trial.destroy(&self.destroyed);
    }

    fn replace_flag(&self) -> String {
        format!("-replace={}", self.sample.address())
    }

    /// This row comes first, and finds the sample applied.
    fn replace(&self) {
        let config = self.sample.config("");
        self.trial.workspace.run(&["taint", &self.sample.address()]).assert_ok();
        self.apply(&config, &[]);
        self.apply(&config, &[&self.replace_flag()]);
        // The hardest case: the provider gets a tainted object without refreshing it first.
        self.trial.workspace.run(&["taint", &self.sample.address()]).assert_ok();
        self.apply(&config, &["-refresh=false"]);
        self.settle_and_destroy();
    }

    fn create_before_destroy(&self) {
        let config = self.sample.config("lifecycle { create_before_destroy = true }");
        self.apply(&config, &[]);
        self.apply_over_existing(&config, &[&self.replace_flag()], self.sample.finds);
        self.trial.adopt(true);
        self.apply_over_existing(&config, &[&self.replace_flag()], true);
        self.settle_and_destroy();
    }

    fn deposed(&self) {
        let config = self.sample.config("lifecycle { create_before_destroy = true }")
            + &LATER.replace("TYPE", self.sample.type_name);
        self.trial.adopt(true);
        self.apply(&config, &[]);
        self.apply_over_existing(&config, &[&self.replace_flag(), "-var=command=false"], false);
        let is_left = self.trial.workspace.state().raw.contains("\"deposed\"");
        assert!(is_left || self.sample.is_exclusive, "no deposed object was left over");
        self.apply(&config, &[]);
        self.settle_and_destroy();
    }

    fn changed_keys(&self) {
        let [a, b, c] = ["a", "b", "c"].map(|key| self.sample.keyed(key));
        self.trial.adopt(true);
        self.apply(&a, &[]);
        // Side by side, in whichever order Terraform takes them.
        let run = self.trial.attempt(&b, &[]);
        if self.sample.is_exclusive && !run.succeeded() {
            self.apply(&b, &[]);
        } else {
            self.trial.expect(run.assert_ok(), &self.applied);
        }
        // The new one first, and the old one in a later run.
        let both = self.sample.config("for_each = toset([\"b\", \"c\"])");
        if self.apply_over_existing(&both, &[], true) {
            self.apply(&c, &[]);
        } else {
            self.trial.workspace.config(&b);
        }
        self.settle_and_destroy();
    }

    /// Destroys through a second resource, and then through the `first`, which is given by its state.
    #[track_caller]
    fn destroy_both(&self, first: &str, is_left: bool) {
        self.trial.destroy(if is_left { &self.applied } else { &self.destroyed });
        self.trial.workspace.set_state(first);
        self.trial.destroy(&self.destroyed);
    }

    fn import(&self) {
        let (config, workspace) = (self.sample.config(""), &self.trial.workspace);
        self.apply(&config, &[]);
        let resource = workspace.state()[&self.sample.address()].clone();
        let object = kind(&resource).read(&Reader::new(&workspace.maas.api), &resource);
        let id = Value::from((kind(&resource).import_id)(&resource, &object.unwrap_or_default()));
        let first = self.trial.forget();
        let block = format!("import {{\n to = {}\n id = {id}\n}}\n", self.sample.address());
        workspace.maas.without_writes(|| self.apply(&(config + &block), &[]));
        self.destroy_both(&first, self.sample.is_found);
    }

    fn takeover(&self) {
        let config = self.sample.config("");
        self.apply(&config, &[]);
        let first = self.trial.forget();
        if self.apply_over_existing(&config, &[], self.sample.finds) {
            // Without `adopt_existing` it does not own the object, so its destroy must leave it.
            self.trial.destroy(&self.applied);
        }
        self.trial.adopt(true);
        if self.apply_over_existing(&config, &[], true) {
            self.destroy_both(&first, self.sample.finds);
        } else {
            self.trial.workspace.set_state(&first);
            self.trial.destroy(&self.destroyed);
        }
    }

    /// A plan that makes a new object must not take over one that has appeared since.
    fn saved_create(&self) {
        let (config, workspace) = (self.sample.config(""), &self.trial.workspace);
        self.trial.adopt(true).workspace.config(&config).save_plan().assert_ok();
        let theirs = workspace.fork();
        theirs.apply().assert_ok();
        self.trial.expect(&workspace.apply_saved(), &self.applied);
        self.trial.destroy(&self.applied);
        workspace.set_state(&theirs.state().raw);
        self.trial.destroy(&self.destroyed);
    }

    fn saved_destroy(&self) {
        if !self.sample.has_id {
            return;
        }
        let (config, workspace) = (self.sample.config(""), &self.trial.workspace);
        self.apply(&config, &[]);
        let theirs = workspace.fork();
        workspace.config("").save_plan().assert_ok();
        theirs.set_state(&workspace.state().raw);
        theirs.run(&["apply", "-json", "-auto-approve", &self.replace_flag()]).assert_ok();
        self.trial.expect(&workspace.apply_saved(), &self.applied);
        workspace.set_state(&theirs.state().raw);
        self.trial.destroy(&self.destroyed);
    }

    /// This row comes last, since it leaves the machine deployed.
    fn saved_for_free_machine(&self) {
        if !self.sample.arguments.contains("machine = \"node-0001\"") {
            return;
        }
        let (workspace, maas) = (&self.trial.workspace, self.trial.workspace.maas);
        workspace.provider("edit_deployed_machines = true");
        workspace.config(&self.sample.config("")).save_plan().assert_ok();
        let id = text(&maas.api.machine("node-0001")["system_id"]);
        maas.api.post(&format!("machines/{id}/?op=deploy"), &[]);
        maas.api.wait_for_status(&id, "Deployed");
        let run = maas.without_writes(|| workspace.apply_saved());
        run.assert_errors(&[("", "deployed by admin")]);
        run.allow_warning(EDIT_WINDOW).allow_warning("The apply fails unless");
    }
}
