//! Compares a live reply with a recorded one, by the rules in recordings/README.md.

use std::collections::{HashMap, HashSet};
use std::mem::discriminant;

use serde_json::{Map, Value, json};

use crate::support::{Reply, text};

/// Values that the server picks.
const CHOSEN: &str = "created updated last_sync next_sync uuid current_commissioning_result_id \
    current_testing_result_id current_installation_result_id";
/// Caches that background work updates.
const RACY: &str = "power_state status_message status_action";
/// What commissioning discovers.
const INVENTORY: &str = "cpu_count cpu_speed memory storage hardware_info hardware_uuid \
    numanode_set boot_disk blockdevice_set physicalblockdevice_set bios_boot_method vendor product \
    firmware_version link_speed interface_speed sriov_max_vf numa_node discovered";
const ADDRESSES: &str = "ip ip_address ip_addresses";
const ORDERED: &str = "dns_servers parents children events";
/// The key under which the text of an error is compared, since it has none of its own.
const MESSAGE: &str = "message";

fn among(words: &str, key: &str) -> bool {
    words.split(' ').any(|word| word == key)
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The id space of an object, such as `vlans`.
fn kind_of(object: &Map<String, Value>) -> String {
    match object.get("resource_uri").and_then(Value::as_str) {
        Some(uri) => uri.trim_end_matches('/').rsplit('/').nth(1).unwrap_or_default().into(),
        None => if object.contains_key("mode") { "links" } else { "" }.into(),
    }
}

/// Follows a path like `links/mode=static/id`, and gives the value and its id space.
pub fn select(body: &Value, path: &str) -> (Value, String) {
    let found = path.split('/').try_fold((body, String::new()), |(body, kind), part| {
        Some(match (part.split_once('='), body) {
            (Some((key, wanted)), Value::Array(items)) => {
                (items.iter().find(|item| text(&item[key]) == wanted)?, kind)
            }
            (None, Value::Array(items)) => (items.get(part.parse::<usize>().ok()?)?, kind),
            // MAAS puts the newest version first, and here it is sorted last.
            (None, Value::Object(object)) if part == "*" => (object.values().next_back()?, kind),
            (None, Value::Object(object)) => (object.get(part)?, kind_of(object)),
            _ => return None,
        })
    });
    found.map_or((json!(999_999), String::new()), |(value, kind)| (value.clone(), kind))
}

fn matches_pattern(pattern: &str, key: &str) -> bool {
    match pattern.split_once('*') {
        None => pattern == key,
        Some((head, tail)) => key.strip_prefix(head).is_some_and(|rest| {
            (0..=rest.len()).filter_map(|at| rest.get(at..)).any(|end| matches_pattern(tail, end))
        }),
    }
}

/// Knows which saved values of the recording correspond to which live ones.
#[derive(Default)]
pub struct Matcher {
    ids: HashMap<(String, String), String>,
    names: HashMap<String, String>,
    /// Words that occurred in requests.
    sent: HashSet<String>,
    /// Live system ids of machines that have had a hardware event.
    pub inventoried: HashSet<String>,
    /// The URIs that writes answered with: recorded, and live.
    written: [HashSet<String>; 2],
    loose: Vec<String>,
    exact: Vec<String>,
}

impl Matcher {
    /// How the live reply differs from the recorded one.
    pub fn reply(&mut self, step: &Value, live: &Reply) -> Vec<String> {
        let recorded = &step["reply"];
        let mut bodies = [recorded["body"].clone(), live.body()];
        self.learn(step, &bodies);
        if recorded["status"] != live.status {
            return vec![format!("status: recorded {}, got {live:?}", recorded["status"])];
        }
        let mut found = Vec::new();
        for (key, header) in [("retry_after", "retry-after"), ("content_type", "content-type")] {
            let want = recorded[key].as_str().unwrap_or_default().split(';').next().unwrap();
            if want != live.header(header) && (key == "retry_after" || bodies[0] != "") {
                found.push(format!("{header}: recorded {want:?}, got {:?}", live.header(header)));
            }
        }
        if self.loose.contains(&"*".into()) && discriminant(&bodies[0]) == discriminant(&bodies[1])
        {
            return found;
        }
        for (body, written) in bodies.iter_mut().zip(&self.written) {
            if let Some(items) = body.as_array_mut().filter(|_| step["seeded"] == true) {
                items.retain(|item| written.contains(&text(&item["resource_uri"])));
            }
        }
        let key = if live.status >= 400 { MESSAGE } else { "" };
        found.extend(self.value(&bodies[0], &bodies[1], "body", key));
        found
    }

    fn learn(&mut self, step: &Value, bodies: &[Value; 2]) {
        let request = json!([step["path"], step["form"]]).to_string();
        self.sent.extend(request.split(|c| !is_word(c) && c != '.' && c != ':').map(Into::into));
        for path in step["save"].as_object().into_iter().flat_map(Map::values) {
            let [(old, kind), (new, _)] = bodies.each_ref().map(|body| select(body, &text(path)));
            if old.is_string() {
                self.names.insert(text(&old), text(&new));
            } else if !kind.is_empty() {
                self.ids.insert((kind, text(&old)), text(&new));
            }
        }
        for (written, body) in self.written.iter_mut().zip(bodies) {
            written.extend(body.get("resource_uri").filter(|_| step["method"] != "GET").map(text));
        }
        let list = |key| step[key].as_array().into_iter().flatten().map(text).collect();
        (self.loose, self.exact) = (list("loose"), list("exact"));
    }

    fn value(&self, want: &Value, got: &Value, place: &str, key: &str) -> Vec<String> {
        let same = match (want, got) {
            (Value::Object(want), Value::Object(got)) => {
                return self.object(want, got, place, key == MESSAGE);
            }
            (Value::Array(want), Value::Array(got)) if want.len() == got.len() => {
                return self.list(want, got, place, key);
            }
            _ if discriminant(want) != discriminant(got) || want.is_array() => false,
            _ if among(CHOSEN, key) => true,
            (Value::String(want), Value::String(got)) => self.text(want, got, key),
            _ if want.is_f64() || got.is_f64() => want.as_f64() == got.as_f64(),
            _ => want == got,
        };
        Vec::from_iter((!same).then(|| format!("{place}: recorded {want}, got {got}")))
    }

    fn is_loose(&self, key: &str, want: &Map<String, Value>, got: &Map<String, Value>) -> bool {
        let is_inventoried =
            got.get("system_id").is_some_and(|id| self.inventoried.contains(&text(id)));
        let is_seeded_vlan = want.contains_key("vid") && want.get("fabric_id") == Some(&json!(0));
        let loose = among(RACY, key)
            || self.loose.iter().any(|pattern| matches_pattern(pattern, key))
            || (is_inventoried && among(INVENTORY, key))
            || (is_seeded_vlan && !among("vid fabric fabric_id", key));
        loose && !self.exact.iter().any(|exact| exact == key)
    }

    fn object(
        &self,
        want: &Map<String, Value>,
        got: &Map<String, Value>,
        place: &str,
        is_error: bool,
    ) -> Vec<String> {
        let unexpected = got.keys().filter(|key| is_error && !want.contains_key(*key));
        let mut found: Vec<_> =
            unexpected.map(|key| format!("{place}.{key}: unexpected")).collect();
        for (key, old) in want {
            // Some replies are maps by system id.
            let key = self.names.get(key).unwrap_or(key).as_str();
            let here = format!("{place}.{key}");
            let id_space = match key {
                "id" | "current_installation_result_id" => Some(kind_of(want)),
                "fabric_id" => Some("fabrics".into()),
                "device_id" => Some("blockdevices".into()),
                "link_id" => Some("links".into()),
                "boot_source_id" => Some("boot-sources".into()),
                _ => None,
            };
            match (got.get(key), id_space) {
                (None, _) => found.push(format!("{here}: missing")),
                (Some(new), _) if self.is_loose(key, want, got) => {
                    if !old.is_null() && !new.is_null() && discriminant(old) != discriminant(new) {
                        found.push(format!("{here}: recorded the type of {old}, got {new}"));
                    }
                }
                (Some(new), Some(kind)) if old.is_i64() && new.is_i64() => {
                    let wrong = self.ids.get(&(kind, text(old))).filter(|id| **id != text(new));
                    found.extend(wrong.map(|id| format!("{here}: expected {id}, got {new}")));
                }
                (Some(new), _) => {
                    found.extend(self.value(old, new, &here, if is_error { MESSAGE } else { key }));
                }
            }
        }
        found
    }

    /// Pairs each recorded item with the live one that is most like it.
    fn list(&self, want: &[Value], got: &[Value], place: &str, key: &str) -> Vec<String> {
        let (mut found, mut rest) = (Vec::new(), Vec::from_iter(got));
        for (index, old) in want.iter().enumerate() {
            let place = format!("{place}[{index}]");
            let candidates = rest.iter().take(if among(ORDERED, key) { 1 } else { usize::MAX });
            let results = candidates.map(|new| self.value(old, new, &place, key)).enumerate();
            let (best, differences) = results.min_by_key(|(_, found)| found.len()).unwrap();
            rest.remove(best);
            found.extend(differences);
        }
        found
    }

    fn text(&self, want: &str, got: &str, key: &str) -> bool {
        let is_saved = self.names.contains_key(want);
        if among(ADDRESSES, key) && !self.sent.contains(want) && !is_saved {
            return want.trim_end_matches(is_word) == got.trim_end_matches(is_word);
        }
        if is_saved && want.starts_with('/') {
            return self.names[want] == got;
        }
        let want = self.with_live_names(want);
        let shape = |uri: &str| -> Vec<String> {
            let is_number =
                |part: &str| !part.is_empty() && part.bytes().all(|b| b.is_ascii_digit());
            uri.split('/').map(|part| if is_number(part) { "0" } else { part }.into()).collect()
        };
        match key {
            "system_id" if !is_saved => true,
            "resource_uri" => shape(&want) == shape(got),
            MESSAGE => self.message(&want, got),
            _ => want == got,
        }
    }

    /// Replaces each saved name that stands as a whole word, longest first.
    fn with_live_names(&self, recorded: &str) -> String {
        let (mut live, mut rest, mut in_word) = (String::new(), recorded, false);
        while let Some(next) = rest.chars().next() {
            let starts_here = |(old, _): &(&String, &String)| {
                !in_word && rest.strip_prefix(*old).is_some_and(|after| !after.starts_with(is_word))
            };
            let name = self.names.iter().filter(starts_here).max_by_key(|(old, _)| old.len());
            let first = &rest[..next.len_utf8()];
            let (old, new) = name.map_or((first, first), |(old, new)| (old, new));
            live += new;
            (rest, in_word) = (&rest[old.len()..], old.ends_with(is_word));
        }
        live
    }

    /// A number that stands by itself may also be the live id of a saved object.
    fn message(&self, want: &str, got: &str) -> bool {
        let pieces = |message: &str| -> Vec<String> {
            let chars: Vec<char> = message.chars().collect();
            let runs = chars.chunk_by(|a, b| a.is_ascii_digit() == b.is_ascii_digit());
            runs.map(String::from_iter).collect()
        };
        let (want, got) = (pieces(want), pieces(got));
        let stands_alone = |at: usize| {
            let (before, after) = (want[..at].concat(), want[at + 1..].concat());
            let goes_on =
                after.strip_prefix(['.', ':']).is_some_and(|r| r.starts_with(char::is_numeric));
            !before.ends_with(|c| is_word(c) || c == '.' || c == ':')
                && !after.starts_with(is_word)
                && !goes_on
        };
        let corresponds =
            |at: usize| self.ids.iter().any(|((_, old), new)| *old == want[at] && *new == got[at]);
        want.len() == got.len()
            && (0..want.len())
                .all(|at| want[at] == got[at] || (stands_alone(at) && corresponds(at)))
    }
}

#[test]
fn the_matcher_notices_each_kind_of_difference() {
    let recorded = json!({
        "id": 7, "name": "lab", "parents": ["a", "b"], "ip": "192.0.2.9", "power_state": "on",
        "resource_uri": "/api/vlans/7/",
    });
    let differences = |changes: Value| {
        let mut matcher = Matcher::default();
        matcher.ids.insert(("vlans".into(), "7".into()), "7".into());
        let mut live = recorded.clone();
        live.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        matcher.value(&recorded, &live, "body", "").len()
    };
    assert_eq!(differences(json!({"ip": "192.0.2.10", "power_state": "off", "more": 1})), 0);
    for changes in [
        json!({"id": 8}),
        json!({"name": "other"}),
        json!({"name": null}),
        json!({"parents": ["b", "a"]}),
        json!({"parents": ["a"]}),
        json!({"ip": "192.0.3.9"}),
        json!({"power_state": 1}),
        json!({"resource_uri": "/api/fabrics/7/"}),
    ] {
        assert!(differences(changes.clone()) > 0, "{changes}");
    }
    assert!(!Matcher::default().message("None found with id=3.", "None found with id=4."));
}
