//! The methods paragraph of a paper, from what the manifests, the frames and the codebook say.

use indexmap::IndexSet;
use wmrw_shared::base::text::{counted, head, printable, thousands};
use wmrw_shared::codebook::Codebook;
use wmrw_shared::input::frame::SamplingFrame;

use crate::page::wording::listed;
use crate::study::collection::{Design, Period, Provenance, Stratum};

/// More are counted, and not each described.
const MOST_STRATA: usize = 6;

/// A collection, or one wave of several.
pub(super) struct Collected<'a> {
    pub period: Option<Period>,
    pub provenance: &'a Provenance,
    pub frame: Option<&'a SamplingFrame>,
    pub sample_sha256: &'a str,
    pub design: &'a Design,
    /// The sites whose robots.txt was obtained.
    pub obtained: u64,
}

/// `waves` are in their order, and there is at least one.
pub(super) fn paragraph(waves: &[Collected], codebook: &Codebook, has_groups: bool) -> String {
    let mut sentences = vec![sample(waves)];
    sentences.extend(collection(waves, codebook));
    sentences.push(outcome(waves));
    sentences.push(reading(codebook));
    let scopes: IndexSet<_> = waves.iter().map(|it| scope(it.frame, it.design)).collect();
    sentences
        .extend(scopes.first().filter(|_| scopes.len() == 1 && waves[0].design.weighted).cloned());
    sentences.extend(estimates(waves, has_groups).into_iter().flatten().map(str::to_owned));
    sentences.push(format!(
        "The analysis used Who May Read the Web? {}, with the codebook whose SHA-256 begins {}.",
        env!("CARGO_PKG_VERSION"),
        head(&codebook.sha256(), 12)
    ));
    printable(&sentences.join(" ")).into_owned()
}

/// Whom the rates of a wave speak for.
pub(super) fn scope(frame: Option<&SamplingFrame>, design: &Design) -> String {
    let Some(frame) = frame else {
        return "Percentages are unweighted: they describe this list and no wider population."
            .to_owned();
    };
    let seen = Vec::from_iter(design.strata.iter().filter(|stratum| stratum.processed > 0));
    let covered: u64 =
        seen.iter().filter_map(|stratum| stratum.population).fold(0, u64::saturating_add);
    let (domains, list) = (counted(covered, "domain"), list_name(frame));
    if covered >= frame.list.domains {
        return format!("Percentages are weighted estimates for the {domains} of {list}.");
    }
    if seen.is_empty() {
        return format!("No site of the sample from {list} was seen.");
    }
    let mut ranks: Vec<(u64, u64)> = Vec::new();
    for (first, last) in seen.iter().filter_map(|it| it.first_rank.zip(it.last_rank)) {
        match ranks.last_mut() {
            Some(range) if first <= range.1.saturating_add(1) => range.1 = last,
            _ => ranks.push((first, last)),
        }
    }
    let ranks = Vec::from_iter(ranks.into_iter().map(|(first, last)| range(first, last)));
    let within = match ranks.len() {
        1..=MOST_STRATA => format!(", within ranks {}", listed(&ranks)),
        _ => String::new(),
    };
    format!(
        "Percentages are weighted estimates for the {domains} of the strata that were seen{within}. \
         They do not speak for all {} of {list}.",
        thousands(frame.list.domains)
    )
}

fn list_name(frame: &SamplingFrame) -> String {
    let name = frame.list.tranco.as_ref().map(|tranco| format!("Tranco list {}", tranco.id));
    printable(name.as_ref().unwrap_or(&frame.list.name)).into_owned()
}

fn range(first: u64, last: u64) -> String {
    format!("{}–{}", thousands(first), thousands(last))
}

/// One number, or the lowest and the highest of those of the waves.
fn spread(waves: &[Collected], number: impl Fn(&Collected) -> u64) -> String {
    match waves.iter().map(&number).min().zip(waves.iter().map(&number).max()) {
        Some((0, most @ 1..)) => format!("up to {}", thousands(most)),
        Some((least, most)) if least < most => {
            format!("{} to {}", thousands(least), thousands(most))
        }
        ends => thousands(ends.unwrap_or_default().0),
    }
}

