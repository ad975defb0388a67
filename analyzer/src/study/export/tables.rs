//! The tables, column by column.

use wmrw_shared::codebook::Token;

use super::table::{Cell, Column, Kind, Row, Table, table};
use crate::read::parking::Parking;
use crate::read::robots::{RobotsAnalysis, Variant};
use crate::read::validators::{LlmsTxtChecks, Validation};
use crate::study::collection::{Sampled, Stratum};
use crate::study::facts::{Facts, MARKED_FILES, ProbeFacts, Rule, Statement};
use crate::study::record::{Answer, Attempt, Collected, RequestEntry, SiteRecord};

/// What the rows about one site have in common.
pub(super) struct SiteRow<'a> {
    pub sampled: &'a Sampled<'a>,
    pub domain: &'a str,
    pub weight: Option<f64>,
    /// The build's codebook has parking fingerprints.
    pub knows_parking: bool,
}

pub(super) struct RequestRow<'a> {
    pub site: &'a SiteRow<'a>,
    pub entry: &'a RequestEntry,
    pub probe: &'a ProbeFacts,
}

pub(super) struct TokenRow<'a> {
    pub site: &'a SiteRow<'a>,
    pub robots: &'a RobotsAnalysis,
    pub token: &'a Token,
}

pub(super) struct SignalRow<'a> {
    pub site: &'a SiteRow<'a>,
    pub statement: &'a Statement,
}

impl SiteRow<'_> {
    fn stratum(&self) -> Option<&str> {
        self.sampled.site.stratum.as_deref()
    }

    fn record(&self) -> Option<&SiteRecord> {
        Some(self.sampled.collected?.0)
    }

    fn facts(&self) -> Option<&Facts> {
        Some(self.sampled.collected?.1)
    }

    fn visit(&self) -> Option<&Collected> {
        self.record()?.collected.as_ref()
    }

    fn parking(&self) -> Option<&Parking> {
        self.facts()?.parking.as_ref()
    }

    fn robots(&self) -> Option<&RobotsAnalysis> {
        self.record()?.obtained_robots()
    }
}

impl RequestRow<'_> {
    fn attempt(&self) -> Option<&Attempt> {
        self.entry.attempt.as_ref()
    }

    fn answer(&self) -> Option<&Answer> {
        self.entry.answer.as_ref()
    }

    /// A licence that is known not to be offered has no response, and is not there.
    fn passes(&self, tier: fn(&Validation) -> Option<bool>) -> Option<bool> {
        let unanswered = self.probe.unknown.is_none().then_some(false);
        self.answer().map_or(unanswered, |answer| tier(&answer.validation))
    }

    /// Of a repeated `Content-Type`, browsers go by the last.
    fn content_type(&self) -> Option<&String> {
        self.answer()?.headers.get("content-type")?.values().last()
    }
}

impl TokenRow<'_> {
    fn is_nearly_full(&self) -> Option<bool> {
        let treatment = self.site.facts()?.robots.as_ref()?.treatment(&self.token.token);
        let holds = |rule| treatment.holds(Variant::Primary, rule);
        Some(holds(Rule::EffectiveOrNearly) && !holds(Rule::Effective))
    }

    fn explicit(&self, variant: Variant) -> String {
        code(self.robots.under(variant).explicit_verdict(&self.token.token).label)
    }

    fn effective(&self, variant: Variant) -> String {
        code(self.robots.under(variant).effective_verdict(&self.token.token).level)
    }
}

fn code(value: impl ToString) -> String {
    value.to_string()
}

fn joined(values: &[String]) -> Option<String> {
    (!values.is_empty()).then(|| values.join(";"))
}

