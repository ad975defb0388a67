//! Mistakes in the study's probes. Those that the code names must stay, and others may come and go.

use serde::Deserialize;
use serde_json::{Value, json};

use super::headers::check_header_value;
use super::{JsonPath, Mistakes, check_names, entries};
use crate::codebook::{BUILT_IN, Probe, Validator};
use crate::model::probe_id::{HOST_ROBOTS_TXT, REQUIRED};

/// Each is a request to every site, and a body that a build holds in memory.
const MAX_PROBES: usize = 64;
const MAX_ID_BYTES: usize = 64;
const MAX_PATH_BYTES: usize = 256;

pub(super) fn check_probes(json: &Value, mistakes: &mut Mistakes) {
    let Some(all) = json["probes"].as_array() else { return };
    let list = JsonPath("probes".into());
    for id in REQUIRED.iter().filter(|&id| all.iter().all(|probe| probe["id"] != *id)) {
        mistakes.add(&list, format!("`{id}` is missing; to leave it unsent, use --probes"));
    }
    if all.len() > MAX_PROBES {
        return mistakes.add(&list, format!("has {}, and the limit is {MAX_PROBES}", all.len()));
    }
    check_names(json, "probes", "id", mistakes);
    let mut last_n = 0;
    for (at, entry) in entries(json, "probes") {
        // One that has the wrong shape is already reported.
        let Ok(probe) = Probe::deserialize(entry) else { continue };
        let built_in = BUILT_IN.probe(&probe.id);
        match built_in.filter(|fixed| fixed.has_role()) {
            Some(fixed) => check_role(&probe, fixed, &at, mistakes),
            None => check_file(&probe, &at, mistakes),
        }
        if built_in.is_none() {
            check_added(&probe, all, &at, mistakes);
        } else if !entry["tier"].is_null()
            && probe.tier != probe.validator.tier()
            && !probe.has_role()
        {
            let cause = format!("must be {}, as its validator is", json!(probe.validator.tier()));
            mistakes.add(&at.member("tier"), cause + "; or leave it out");
        }
        if probe.n <= last_n {
            let cause = format!("must be above {last_n}, to keep the order of the numbers");
            mistakes.add(&at.member("n"), cause);
        }
        last_n = probe.n;
        check_header_value(&probe.accept, &at.member("accept"), mistakes);
    }
}

fn check_role(probe: &Probe, fixed: &Probe, at: &JsonPath, mistakes: &mut Mistakes) {
    let [given, wanted] = [json!(probe), json!(fixed)];
    for member in ["n", "validator", "path"] {
        if given[member] != wanted[member] && !(member == "path" && fixed.is_control()) {
            let cause = format!("must be {} for this probe", wanted[member]);
            mistakes.add(&at.member(member), cause);
        }
    }
    if fixed.is_control() {
        check_path(probe, true, at, mistakes);
    } else if fixed.validator == Validator::RobotsTxt && probe.accept != fixed.accept {
        let cause = format!("must be {}, as the pair differs only in User-Agent", fixed.accept);
        mistakes.add(&at.member("accept"), cause);
    }
}

fn check_file(probe: &Probe, at: &JsonPath, mistakes: &mut Mistakes) {
    if probe.has_role() {
        let cause = "serves only its own probe; choose a file's, such as text, json or xml";
        mistakes.add(&at.member("validator"), cause);
    }
    check_path(probe, false, at, mistakes);
}

/// Joining the path to an origin must lead nowhere else.
fn check_path(probe: &Probe, is_control: bool, at: &JsonPath, mistakes: &mut Mistakes) {
    let path = probe.path.as_deref().unwrap_or_default().replace(Probe::RANDOM, "");
    let allowed = |c: char| c.is_ascii_alphanumeric() || "/-._~".contains(c);
    let at = at.member("path");
    if !path.starts_with('/') || path.starts_with("//") || !path.chars().all(allowed) {
        mistakes.add(&at, "must start with one `/` and have only letters, digits and `/-._~`");
    } else if probe.is_control() != is_control {
        mistakes.add(&at, "the two controls need `<random>`, and no other probe may have it");
    }
}

fn check_added(probe: &Probe, all: &[Value], at: &JsonPath, mistakes: &mut Mistakes) {
    let Probe { id, path, .. } = probe;
    let allowed = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit() || c == '-';
    if id.starts_with('-') || !id.chars().all(allowed) || id.len() > MAX_ID_BYTES {
        let cause = format!(
            "names columns and files, so write it like ads-txt: up to {MAX_ID_BYTES} small \
             letters, digits and hyphens"
        );
        mistakes.add(&at.member("id"), cause);
    } else if id == HOST_ROBOTS_TXT {
        mistakes.add(&at.member("id"), "is what a visit calls another host's robots.txt");
    }
    let (path, at) = (path.as_deref().unwrap_or_default(), at.member("path"));
    if path.len() > MAX_PATH_BYTES || path.split('/').any(|part| matches!(part, "." | "..")) {
        let cause =
            format!("must have at most {MAX_PATH_BYTES} characters, and no part `.` or `..`");
        mistakes.add(&at, cause);
    } else if let Some(other) = all.iter().find(|it| it["path"] == path && it["id"] != **id) {
        mistakes.add(&at, format!("duplicate path: {} asks for it too", other["id"]));
    }
}