fn sum(wave: &Collected, sites: fn(&Stratum) -> u64) -> u64 {
    wave.design.strata.iter().map(sites).sum()
}

fn sample(waves: &[Collected]) -> String {
    let sites = spread(waves, |wave| sum(wave, |it| it.sampled));
    let is_one_sample = waves.iter().all(|it| it.sample_sha256 == waves[0].sample_sha256);
    let frames = Vec::from_iter(waves.iter().filter_map(|wave| wave.frame));
    let frame = match frames[..] {
        [] if is_one_sample => return format!("We studied a list of {sites} websites."),
        [] => return format!("Each wave has its own list, of {sites} websites."),
        [.., frame] if is_one_sample => frame,
        _ => {
            let lists =
                Vec::from_iter(IndexSet::<_>::from_iter(frames.iter().map(|it| list_name(it))));
            return format!(
                "The waves list different websites, {sites} each. For {} they are a stratified random sample of {}.",
                counted(frames.len() as u64, "wave"),
                listed(&lists)
            );
        }
    };
    let is_drawn = frame.strata.iter().any(|it| it.sampled < it.population);
    let strata = match &frame.stratified_by {
        Some(column) => format!(
            ", up to {} from each of {} strata by rank and {column}",
            thousands(frame.strata.iter().map(|it| it.sampled).max().unwrap_or_default()),
            frame.strata.len()
        ),
        None if frame.strata.len() > MOST_STRATA => {
            format!(", in {} strata by rank", frame.strata.len())
        }
        None => {
            let each = frame.strata.iter().map(|it| {
                let drawn = if it.sampled == it.population {
                    "all".to_owned()
                } else {
                    format!("{} of the", thousands(it.sampled))
                };
                format!(
                    "{drawn} {} at ranks {}",
                    thousands(it.population),
                    range(it.first_rank, it.last_rank)
                )
            });
            format!(": {}", listed(&Vec::from_iter(each)))
        }
    };
    format!(
        "We {} {sites} websites from the {} of {}{}{}{strata}.",
        if is_drawn { "drew a stratified random sample of" } else { "took" },
        counted(frame.list.domains, "registrable domain"),
        list_name(frame),
        if frame.list.ranked_by_position { ", ranked by their position in it" } else { "" },
        if is_drawn { format!(" (seed “{}”)", frame.seed) } else { String::new() },
    )
}

/// A sentence or two for the waves of each source.
fn collection(waves: &[Collected], codebook: &Codebook) -> Vec<String> {
    let sources: IndexSet<_> = waves.iter().map(|it| it.provenance.source_name()).collect();
    let described = sources.iter().map(|source| {
        let own = Vec::from_iter(waves.iter().filter(|it| it.provenance.source_name() == *source));
        let when = match own.iter().filter_map(|it| it.period).reduce(Period::join).map(Period::days) {
            Some([first, _, last]) if first == last => format!(" on {first}"),
            Some([first, _, last]) => format!(" from {first} to {last}"),
            None => String::new(),
        };
        let lead = if waves.len() > 1 { format!("For {}, the", counted(own.len() as u64, "wave")) } else { "The".to_owned() };
        if own[0].provenance.source.is_none() && !own[0].provenance.is_live() {
            return format!("{lead} answers were collected{when}; no run manifest says how.");
        }
        if !own[0].provenance.is_live() {
            return format!(
                "{lead} sites were not contacted: we used {source}, with what was captured{when}. \
                 A site without a capture counts as unknown."
            );
        }
        let all = |texts: fn(&Provenance) -> &IndexSet<String>| {
            Vec::from_iter(IndexSet::<_>::from_iter(own.iter().flat_map(|it| texts(it.provenance))))
        };
        let notes = Vec::from_iter(all(|it| &it.vantage_notes).into_iter().map(String::as_str));
        let vantage = if notes.is_empty() { String::new() } else { format!(" (noted vantage: {})", notes.join("; ")) };
        let agents = Vec::from_iter(all(|it| &it.research_user_agents).iter().map(|it| format!("“{it}”")));
        let sent = all(|it| &it.probes);
        let files = codebook.probes.iter().filter(|it| it.is_for_a_file() && sent.contains(&&it.id));
        let gap = own.iter().filter_map(|it| it.provenance.gap_ms).min().unwrap_or_default();
        format!(
            "{lead} sites were visited{when}{vantage}, by a crawler that identified itself as {} and \
             obeyed robots.txt{}. It asked for {}, and for robots.txt a second time under a browser’s \
             User-Agent.{}",
            agents.join(" or "),
            if gap > 0 { format!(", with at least {} s between requests to a site", gap as f64 / 1000.0) } else { String::new() },
            match files.count() {
                0 | 1 => "robots.txt".to_owned(),
                files => format!("robots.txt and up to {}", counted(files as u64 - 1, "other file")),
            },
            if own.iter().any(|it| it.provenance.has_retried) { " Sites that no request reached were visited again." } else { "" },
        )
    });
    described.collect()
}