table!("strata", "One row for each stratum of the sample. A plain list has one row.", |row: Stratum| {
    stratum: Text = row.id.as_ref(), "The stratum's name; empty for a plain list.";
    first_rank: Integer = row.first_rank, "Its best rank.";
    last_rank: Integer = row.last_rank, "Its worst rank.";
    population: Integer = row.population, "Domains of the ranking in it; empty without a sampling frame.";
    sampled: Integer = row.sampled, "Its rows in the sample.";
    excluded: Integer = row.excluded, "Those that opted out. They are in no other table.";
    invalid_domain: Integer = row.invalid_domain, "Those that are no usable host name.";
    processed: Integer = row.processed, "Those that we tried to visit.";
    eligible_population: Number = row.eligible_population(), "population, less its share of excluded and invalid rows. Use it for the finite-population correction.";
    weight: Number = row.weight, "eligible_population / (processed + not_captured); 1 without a sampling frame.";
    not_captured: Integer = row.not_captured, "Its sites of which an imported wave has no capture.";
});

table!("sites", "One row for each sampled site that has not opted out.", |row: SiteRow<'_>| {
    domain: Code = row.domain, "The site. It is the key of this table.";
    rank: Integer = row.sampled.site.rank, "Its rank in the list.";
    stratum: Text = row.stratum(), "Its stratum.";
    sample_order: Integer = row.sampled.site.sample_order, "Its place in the sample.";
    category: Text = row.sampled.site.category.as_ref(), "Its category in the list.";
    status: Code = row.sampled.status.map_or_else(|| "not-reached".to_owned(), code), "collected, not-captured, invalid-domain, collector-error or not-reached. The columns after weight are filled for collected sites only.";
    weight: Number = row.weight, "How many domains the site stands for.";
    started_at: Time = row.visit().map(|visit| visit.started_at), "When the visit began, in UTC.";
    origin: Text = row.visit().and_then(|visit| visit.origin.chosen.as_ref()), "The origin that could be connected to.";
    answered: Boolean = row.facts().map(Facts::answered), "Some request got an HTTP status.";
    stop: Code = row.visit().and_then(|visit| visit.stop).map(code), "Why the remaining probes were not sent.";
    robots_obtained: Boolean = row.facts().map(|facts| facts.robots.is_some()), "The research identity got a valid robots.txt.";
    robots_known: Boolean = row.facts().map(|facts| facts.robots_known), "It got one, or the site plainly has none.";
    robots_research: Code = row.visit().map(|visit| code(visit.robots_pair.research)), "Reachability of robots.txt for the research identity.";
    robots_browser: Code = row.visit().map(|visit| code(visit.robots_pair.browser)), "Reachability of robots.txt for the browser identity.";
    robots_same_body: Boolean = row.visit().and_then(|visit| visit.robots_pair.same_body), "Both identities got the same bytes.";
    robots_class: Code = row.robots().map(|robots| code(robots.file_class)), "What kind of file the obtained robots.txt is.";
    robots_star: Code = row.robots().and_then(|robots| robots.star.summary()).map(|star| code(star.level)), "What its * groups disallow, if it has any.";
    robots_intermediary: Boolean = row.robots().map(|robots| robots.without_intermediary.is_some()), "An intermediary wrote a block in it.";
    robots_fingerprints: Code = row.robots().and_then(|robots| joined(&robots.fingerprints)), "The platforms and plugins whose marks it has, joined by semicolons.";
    soft_root: Boolean = row.visit().and_then(|visit| visit.controls.soft_root), "A random path at the root answered 200.";
    soft_well_known: Boolean = row.visit().and_then(|visit| visit.controls.soft_well_known), "A random path under /.well-known/ answered 200.";
    home_obtained: Boolean = row.facts().map(|facts| facts.home_obtained), "The home page got a 2xx that is no refusal.";
    title: Text = row.facts().and_then(|facts| facts.title.as_ref()), "The home page's title.";
    language: Text = row.facts().and_then(|facts| facts.language_tag.as_ref()), "The home page's lang attribute.";
    contradicts_on_training: Boolean = row.facts().and_then(Facts::contradicts), "One signal says yes to AI training and another no; empty if none says either.";
    plain_http: Boolean = row.facts().map(|facts| facts.plain_http), "It was read over plain HTTP.";
    no_robots_reason: Code = row.facts().and_then(|facts| facts.no_robots).map(code), "Why no robots.txt was obtained, as in the report's funnel.";
    parked: Boolean = row.facts().filter(|facts| row.knows_parking && facts.answered()).map(|facts| facts.parking.is_some()), "A parking service's mark was found; empty if the site did not answer, or the codebook knows no service.";
    parking_service: Code = row.parking().map(|parking| &parking.id), "The fingerprint that showed it.";
    parking_evidence: Code = row.parking().map(|parking| code(parking.evidence)), "What that fingerprint rests on.";
    primary_language: Code = row.facts().and_then(|facts| facts.language.as_ref()), "language without its region or script, in lower case, as `--by language` has it.";
    cdn: Code = row.facts().and_then(|facts| facts.cdn.as_ref()), "The first CDN or host that the site's headers hint at, or none; empty without headers of the site's own.";
});

