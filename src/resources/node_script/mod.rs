mod header;
mod request;
mod values;

use base64::prelude::{BASE64_STANDARD, Engine};
use plugin::model::Spelling as _;

use crate::prelude::*;
use crate::shared::errors::nothing_to_import;
use header::Header;
use values::{Content, HARDWARE_TYPES, Name, PARALLEL_MODES, Packages, SCRIPT_TYPES};
use values::{ScriptName, Tags, Timeout};

/// A script that machines run when they are commissioned, tested or released.
///
/// Each setting is an argument, or a key in the script's header: the YAML in the comments between
/// `# --- Start MAAS 1.0 script metadata ---` and the matching `End` line. For `tags`, `timeout`, `packages`
/// and `for_hardware` an argument wins, and the header counts only when the text changes. Any other
/// setting that is in both places must agree. One that leaves the header goes back to MAAS's default.
///
/// Every commissioning script runs on every machine that is commissioned, unless it has the tag `noauto`.
/// Deleting a script deletes its results.
///
/// To change the `tags` or `timeout` of one of MAAS's own scripts, give its `name` and no `script`.
/// Destroy puts them back.
#[derive(Resource)]
#[tf(name = "node_script", subcategory = "Site", reads = api::Script, finds, resumable)]
pub struct NodeScript {
    /// The script's name.
    #[tf(identity, from = it.name)]
    id: Computed<String>,
    /// The text in base64, such as `filebase64("check.sh")`. It starts with `#!/`. A new script needs it.
    #[tf(update, from = BASE64_STANDARD.encode(&it.text))]
    script: Option<Content>,
    /// Unique name, which also sets the order of commissioning scripts. Needed unless the header has one.
    #[tf(update, key)]
    name: Option<Name>,
    /// A short label.
    #[tf(update, follows(script, pending))]
    title: Option<Text>,
    /// Free text.
    #[tf(update, follows(script, pending))]
    description: Option<Text>,
    /// When it runs. MAAS's default is `testing`. `release` needs MAAS 3.5, and `deployment` 3.8.
    #[tf(update, follows(script, pending), one_of = SCRIPT_TYPES)]
    script_type: Option<String>,
    /// The hardware that it is about. MAAS's default is `node`.
    #[tf(update, follows(script, pending), one_of = HARDWARE_TYPES)]
    hardware_type: Option<String>,
    /// What may run beside it: nothing, which is MAAS's default, other instances of itself, or any script.
    #[tf(update, follows(script, pending), one_of = PARALLEL_MODES)]
    parallel: Option<String>,
    /// Whether it writes over disks. MAAS runs no such test on a Deployed machine, and `maas_test` runs
    /// it on another only with `allow_wipe`.
    #[tf(update, follows(script, pending))]
    destructive: Option<bool>,
    /// Whether it may reboot the host.
    #[tf(update, follows(script, pending))]
    may_reboot: Option<bool>,
    /// Whether MAAS's own commissioning scripts run again after it.
    #[tf(update, follows(script, pending))]
    recommission: Option<bool>,
    /// Whether the machine's network configuration is applied before it runs.
    #[tf(update, follows(script, pending))]
    apply_configured_networking: Option<bool>,
    /// Tags by which it can be chosen, in any order. MAAS adds the hardware type and `destructive` by
    /// itself. A test with the tag `commissioning` follows every commissioning.
    #[tf(update, follows(script, hardware_type, destructive, pending))]
    tags: Option<Tags>,
    /// How long it may run, such as `0:05:00`, `300` or `5m`. `0` is no limit.
    #[tf(update, follows(script))]
    timeout: Option<Timeout>,
    /// What to install first, as JSON with the keys `apt`, `snap` and `url`.
    #[tf(update, follows(script), from = it.packages.to_string())]
    packages: Option<Packages>,
    /// The hardware on which it runs by itself, such as `pci:8086:1918` or `system_vendor:Dell`.
    #[tf(update, follows(script))]
    for_hardware: Option<Vec<String>>,
    /// The parameters that the header declares, as JSON.
    #[tf(follows(script), from = it.parameters.to_string())]
    parameters: Computed<String>,
    /// The results that the header declares, as JSON.
    #[tf(follows(script), from = it.results.to_string())]
    results: Computed<String>,
    /// Whether it is one of MAAS's own scripts.
    #[tf(from = it.is_built_in)]
    built_in: Computed<bool>,
}