fn outcome(waves: &[Collected]) -> String {
    type Sites = fn(&Collected) -> u64;
    let losses: [(Sites, _); 4] = [
        (|wave| wave.design.excluded(), "opted out"),
        (|wave| sum(wave, |it| it.invalid_domain), "had no usable name"),
        (|wave| wave.design.unvisited(), "had no visit"),
        (|wave| sum(wave, |it| it.not_captured), "had no capture"),
    ];
    let losses = losses.into_iter().filter(|(sites, _)| waves.iter().any(|wave| sites(wave) > 0));
    let losses =
        Vec::from_iter(losses.map(|(sites, what)| format!("{} {what}", spread(waves, sites))));
    format!(
        "{} obtained a robots.txt from {} of the sites{}{}.",
        if waves.len() > 1 { "In a wave, we" } else { "We" },
        spread(waves, |wave| wave.obtained),
        if losses.is_empty() { "" } else { "; " },
        listed(&losses)
    )
}

fn reading(codebook: &Codebook) -> String {
    let tokens = &codebook.tokens;
    let ai = tokens.iter().filter(|it| it.counts_as_ai()).count();
    let added = match tokens.iter().filter(|it| it.group.is_some()).count() {
        0 => String::new(),
        added => format!(", and {} that are counted apart", counted(added as u64, "added token")),
    };
    format!(
        "We read each robots.txt by RFC 9309 for {}, {ai} of them for AI purposes (the built-in \
         purposes are model-labelled){added}. A crawler is blocked by name when the rules for its token \
         disallow the path /, and such rates are shares of the sites whose robots.txt we obtained. A \
         file counts as absent only after a 404, a 410 or the site’s own catch-all page; a refusal or \
         a failure leaves it unknown.",
        counted(tokens.iter().filter(|it| it.group.is_none()).count() as u64, "crawler token"),
    )
}

fn estimates(waves: &[Collected], has_groups: bool) -> [Option<&'static str>; 6] {
    let weighted = waves.iter().filter(|wave| wave.design.weighted).count();
    [
        (weighted > 0).then_some(
            "Rates are ratio estimates for the sampled strata, with design weights and linearised \
             standard errors under the finite-population correction. The 95% intervals are Korn and \
             Graubard’s, with the effective sample size capped at Kish’s.",
        ),
        (weighted == 0).then_some("Rates are unweighted, with exact binomial (Clopper–Pearson) 95% intervals."),
        (1..waves.len()).contains(&weighted).then_some("In waves without a sampling frame, rates are unweighted and the intervals exact binomial ones."),
        has_groups.then_some(
            "A group’s rate is a domain estimate within the whole design, and the interval of a \
             difference joins those of its two rates by the method of variance estimates recovery \
             (MOVER), without a correction for multiple comparisons.",
        ),
        (waves.len() > 1).then_some(
            "A change is measured on the sites whose answer is known in both waves, with an interval \
             by MOVER; the balanced panel has the sites that are in a rate’s denominator in every wave.",
        ),
        Some("The intervals do not cover the bias from sites that could not be read."),
    ]
}