table!("requests", "One row for each collected site and probe, sent or not.", |row: RequestRow<'_>| {
    domain: Code = row.site.domain, "The site.";
    stratum: Text = row.site.stratum(), "Its stratum.";
    weight: Number = row.site.weight, "Its weight.";
    probe: Code = &row.entry.id, "The probe's id in the codebook.";
    fetched: Boolean = row.entry.fetched, "The probe was sent.";
    not_fetched_reason: Code = row.entry.not_fetched_reason.map(code), "Why it was not.";
    reachability: Code = code(row.entry.reachability), "How far it got.";
    observed: Boolean = row.probe.unknown.is_none(), "We know whether the site has the file. Count adoption over these rows.";
    url: Text = row.entry.url.as_ref(), "The requested URL.";
    final_url: Text = row.attempt().map(|attempt| &attempt.final_url), "The URL of the last hop.";
    status: Integer = row.entry.status(), "The final HTTP status.";
    redirects: Integer = row.attempt().map(|attempt| attempt.redirects), "Redirects that were followed.";
    redirect_stop: Code = row.attempt().and_then(|attempt| attempt.redirect_stop).map(code), "Why the chain ended on a redirect.";
    error_code: Code = row.attempt().and_then(|attempt| attempt.error.as_ref()).map(|error| &error.code), "The system's name for a failure.";
    elapsed_ms: Integer = row.attempt().map(|attempt| attempt.elapsed_ms), "Its duration, with waits and redirects.";
    client: Code = row.attempt().and_then(|attempt| attempt.hops.last()).map(|hop| code(hop.client)), "The HTTP client of the last hop.";
    content_type: Text = row.content_type(), "The Content-Type header.";
    bytes: Integer = row.answer().map(|answer| answer.body.bytes), "The decoded body's length.";
    undecodable: Boolean = row.answer().map(|answer| answer.body.is_undecodable()), "Its content encoding could not be undone.";
    sha256: Code = row.answer().map(|answer| &answer.body.sha256), "The decoded body's SHA-256.";
    present: Boolean = row.passes(|it| it.present), "The lenient verdict.";
    valid: Boolean = row.passes(|it| it.valid), "The strict verdict; empty where there is no strict rule.";
    strict_plus: Boolean = row.answer().and_then(|answer| answer.validation.strict_plus), "The third verdict, where there is one.";
    rejections: Code = row.answer().and_then(|answer| joined(&answer.validation.rejections.iter().map(code).collect::<Vec<_>>())), "The generic rules that fired, joined by semicolons.";
    generator: Code = row.answer().and_then(|answer| answer.validation.checks.own::<LlmsTxtChecks>().generator), "The program or parking service that wrote an llms.txt, by its banner or template.";
    edge_vendor: Code = row.answer().and_then(|answer| answer.edge.as_ref()).map(|edge| &edge.vendor), "Whose block or challenge page it was.";
    edge_signature: Code = row.answer().and_then(|answer| answer.edge.as_ref()).map(|edge| &edge.signature), "The signature that recognised it.";
    edge_evidence: Code = row.answer().and_then(|answer| answer.edge.as_ref()).map(|edge| code(edge.evidence)), "What that signature rests on. Check implementer-recall before you report a count.";
    served_by: Code = row.answer().and_then(|answer| joined(&answer.served_by.vendors)), "CDNs and hosts that the headers hint at, joined by semicolons.";
    refused: Boolean = row.probe.is_refused(), "The site or an edge service turned the request away.";
    unknown_reason: Code = row.probe.unknown.map(code), "Why the probe is not observed.";
    marked: Boolean = (row.probe.present && MARKED_FILES.contains(&&*row.probe.id)).then_some(row.probe.marked), "A present robots.txt, llms.txt or llms-full.txt has a program's mark, as the report counts it. The owner may have written some of the file.";
});