fn unnamed() -> Diagnostic {
    let advice = "Set `name`, or put a line such as `# name: check-disks` in the script's header, \
                  below `# --- Start MAAS 1.0 script metadata ---`.";
    Diagnostic::error("The script has no name", advice).at(NodeScript::SCRIPT)
}

/// Records the script's database id, and asks for an update if MAAS has departed from its header, for
/// which no argument need change.
fn take_note(cx: &Context, script: &api::Script) {
    cx.set_proof(Some(script.id.to_string()));
    let keys = Vec::from_iter(request::drift(script).into_keys());
    if !keys.is_empty() {
        cx.set_pending(format!("MAAS differs from the script's header in {}.", keys.join(", ")));
    }
}

/// Reads a script that was just written. MAAS takes any quoted word in a header for true, even
/// `"no"`, so such a flag is corrected.
async fn settled(cx: &Context, id: api::ScriptId) -> Result<api::Script> {
    let scripts = cx.maas().scripts();
    let script = still_there(scripts.find(&id.to_string()).await?)?;
    let fields = request::drift(&script);
    if fields.is_empty() {
        return Ok(script);
    }
    scripts.update(id, &api::ScriptParams { text: None, fields }).await?;
    still_there(scripts.find(&id.to_string()).await?)
}

impl NodeScript {
    /// Plans `name` and `id`, which the header may give. Says which name that is, if it is known.
    fn plan_name(plan: &mut Plan<Self>) -> Option<String> {
        let is_open = plan.config.is_unknown(Self::NAME)
            || !plan.config.is_set(Self::NAME) && plan.config.is_unknown(Self::SCRIPT);
        if is_open {
            plan.recompute(Self::NAME);
            plan.recompute(Self::ID);
            return None;
        }
        let is_written = plan.has(Self::NAME) || plan.has(Self::SCRIPT);
        let name = plan.config.known_part().filter(|_| is_written)?.wanted_name()?;
        plan.set(Self::NAME, &name);
        plan.set(Self::ID, &name);
        Some(name)
    }

    /// `None` also if the name has passed to a later script.
    async fn held(&self, cx: &Context) -> Result<Option<api::Script>> {
        let found = cx.maas().scripts().find(&self.id.get()?).await?;
        Ok(found.filter(|it| cx.proof().is_none_or(|id| id == it.id.to_string())))
    }
}

impl Lifecycle<Maas> for NodeScript {
    fn validate(config: &Draft<Self>) -> Result<()> {
        let Some(want) = config.known_part() else { return Ok(()) };
        want.require_agreement(&Header::of(&want.text().unwrap_or_default()))
    }

    async fn plan(cx: &Context, plan: &mut Plan<Self>) -> Result<()> {
        let name = Self::plan_name(plan);
        let Some(want) = plan.config.known_part() else { return Ok(()) };
        if let Some(text) = want.text().filter(|_| plan.has(Self::SCRIPT)) {
            Header::parse(&text).map_err(|why| {
                let detail = format!("MAAS cannot read the script's header: {why}.");
                Diagnostic::error("Invalid script", detail).at(Self::SCRIPT)
            })?;
        }
        if let Some(name) = &name {
            ScriptName::canonical(name)
                .map_err(|why| Diagnostic::error("Invalid name", why).at(Self::SCRIPT))?;
        }
        let Some(prior) = &plan.prior else {
            let is_open =
                plan.config.is_unknown(Self::NAME) || plan.config.is_unknown(Self::SCRIPT);
            return if name.is_none() && !is_open { Err(unnamed()) } else { Ok(()) };
        };
        if !plan.config.is_set(Self::SCRIPT) && plan.acts() {
            want.require_agreement(&Header::of(&prior.text().unwrap_or_default()))?;
        }
        if let Some(name) = name.filter(|name| Some(name) != prior.id.known())
            && cx.maas().scripts().find(&name).await?.is_some()
        {
            let advice =
                format!("MAAS has a script {name:?}. Free the name in an apply of its own first.");
            return Err(Diagnostic::error("Another script has this name", advice).at(Self::NAME));
        }
        Ok(())
    }

    fn plan_offline(plan: &mut Plan<Self>) {
        Self::plan_name(plan);
    }

