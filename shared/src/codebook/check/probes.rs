//! Mistakes in the study's probes, of which only some parts may be edited.

use serde_json::Value;

use super::headers::check_header_value;
use super::{Mistakes, Place};
use crate::codebook::{BUILT_IN, Probe, Validator};

/// Records have one entry for each of the study's probes, in order, so the set is fixed.
pub(super) fn check_probe_set(json: &Value, mistakes: &mut Mistakes) {
    let Some(probes) = json["probes"].as_array() else { return };
    let place = Place("probes".into());
    let ids: Vec<&str> = probes.iter().filter_map(|probe| probe["id"].as_str()).collect();
    let fixed: Vec<&str> = BUILT_IN.probes.iter().map(|probe| &*probe.id).collect();
    let why = format!("every record has the same {} probes", fixed.len());
    for id in fixed.iter().filter(|id| !ids.contains(id)) {
        mistakes.add(&place, format!("`{id}` is missing; {why}"));
    }
    for (index, probe) in probes.iter().enumerate() {
        if probe["id"].as_str().is_some_and(|id| !fixed.contains(&id)) {
            mistakes.add(&place.entry(index, probe), format!("a probe cannot be added; {why}"));
        }
    }
    if ids != fixed && ids.len() == fixed.len() && fixed.iter().all(|id| ids.contains(id)) {
        mistakes.add(&place, "the probes must stay in the order of their numbers");
    }
}

pub(super) fn check_probe(probe: &Probe, place: &Place, mistakes: &mut Mistakes) {
    let Some(fixed) = BUILT_IN.probe(&probe.id) else { return };
    if probe.n != fixed.n {
        mistakes.add(&place.member("n"), format!("must be {}", fixed.n));
    }
    check_header_value(&probe.accept, &place.member("accept"), mistakes);
    // The visit and the readings give these probes a part of their own.
    let has_role = |probe: &Probe| {
        use Validator::{HomeMarkdown, None, RobotsTxt, Rsl};
        matches!(probe.validator, None | RobotsTxt | HomeMarkdown | Rsl)
    };
    if probe.validator != fixed.validator && (has_role(fixed) || has_role(probe)) {
        let cause = format!("must be {} for this probe", json_of(fixed.validator));
        mistakes.add(&place.member("validator"), cause);
    } else if probe.tier != probe.validator.tier() {
        let cause = format!("must be {}, as its validator is", json_of(probe.validator.tier()));
        mistakes.add(&place.member("tier"), cause);
    }
    if fixed.validator == Validator::RobotsTxt && probe.accept != fixed.accept {
        let cause = format!("must be {}, as the pair differs only in User-Agent", fixed.accept);
        mistakes.add(&place.member("accept"), cause);
    }
    let place = place.member("path");
    if has_role(fixed) && !fixed.is_control() {
        if probe.path != fixed.path {
            mistakes.add(&place, format!("must be {} for this probe", json_of(&fixed.path)));
        }
    } else if !probe.path.as_deref().is_some_and(is_plain_path) {
        let cause = "must start with one `/` and have only letters, digits and `/-._~`";
        mistakes.add(&place, cause);
    } else if probe.is_control() != fixed.is_control() {
        mistakes.add(&place, "the two controls need `<random>`, and no other probe may have it");
    }
}

fn json_of(value: impl serde::Serialize) -> String {
    serde_json::to_string(&value).unwrap_or_default()
}

/// Whether joining the path to an origin can lead nowhere else.
fn is_plain_path(path: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "/-._~".contains(c);
    path.starts_with('/')
        && !path.starts_with("//")
        && path.replace(Probe::RANDOM, "").chars().all(allowed)
}