table!("domain_tokens", "One row for each site whose robots.txt was obtained and each crawler token.", |row: TokenRow<'_>| {
    domain: Code = row.site.domain, "The site.";
    stratum: Text = row.site.stratum(), "Its stratum.";
    weight: Number = row.site.weight, "Its weight.";
    token: Code = &row.token.token, "The crawler's token.";
    operator: Code = &row.token.operator, "Who runs the crawler.";
    purpose: Code = code(row.token.purpose), "What it crawls for. The built-in purposes are model-labelled.";
    explicit: Code = row.explicit(Variant::Primary), "What the groups that name it say: full-disallow, partial-disallow, explicit-allow or not-named.";
    effective: Code = row.effective(Variant::Primary), "What it must obey, after falling back to *: full-disallow, partial-disallow or no-restriction.";
    effective_source: Code = code(row.robots.effective_verdict(&row.token.token).source), "Which groups those are: named, star or none.";
    effective_strict: Boolean = row.robots.effective_verdict(&row.token.token).full_disallow_strict, "They disallow every path, with no Allow exception.";
    explicit_without_intermediary: Code = row.explicit(Variant::WithoutIntermediary), "explicit, without the blocks that intermediaries wrote.";
    effective_without_intermediary: Code = row.effective(Variant::WithoutIntermediary), "effective, without those blocks.";
    explicit_google_agent_match: Code = row.explicit(Variant::GoogleAgentMatch), "explicit, with agent names cut as Google cuts them.";
    effective_google_agent_match: Code = row.effective(Variant::GoogleAgentMatch), "effective, likewise.";
    explicit_comma_agent_match: Code = row.explicit(Variant::CommaAgentMatch), "explicit, with agent names split at commas.";
    effective_comma_agent_match: Code = row.effective(Variant::CommaAgentMatch), "effective, likewise.";
    explicit_google_profile: Code = row.explicit(Variant::GoogleProfile), "explicit, as Google's parser reads the file.";
    effective_google_profile: Code = row.effective(Variant::GoogleProfile), "effective, likewise.";
    explicit_extensions_close_groups: Code = row.explicit(Variant::ExtensionsCloseGroups), "explicit, when Crawl-delay and signals end a group.";
    effective_extensions_close_groups: Code = row.effective(Variant::ExtensionsCloseGroups), "effective, likewise.";
    nearly_full: Boolean = row.is_nearly_full(), "effective is partial-disallow, but only the home page and other listed exceptions are open.";
    token_group: Code = row.token.group.as_ref(), "The group of a token that was added. Such a token counts for no purpose or operator.";
});

table!("signals", "One row for each key that a site states about the use of its content.", |row: SignalRow<'_>| {
    domain: Code = row.site.domain, "The site.";
    stratum: Text = row.site.stratum(), "Its stratum.";
    weight: Number = row.site.weight, "Its weight.";
    signal: Code = code(row.statement.signal), "content-signal, content-usage, rsl, tdmrep, noai or ai-training-legacy.";
    source: Code = code(row.statement.source), "robots-txt, header, markdown-header, html or file.";
    key: Code = row.statement.key.as_deref(), "What is stated, such as ai-train; empty for a line without a known key.";
    value: Text = &row.statement.value, "Its value, or that whole line.";
    path: Text = row.statement.path.as_ref(), "The paths that it is about; empty for all.";
    agents: Text = joined(&row.statement.agents), "The crawlers that it addresses, joined by semicolons; empty for all.";
    by_intermediary: Boolean = row.statement.by_intermediary, "It stands in a block of robots.txt that an intermediary wrote.";
    allows_training: Boolean = row.statement.allows_training, "Its yes or no to AI training, if that is for all crawlers and the whole site or its home page, and is not overruled under its own standard.";
});