    fn is_permanent(&self) -> bool {
        self.built_in.known() == Some(&true)
    }

    fn object(&self) -> Option<String> {
        self.wanted_name().map(|name| format!("node_script {name}"))
    }

    async fn find(cx: &Context, want: &Self) -> Result<Option<Existing<api::Script>>> {
        let Some(name) = want.wanted_name() else { return Ok(None) };
        let Some(script) = cx.maas().scripts().find(&name).await? else { return Ok(None) };
        take_note(cx, &script);
        let existing = if script.is_built_in { Existing::UseAndKeep } else { Existing::Conflict };
        Ok(Some(existing(script)))
    }

    async fn create(cx: &Context, want: &Self) -> Result<api::Script> {
        let (name, scripts) = (want.wanted_name().ok_or_else(unnamed)?, cx.maas().scripts());
        if want.script.is_none() {
            let advice = format!("MAAS has no script {name:?}. To make one, set `script`.");
            return Err(Diagnostic::error("The script has no text", advice).at(Self::SCRIPT));
        }
        let id = scripts.create(&name, &want.request(&api::Script::default())).await?;
        cx.set_proof(Some(id.to_string()));
        let text = want.text().unwrap_or_default();
        Self::checkpoint(cx, &api::Script { id, name, text, ..Default::default() });
        settled(cx, id).await
    }

    async fn read(cx: &Context, prior: &Self) -> Result<Option<api::Script>> {
        let (name, proof) = (prior.id.get()?, cx.proof());
        let is_it = |it: &api::Script| it.name == *name && proof == Some(it.id.to_string());
        Ok(cx.lists().refresh(is_it, prior.held(cx)).await?.inspect(|script| take_note(cx, script)))
    }

    async fn update(cx: &Context, change: &Change<Self>) -> Result<api::Script> {
        let (held, scripts) = (still_there(change.prior.held(cx).await?)?, cx.maas().scripts());
        let params = change.want.request(&held);
        if params == api::ScriptParams::default() {
            return Ok(held);
        }
        scripts.update(held.id, &params).await?;
        settled(cx, held.id).await
    }

    async fn delete(cx: &Context, prior: &Self) -> Result<()> {
        match prior.held(cx).await?.filter(|script| !script.is_built_in) {
            Some(script) => Ok(cx.maas().scripts().delete(script.id).await?),
            None => Ok(()),
        }
    }

    async fn import(cx: &Context, id: &str) -> Result<api::Script> {
        let found = cx.maas().scripts().find(id).await?.inspect(|script| take_note(cx, script));
        found.ok_or_else(|| nothing_to_import("script", id))
    }
}

impl Listed<Maas> for NodeScript {
    type Filter = Everything;

    /// Leaves out MAAS's own scripts, and any that cannot be found again by its name.
    async fn list(cx: &Context, _: &Everything) -> Result<Vec<(String, api::Script)>> {
        let all = cx.maas().scripts().list().await?.into_iter();
        let own = all.filter(|it| !it.is_built_in && ScriptName::canonical(&it.name).is_ok());
        Ok(own.map(|it| (it.name.clone(), it)).collect())
    }

    async fn generate(
        _: &Context,
        script: &api::Script,
        config: &mut Generated<Self>,
    ) -> Result<()> {
        config.set(Self::TAGS, Tags::of(&script.tags));
        // MAAS rewrites its own scripts when it is upgraded.
        config.omit_if(Self::SCRIPT, script.is_built_in);
        let header = Header::of(&script.text);
        let is_settled = |key| script.is_built_in || header.binds(key);
        config.omit_if(Self::NAME, !script.is_built_in && header.binds("name"));
        for key in [Self::TITLE, Self::DESCRIPTION] {
            config.omit_if(key, is_settled(key.name()));
        }
        for key in [Self::SCRIPT_TYPE, Self::HARDWARE_TYPE, Self::PARALLEL] {
            config.omit_if(key, is_settled(key.name()));
        }
        let flags = [Self::DESTRUCTIVE, Self::MAY_REBOOT, Self::RECOMMISSION];
        for key in flags.into_iter().chain([Self::APPLY_CONFIGURED_NETWORKING]) {
            config.omit_if(key, is_settled(key.name()));
        }
        Ok(())
    }
}
