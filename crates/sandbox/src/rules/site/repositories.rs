//! Package repositories, among them Ubuntu's two archives.

use crate::rules::prelude::*;

const MAIN_ARCHES: &[&str] = &["amd64", "i386"];
const PORTS_ARCHES: &[&str] = &["armhf", "arm64", "ppc64el", "s390x"];
const KNOWN_ARCHES: [&str; 6] = ["amd64", "arm64", "armhf", "i386", "ppc64el", "s390x"];

pub fn seed(world: &mut World) {
    for (name, url, arches) in [
        ("main_archive", "http://archive.ubuntu.com/ubuntu", MAIN_ARCHES),
        ("ports_archive", "http://ports.ubuntu.com/ubuntu-ports", PORTS_ARCHES),
    ] {
        let id = world.repositories.next_id();
        world.repositories.put(Repository {
            id,
            name: name.into(),
            url: url.into(),
            arches: owned(arches),
            disable_sources: true,
            enabled: true,
            is_built_in: true,
            ..Repository::default()
        });
    }
}

/// The repository behind the setting `main_archive` or `ports_archive`. MAAS knows it by its
/// architectures, so it may have been renamed.
pub fn archive(world: &World, setting: &str) -> Result<Repository> {
    let arches = if setting == "main_archive" { MAIN_ARCHES } else { PORTS_ARCHES };
    let mut built_in = world.repositories.iter().filter(|it| it.is_built_in);
    let archive = built_in.find(|it| it.arches.iter().any(|arch| arches.contains(&&**arch)));
    archive.cloned().ok_or_else(|| Error::crash("'NoneType' object has no attribute 'url'"))
}

pub fn list(call: &mut Call) -> Result<Vec<Repository>> {
    Ok(call.world.repositories.select(|_| true))
}

pub fn read(call: &mut Call) -> Result<Repository> {
    found(call.world.repositories.by_specifier(call.arg(0)))
}

pub fn create(call: &mut Call) -> Result<Repository> {
    call.require_admin_for_endpoint()?;
    let id = call.world.repositories.next_id();
    save(call, Repository { id, enabled: true, ..Repository::default() })
}

pub fn update(call: &mut Call) -> Result<Repository> {
    call.require_admin_for_endpoint()?;
    let repository = read(call)?;
    save(call, repository)
}

fn save(call: &mut Call, mut repository: Repository) -> Result<Repository> {
    let (params, mut form) = (call.form, Form::new(call.form));
    form.require_or_keep(&["name", "url"], repository.name.is_empty());
    if let Some(name) = form.parse("name", |name| at_most(41, name)) {
        require_unique(
            &mut form,
            &call.world.repositories,
            repository.id,
            name,
            "Package repository",
        );
        repository.name = name.into();
    }
    let url = form.parse("url", |text| {
        let ppa = text.strip_prefix("ppa:").and_then(|ppa| ppa.split_once('/'));
        match ppa.filter(|(team, name)| is_word(team, "-.+") && is_word(name, "-.+/")) {
            Some(_) => Ok(text.into()),
            None => {
                parse_url(text).map_err(|_| "Enter a valid repository URL or PPA location.".into())
            }
        }
    });
    repository.url = url.unwrap_or(repository.url);
    params.assign("key", &mut repository.key);
    repository.enabled = params.checkbox("enabled").unwrap_or(repository.enabled);
    repository.disable_sources =
        params.checkbox("disable_sources").unwrap_or(repository.disable_sources);
    read_lists(&mut form, &mut repository);
    if repository.is_built_in && !repository.enabled {
        form.reject(WHOLE_FORM, "Default repositories may not be disabled.");
    }
    form.check()?;
    Ok(call.world.repositories.put(repository))
}

fn read_lists(form: &mut Form, repository: &mut Repository) {
    let is_built_in = repository.is_built_in;
    read_list(form, "distributions", &mut repository.distributions, no_blanks);
    read_list(form, "components", &mut repository.components, |items| match is_built_in {
        true => {
            Err("This is a default Ubuntu repository. Please update 'disabled_components' instead."
                .into())
        }
        false => no_blanks(items),
    });
    read_list(form, "disabled_pockets", &mut repository.disabled_pockets, |items| {
        to_disable(items, "pocket", ["updates", "security", "backports"])
    });
    read_list(form, "disabled_components", &mut repository.disabled_components, |items| {
        if !is_built_in && !means_none(&items) {
            return Err("This is a custom repository. Please update 'components' instead.".into());
        }
        to_disable(items, "component", ["restricted", "universe", "multiverse"])
    });
    read_list(form, "arches", &mut repository.arches, |items| {
        match items.iter().find(|arch| !KNOWN_ARCHES.contains(arch)) {
            None => Ok(items),
            Some(arch) => Err(format!(
                "'{arch}' is not a valid architecture. Known architectures: {}",
                KNOWN_ARCHES.join(", ")
            )),
        }
    });
    if repository.arches.is_empty() {
        repository.arches =
            owned(if repository.name == "ports_archive" { PORTS_ARCHES } else { MAIN_ARCHES });
    }
}

/// Reads repeats of a key and splits them at commas. An empty value is a list of one empty item.
fn read_list<'a>(
    form: &mut Form<'a>,
    key: &str,
    list: &mut Vec<String>,
    clean: impl FnOnce(Vec<&'a str>) -> Result<Vec<&'a str>, String>,
) {
    let values = form.params.0.iter().filter(|(name, _)| name == key);
    let items: Vec<_> = values.flat_map(|(_, value)| value.split(',').map(str::trim)).collect();
    if !items.is_empty() {
        match clean(items) {
            Ok(items) => *list = owned(&items),
            Err(fault) => form.reject(key, fault),
        }
    }
}

fn no_blanks(items: Vec<&str>) -> Result<Vec<&str>, String> {
    match items.iter().position(|item| item.is_empty()) {
        Some(index) => Err(format!("Item {} in the array did not validate: {BLANK}", index + 1)),
        None => Ok(items),
    }
}

fn means_none(items: &[&str]) -> bool {
    matches!(items, ["" | "None" | "[]"])
}

fn to_disable<'a>(
    items: Vec<&'a str>,
    what: &str,
    known: [&str; 3],
) -> Result<Vec<&'a str>, String> {
    match items.iter().find(|item| !known.contains(item)) {
        None => Ok(items),
        Some(_) if means_none(&items) => Ok(Vec::new()),
        Some(item) => Err(format!(
            "'{item}' is not a valid Ubuntu archive {what}. You can only disable [{}].",
            quoted(&known)
        )),
    }
}

pub fn delete(call: &mut Call) -> Result<()> {
    call.require_admin_for_endpoint()?;
    let id = read(call)?.id;
    let is_it = |setting| archive(call.world, setting).is_ok_and(|archive| archive.id == id);
    if is_it("main_archive") || is_it("ports_archive") {
        return Err(Error::bad_request("Cannot delete default Ubuntu archives."));
    }
    call.world.repositories.remove(id);
    Ok(())
}
