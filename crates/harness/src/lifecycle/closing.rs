//! The checks that end every lifecycle test: import, drift, deletion from outside, and destroy.

use std::collections::HashMap;

use serde_json::Value;

use super::check_maas;
use crate::oracle::{self, OnDestroy, Reader, kind};
use crate::{Action, Api, Resource, Run, Workspace, items, text};

pub(super) struct Closing<'a> {
    workspace: &'a Workspace<'a>,
    api: &'a Api,
    left_alone: &'a [String],
    /// The arguments that each resource block sets. The state cannot tell them from computed ones.
    arguments: HashMap<String, Value>,
}

impl<'a> Closing<'a> {
    /// The workspace must have converged, and saved its last plan.
    pub(super) fn new(workspace: &'a Workspace<'a>, left_alone: &'a [String]) -> Closing<'a> {
        let mut arguments = HashMap::new();
        collect_arguments(
            "",
            &workspace.show_plan()["configuration"]["root_module"],
            &mut arguments,
        );
        Closing { workspace, api: &workspace.maas.api, left_alone, arguments }
    }

    pub(super) fn run(&self) {
        if self.workspace.state().managed().next().is_none() {
            return;
        }
        println!("closing check: import");
        self.import();
        println!("closing check: drift");
        self.drift();
        println!("closing check: deletion behind Terraform's back");
        self.delete_leaves();
        println!("closing check: destroy");
        self.destroy();
    }

    /// Imports everything into an empty state. That must find the same objects and write nothing.
    fn import(&self) {
        let (state, reader) = (self.workspace.state(), Reader::new(self.api));
        let block = |resource: &Resource| {
            let object = kind(resource).read(&reader, resource).unwrap_or_default();
            let id = Value::from((kind(resource).import_id)(resource, &object));
            format!("import {{\n  to = {}\n  id = {id}\n}}\n", resource.address)
        };
        let fork = self.workspace.fork();
        fork.write("imports.tf", state.managed().map(block).collect::<String>());
        let run = self.workspace.maas.without_writes(|| fork.apply());
        run.assert_ok().allow_warning("Recorded without a write");
        let imported = fork.state();
        for resource in state.managed() {
            let (address, action) = (&resource.address, run.action(&resource.address));
            let may_update =
                kind(resource).unreadable.iter().any(|attribute| self.sets(resource, attribute));
            let is_harmless = action == Action::Import || action == Action::Update && may_update;
            run.check(is_harmless, format!("importing {address} planned {action:?}"));
            run.check(
                imported[address].id() == resource.id(),
                format!("importing {address} gave another id"),
            );
        }
        let differences = oracle::differences(self.workspace.maas, &imported);
        run.check(differences.is_empty(), differences.join("\n"));
    }

    /// Makes each configured field drift, one for each object at a time.
    fn drift(&self) {
        let mut round = 0;
        while self.drift_once(round) {
            round += 1;
        }
    }

    /// One apply must put all the changes back, in place. Gives false if there were none to make.
    fn drift_once(&self, round: usize) -> bool {
        let (state, reader) = (self.workspace.state(), Reader::new(self.api));
        // Read first: once something is renamed, references to it lead nowhere.
        let mut planned = Vec::new();
        for resource in state.managed().filter(|resource| self.may_touch(resource)) {
            let kind = kind(resource);
            let mut drifts = kind.drifts.iter().filter(|(attribute, _)| {
                (kind.defaults.contains(attribute) || self.sets(resource, attribute))
                    && !(kind.is_fixed)(&reader, resource, attribute)
            });
            planned.extend(
                drifts.nth(round).zip(kind.read(&reader, resource)).map(|it| (resource, it)),
            );
        }
        let mut drifted = Vec::new();
        for (resource, ((attribute, meddle), object)) in planned.into_iter().rev() {
            let differences = || kind(resource).differences(&Reader::new(self.api), resource);
            let before = differences();
            meddle(self.api, resource, &object);
            let has_drifted = differences() != before;
            assert!(has_drifted, "the drift of {}.{attribute} had no effect", resource.address);
            drifted.push(resource);
        }
        if drifted.is_empty() {
            return false;
        }
        let run = self.workspace.apply();
        run.assert_ok();
        for resource in state.managed() {
            let is_right = match run.action(&resource.address) {
                Action::Update => true,
                Action::Create => kind(resource).is_settings_only,
                Action::NoOp => !drifted.contains(&resource),
                _ => false,
            };
            run.check(
                is_right,
                format!(
                    "after drift, {} planned {:?}",
                    resource.address,
                    run.action(&resource.address)
                ),
            );
        }
        check_maas(self.workspace, &run, &state);
        true
    }

    /// Deletes the objects that nothing depends on, while their parents live on.
    fn delete_leaves(&self) {
        let state = self.workspace.state();
        let mut deleted = Vec::new();
        for resource in state.managed().filter(|resource| self.may_touch(resource)) {
            let kind = kind(resource);
            let read = || kind.read(&Reader::new(self.api), resource);
            let is_leaf = !state.resources.iter().any(|other| other.depends_on(resource))
                && !(kind.is_shared)(&Reader::new(self.api), resource);
            if let Some(remove) = kind
                .remove
                .as_ref()
                .filter(|_| is_leaf && kind.on_destroy_of(resource) == OnDestroy::Gone)
            {
                read().inspect(|object| remove(self.api, resource, object));
                // MAAS refuses some, such as a running host's bond. The destroy check covers them.
                deleted.extend(read().is_none().then_some(resource));
            }
        }
        if !deleted.is_empty() {
            let run = self.workspace.apply();
            assert_recreates(&run, &deleted);
            check_maas(self.workspace, &run, &state);
        }
    }

    /// Destroys everything. Then plans with the earlier state, for which all was deleted behind
    /// Terraform's back.
    fn destroy(&self) {
        let state = self.workspace.state();
        let run = self.workspace.destroy();
        run.assert_ok().check(
            self.workspace.state().managed().next().is_none(),
            "resources are left in the state",
        );
        check_maas(self.workspace, &run, &state);

        let reader = Reader::new(self.api);
        let gone: Vec<_> = state
            .managed()
            .filter(|resource| kind(resource).read(&reader, resource).is_none())
            .collect();
        if !gone.is_empty() {
            assert_recreates(&self.workspace.set_state(&state.raw).plan(), &gone);
        }
    }

    fn may_touch(&self, resource: &Resource) -> bool {
        !self.left_alone.iter().any(|start| resource.address.starts_with(start))
    }

    fn sets(&self, resource: &Resource, attribute: &str) -> bool {
        let expression =
            self.arguments.get(&resource.block).and_then(|arguments| arguments.get(attribute));
        // The plan does not describe dynamic blocks, so a block that is in the state counts as set.
        if items(&resource[attribute]).iter().any(Value::is_object) {
            return true;
        }
        let is_null =
            |expression: &Value| expression.get("constant_value").is_some_and(Value::is_null);
        expression.is_some_and(|expression| !is_null(expression)) && !resource[attribute].is_null()
    }
}

#[track_caller]
fn assert_recreates(run: &Run, gone: &[&Resource]) {
    run.assert_ok().allow_warning("The machine was released");
    for resource in gone {
        let action = run.action(&resource.address);
        let is_right =
            action == Action::Create || action != Action::NoOp && kind(resource).is_settings_only;
        run.check(
            is_right,
            format!("{} is gone from MAAS, but planned {action:?}", resource.address),
        );
    }
}

fn collect_arguments(prefix: &str, module: &Value, arguments: &mut HashMap<String, Value>) {
    for resource in items(&module["resources"]) {
        arguments.insert(
            format!("{prefix}{}", text(&resource["address"])),
            resource["expressions"].clone(),
        );
    }
    for (name, call) in module["module_calls"].as_object().into_iter().flatten() {
        collect_arguments(&format!("{prefix}module.{name}."), &call["module"], arguments);
    }
}
