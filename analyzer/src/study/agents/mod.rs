//! The agents that a study's robots.txt files name, whether or not the codebook lists them.

mod mentions;
mod tally;
mod text;
mod variants;

use std::cmp::Reverse;

use serde::Serialize;
use wmrw_shared::base::memory::claim;
use wmrw_shared::base::text::{counted, thousands};
use wmrw_shared::codebook::{LONGEST_NAME, Purpose};
use wmrw_shared::model::probe_id::ROBOTS_TXT;

use self::mentions::Mentions;
use self::tally::{Count, Tally};
use self::variants::Listed;
use crate::study::collection::{Study, publishable};
use crate::study::record::SiteRecord;

/// The most names that are held at once, beside the codebook's.
const MOST_NAMES: usize = 100_000;
/// What a byte of robots.txt may take once it is parsed.
const PARSED_BYTES: usize = 16;

/// The agents of a study, the most blocked first.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Agents {
    schema: &'static str,
    /// The sites whose robots.txt was read.
    sites: u64,
    weighted: bool,
    /// Every name that more sites than this give is here. Above 0 only past [`MOST_NAMES`].
    complete_above: u64,
    pub caveats: Vec<String>,
    pub agents: Vec<Agent>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Agent {
    /// Its commonest spelling.
    pub name: String,
    /// The codebook's spelling, if it has the name.
    pub token: Option<String>,
    purpose: Option<Purpose>,
    group: Option<String>,
    /// The token that an unlisted name seems to mean.
    variant_of: Option<String>,
    /// The sites that name it.
    pub named: u64,
    /// Those whose groups for it disallow `/`.
    explicit: u64,
    /// The two as weighted shares of the sites; `None` unless the study is weighted.
    named_rate: Option<f64>,
    explicit_rate: Option<f64>,
}

/// What a pass over the records finds beside the names.
#[derive(Default)]
struct Pass {
    read: Count,
    without_body: u64,
    with_long_name: u64,
}

impl Agents {
    pub(crate) fn of(study: &Study) -> anyhow::Result<Self> {
        let tokens = &study.build.codebook.tokens;
        let mut tally = Tally::new(MOST_NAMES, tokens.iter().map(|it| &*it.token));
        let mut pass = Pass::over(study, &mut tally)?;
        let complete_above = tally.thinnings();
        if complete_above > 0 {
            tally.start_recount();
            pass = Pass::over(study, &mut tally)?;
        }

        let (listed, weighted) = (Listed::new(tokens), study.design.weighted);
        let rate = |count: Count| weighted.then(|| count.weight / pass.read.weight);
        let agents = tally.into_names().map(|(name, named, explicit)| {
            let name = String::from_utf8_lossy(&name);
            let token = listed.exactly(&name);
            let variant_of = if token.is_none() { listed.meant_by(&name) } else { None };
            Agent {
                token: token.map(|it| it.token.clone()),
                purpose: token.map(|it| it.purpose),
                group: token.and_then(|it| it.group.clone()),
                variant_of: variant_of.map(|it| it.token.clone()),
                named: named.sites,
                explicit: explicit.sites,
                named_rate: rate(named),
                explicit_rate: rate(explicit),
                name: name.into_owned(),
            }
        });
        let (mut agents, withheld): (Vec<_>, Vec<_>) =
            agents.partition(|it| publishable(&it.name, &study.excluded) == it.name);
        agents.sort_by_key(|it| Reverse((it.explicit, it.named)));

        let mut caveats = study.caveats.clone();
        caveats.extend(pass.caveats(complete_above, withheld.len() as u64));
        let sites = pass.read.sites;
        Ok(Self { schema: "wmrw-agents/1", sites, weighted, complete_above, caveats, agents })
    }
}

impl Pass {
    fn over(study: &Study, tally: &mut Tally) -> anyhow::Result<Self> {
        let mut pass = Self::default();
        let read = |record: SiteRecord, _| {
            let length = record.obtained_robots()?.total_bytes;
            // Another collector's records may lack the body, and an abridged one has a note instead.
            let body = record.stored_body_bytes(ROBOTS_TXT).filter(|body| body.len() == length);
            Some(body.map(|body| (claim(length * PARSED_BYTES), Mentions::of(&body))))
        };
        study.map_sites(read, |_, stratum, _, obtained| {
            match obtained.flatten() {
                Some(Some((_claim, mentions))) => {
                    let weight = study.design.strata[stratum].weight.unwrap_or(1.0);
                    pass.read.add(weight);
                    pass.with_long_name += u64::from(mentions.has_long_name);
                    mentions.names.into_iter().for_each(|mention| tally.add(mention, weight));
                }
                Some(None) => pass.without_body += 1,
                None => {}
            }
            Ok(())
        })?;
        Ok(pass)
    }

    fn caveats(&self, complete_above: u64, withheld: u64) -> impl Iterator<Item = String> {
        let caveat = |count: u64, noun, text: &str| {
            (count > 0).then(|| text.replace("{}", &counted(count, noun)))
        };
        let too_many = format!(
            "The files give over {} names, so a name of at most {{}} may be missing. The counts \
             that are shown are exact.",
            thousands(MOST_NAMES as u64)
        );
        let too_long = format!("Names of over {LONGEST_NAME} bytes, found on {{}}, are left out.");
        let no_body = "No count has {} whose record lacks the robots.txt; run `analyzer build`.";
        let caveats = [
            caveat(complete_above, "site", &too_many),
            caveat(self.with_long_name, "site", &too_long),
            caveat(self.without_body, "site", no_body),
            caveat(withheld, "name", "Withheld for holding a domain that opted out: {}."),
        ];
        caveats.into_iter().flatten()
    }
}
