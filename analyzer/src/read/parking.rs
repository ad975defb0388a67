//! Whether a parking service answers in place of a site.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use wmrw_shared::codebook::{Codebook, Evidence, ParkingFingerprint, ParkingPlace, Sketch};
use wmrw_shared::model::probe_id::{HOME_HTML, LLMS_TXT, ROBOTS_TXT};
use wmrw_shared::model::visit::Visit;

use super::observation::{Kind, Observation};

/// A parking service sends little, so a site's real content need not be searched.
const UNDER_BYTES: usize = 128 << 10;

/// The service that answers for a parked or for-sale domain.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Parking {
    /// The id of its fingerprint in the codebook.
    pub id: String,
    /// Who runs it, if the codebook knows.
    pub vendor: Option<String>,
    /// What the fingerprint rests on.
    pub evidence: Evidence,
    /// The probes whose answers show it.
    pub shown_by: Vec<String>,
}

/// The codebook's first service that left a mark. `seen` gives a probe's observation.
pub(crate) fn find<'a>(
    visit: &'a Visit,
    seen: impl Fn(&str) -> Option<&'a Observation<'a>>,
    codebook: &Codebook,
) -> Option<Parking> {
    let served = |probe, kind| seen(probe).filter(|it| it.kind() == kind);
    // A live site's robots.txt can lead to its owner's lapsed domain. So what a redirect gives
    // counts only when there is no home page to go by.
    let has_home = served(HOME_HTML, Kind::Page).is_some();
    let is_own = |file: &&Observation| !has_home || file.url.host() == file.final_url.host();
    let mut texts = Vec::new();
    for (probe, place) in [(ROBOTS_TXT, ParkingPlace::RobotsTxt), (LLMS_TXT, ParkingPlace::LlmsTxt)]
    {
        let file = served(probe, Kind::File).filter(is_own);
        texts.extend(file.map(|file| (probe, place, &*file.body.bytes)));
    }
    for probe in [HOME_HTML, ROBOTS_TXT].into_iter().take(if has_home { 1 } else { 2 }) {
        let page = served(probe, Kind::Page);
        texts.extend(page.map(|page| (probe, ParkingPlace::Page, &*page.body.bytes)));
        texts.extend(locations(visit, probe).map(|to| (probe, ParkingPlace::Redirect, to)));
    }
    texts.retain(|(_, _, text)| text.len() < UNDER_BYTES);
    let texts = Vec::from_iter(texts.into_iter().map(|(probe, place, bytes)| Text {
        probe,
        place,
        bytes,
        sketch: Sketch::of(bytes),
    }));
    codebook.fingerprints.parking.iter().find_map(|service| shown(service, &texts))
}

fn locations<'a>(visit: &'a Visit, probe: &str) -> impl Iterator<Item = &'a [u8]> {
    let fetch = visit.request(probe).and_then(|request| request.fetch());
    let hops = fetch.into_iter().flat_map(|fetch| &fetch.hops);
    hops.filter_map(|hop| hop.location.as_deref().map(str::as_bytes))
}

/// Where a service may have left a mark.
struct Text<'a> {
    probe: &'a str,
    place: ParkingPlace,
    bytes: &'a [u8],
    sketch: Sketch,
}

fn shown(service: &ParkingFingerprint, texts: &[Text]) -> Option<Parking> {
    let marked = texts.iter().filter(|text| {
        let mut marks = service.patterns(text.place).iter();
        marks.any(|mark| mark.may_match(&text.sketch) && mark.is_match(text.bytes))
    });
    let mut shown_by: Vec<_> = marked.map(|text| text.probe.to_owned()).collect();
    shown_by.sort();
    shown_by.dedup();
    (!shown_by.is_empty()).then(|| Parking {
        id: service.id.clone(),
        vendor: service.vendor.clone(),
        evidence: service.evidence,
        shown_by,
    })
}
