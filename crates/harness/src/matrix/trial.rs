//! One sandbox and one workspace, with the checks that hold after every step of the matrix.

use crate::oracle::World;
use crate::{Maas, Run, Workspace, allow_warnings, items};

pub(super) struct Trial<'a> {
    pub workspace: Workspace<'a>,
    /// All of MAAS before anything was applied.
    pub start: World,
    ignored: &'a [&'a str],
}

impl<'a> Trial<'a> {
    pub fn new(maas: &'a Maas, locals: &str, ignored: &'a [&'a str]) -> Trial<'a> {
        // The samples change what the site has.
        allow_warnings(&[
            "This takes over",
            "removes the tag \"theirs\"",
            "The default domain changes",
        ]);
        let workspace = Workspace::new(maas);
        workspace.write("site.tf", locals);
        Trial { workspace, start: World::of(&maas.api).without(ignored), ignored }
    }

    pub fn world(&self) -> World {
        World::of(&self.workspace.maas.api).without(self.ignored)
    }

    pub fn adopt(&self, adopts: bool) -> &Self {
        self.workspace.provider(&format!("adopt_existing = {adopts}"));
        self
    }

    /// An apply that may fail.
    pub fn attempt(&self, config: &str, arguments: &[&str]) -> Run {
        self.workspace
            .config(config)
            .run(&[&["apply", "-json", "-auto-approve"], arguments].concat())
    }

    #[track_caller]
    pub fn apply(&self, config: &str, arguments: &[&str]) -> Run {
        let run = self.attempt(config, arguments);
        run.assert_ok();
        run
    }

    /// Demands that MAAS holds just what `wanted` does, and that nothing of the site came to harm.
    #[track_caller]
    pub fn expect(&self, run: &Run, wanted: &World) {
        let (maas, now) = (self.workspace.maas, self.world());
        let mut problems = [now.differences(wanted), now.remade_since(&self.start)].concat();
        let mut switched = maas.sandbox().power_log();
        switched.retain(|action| maas.machines[1..].contains(&action.system_id));
        problems.extend(switched.iter().map(|action| format!("a bystander got {action:?}")));
        run.check(problems.is_empty(), problems.join("\n"));
    }

    /// Destroys everything, which must leave `wanted` and none of the provider's notes.
    #[track_caller]
    pub fn destroy(&self, wanted: &World) {
        let run = self.apply("", &[]);
        self.expect(&run, wanted);
        let files = self.workspace.maas.api.get("files/");
        run.check(items(&files).is_empty(), format!("files are left in MAAS: {files}"));
    }

    /// Empties the state, and gives what it was.
    pub fn forget(&self) -> String {
        let state = self.workspace.state().raw;
        self.workspace.set_state("");
        state
    }
}
