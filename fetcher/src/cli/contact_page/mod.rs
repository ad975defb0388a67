//! The page that tells site owners what the crawler does.
//!
//! Every figure and path on it comes from the settings that a run would use.

mod page;

use std::time::Duration;

use wmrw_shared::profile::Profile;
use wmrw_shared::scan;
use wmrw_shared::text::{counted, thousands};
use wmrw_shared::visit::{Identity, Method};

use self::page::Block::{self, Bullets, Code, Heading, Numbered, Paragraph};
pub(crate) use self::page::Format;
use self::page::{Page, typed};
use crate::plan::Conduct;
use crate::run::settings::{MIN_PUBLIC_GAP, Settings};

/// What only the person who runs the crawler knows.
pub(crate) struct Operator {
    pub(crate) email: Option<String>,
    pub(crate) retention: Option<String>,
}

pub(crate) fn page(settings: &Settings, operator: &Operator) -> Page {
    let conduct = &settings.conduct;
    let purpose = match conduct.profile {
        Profile::Study => "It measures what websites publish about who may read them, for research",
        Profile::Ledger => "It keeps a record of how a few sites' rules for crawlers change",
        Profile::Scan => "It checks how ready a site is for AI agents, and publishes the evidence",
    };
    let blocks = [
        vec![Paragraph(format!(
            "You have probably found this address in your server's log. This page states all that \
             our crawler does. {purpose}."
        ))],
        identity(settings),
        vec![Heading("Request budget"), Bullets(budget(settings))],
        probes(conduct),
        vec![Heading("Your robots.txt"), Bullets(robots_txt(conduct))],
        vec![Heading("What we keep, and for how long"), Bullets(kept(conduct.profile, operator))],
        opting_out(conduct, operator),
    ];
    Page {
        title: format!("About the {} crawler", conduct.token),
        blocks: blocks.into_iter().flatten().collect(),
    }
}

fn identity(settings: &Settings) -> Vec<Block> {
    let conduct = &settings.conduct;
    let mut blocks = vec![
        Heading("Identity"),
        Paragraph("Our requests carry this `User-Agent`:".to_owned()),
        Code(conduct.user_agent(Identity::Research)),
    ];
    if conduct.profile == Profile::Study {
        blocks.push(Paragraph(
            "There is one exception. To learn whether a site shows crawlers and people the same \
             rules, we request `/robots.txt` a second time as a browser:"
                .to_owned(),
        ));
        blocks.push(Code(conduct.user_agent(Identity::Browser)));
    }
    let vantage = settings.vantage_note.as_deref().map(typed);
    blocks.extend(vantage.map(|note| Paragraph(format!("Where the requests come from: {note}."))));
    blocks
}

fn budget(settings: &Settings) -> Vec<String> {
    let limits = &settings.conduct.limits;
    // A site meets all the shards, and not only this one.
    let shards = settings.shard.map_or(1, |shard| shard.count);
    let heads = scan::PROBES.iter().filter(|probe| probe.method == Method::Head).count();
    let requests = match limits.get_budget {
        Some(budget) => format!(
            "At most {budget} GET requests per scan, redirects and retries included, and {heads} \
             HEAD requests. A redirect or retry of a HEAD request counts as one of the {budget}."
        ),
        None => format!(
            "Each request listed below is sent at most once per visit, and follows up to {}.",
            counted(limits.max_redirects.into(), "redirect")
        ),
    };
    let visits = match limits.revisit_after {
        None => "One visit per site in the whole study.".to_owned(),
        Some(Duration::ZERO) => "One visit per site each time the record is brought up to date. \
                                 We ask for a file's content only if it has changed."
            .to_owned(),
        Some(interval) => {
            format!("One scan per site in {}, however often it is submitted.", span(interval))
        }
    };
    let after_429 = match limits.max_retry_after {
        Some(most) => format!(
            "After status 429 we wait as long as `Retry-After` asks, up to {}, and try once more. \
             A longer wait, or a second 429, ends the visit.",
            span(most)
        ),
        None => {
            "We never try again after status 429. If you ask us to slow down, we leave.".to_owned()
        }
    };
    let mut lines = vec![
        requests,
        visits,
        format!(
            "One request at a time to a site, with at least {} between two.",
            span(limits.gap.max(MIN_PUBLIC_GAP))
        ),
        format!(
            "At most {} at once, and at most {} on one IP address.",
            counted(shards.saturating_mul(limits.sites_at_once as u64), "site"),
            shards.saturating_mul(limits.sites_per_address.min(limits.sites_at_once) as u64)
        ),
        format!(
            "A request times out after {}, and is tried once more after a network error.",
            span(limits.timeout)
        ),
        after_429,
        format!("We read at most {} bytes of an answer.", thousands(limits.body_cap as u64)),
    ];
    let watched = limits.max_domains.map(|most| counted(most as u64, "domain"));
    lines.extend(watched.map(|domains| format!("Our list has at most {domains}.")));
    let fallback = match limits.https_only {
        true => "We use HTTPS only. If your domain takes no connection, we try its `www` host.",
        false => "If your domain takes no connection, we try its `www` host, then plain HTTP.",
    };
    lines.push(fallback.to_owned());
    lines.push(
        "When our own network seems to be down, we may test it by opening a connection to your \
         server and closing it without a request."
            .to_owned(),
    );
    lines
}

fn probes(conduct: &Conduct) -> Vec<Block> {
    let licences = format!(
        "`GET` for up to {} that your robots.txt links in a `License:` line",
        counted(conduct.limits.max_licenses as u64, "document")
    );
    let (list, remark) = match conduct.profile {
        Profile::Study => {
            let line = |probe: &wmrw_shared::codebook::Probe| match &probe.path {
                None => licences.clone(),
                Some(path) if probe.is_control() => {
                    format!("`GET {path}`, to learn how the site says that a file does not exist")
                }
                Some(path) if probe.id.ends_with("-browser") => {
                    format!("`GET {path}` as a browser")
                }
                Some(path) if probe.accept == "*/*" => format!("`GET {path}`"),
                Some(path) => format!("`GET {path}` with `Accept: {}`", probe.accept),
            };
            let remark =
                "robots.txt comes first and a licence last. The order between them varies.";
            (conduct.codebook.probes.iter().map(line).collect(), remark.to_owned())
        }
        Profile::Ledger => (
            vec!["`GET /robots.txt`".to_owned(), "`GET /llms.txt`".to_owned(), licences],
            "If a licence is on another host, we first read that host's robots.txt.".to_owned(),
        ),
        Profile::Scan => scan_probes(conduct),
    };
    let scope = "We only read public addresses. We never log in, fill in a form, send a cookie, \
                 run a script or try to solve a challenge.";
    vec![Heading("What we request"), Numbered(list), Paragraph(remark), Paragraph(scope.to_owned())]
}

fn scan_probes(conduct: &Conduct) -> (Vec<String>, String) {
    let labels = &conduct.codebook.scan.docs_subdomains;
    let sent = scan::PROBES.iter().filter(|probe| !probe.is_for_docs() || !labels.is_empty());
    let list = sent.map(|probe| {
        let host = if probe.is_for_docs() { " on your documentation host" } else { "" };
        format!("`{} {}`{host}: {}", probe.method, probe.path, probe.purpose)
    });
    let mut remark = "They are sent in this order.".to_owned();
    if !labels.is_empty() {
        remark += &format!(
            " A documentation host is the subdomain `{}`. We request one at most, and only if \
             your llms.txt or home page names it.",
            labels.join("` or `")
        );
    }
    (list.collect(), remark)
}

fn robots_txt(conduct: &Conduct) -> Vec<String> {
    let (token, delay) = (&conduct.token, span(conduct.limits.max_crawl_delay));
    let mut lines = vec![format!(
        "We read it first, and obey the group for `{token}` or else the one for `*`. A path that \
         it disallows is not requested."
    )];
    if conduct.profile == Profile::Ledger {
        lines.push(format!(
            "We honour `Crawl-delay` up to {delay}. If it is longer, we request nothing else."
        ));
        lines.push(
            "Only status 404 or 410 means that there are no rules. After any other failure to \
             read it, we request nothing else."
                .to_owned(),
        );
    } else {
        lines.push(format!("We honour `Crawl-delay` up to {delay}."));
        lines.push(
            "If it fails with a server or network error, we request no other path. If it is \
             refused, we try the home page next, and leave unless that is served."
                .to_owned(),
        );
    }
    if conduct.profile == Profile::Scan {
        lines.push(
            "If it disallows everything and does not exempt us, you have declined the scan. We \
             request nothing else, the other checks count neither for nor against you, and your \
             page says that its rating rests only on your public robots.txt."
                .to_owned(),
        );
    }
    lines
}

fn kept(profile: Profile, operator: &Operator) -> Vec<String> {
    let (default_retention, published) = match profile {
        Profile::Study => (
            "without a time limit, so that the results can be checked",
            "We publish counts, and tables of what each site's files say.".to_owned(),
        ),
        Profile::Ledger => (
            "without a time limit, as the evidence for the record",
            "We publish each observation with its time, status, hash and parsed rules, but not \
             the file itself. This record is only ever added to."
                .to_owned(),
        ),
        Profile::Scan => (
            "until the scan has been scored, and then we delete them. Only the log of the \
             requests stays",
            format!(
                "We publish one snapshot per site: the signals and status codes that were scored, \
                 at most {} bytes of excerpt per answer, the versions of our tools and the time. \
                 It stays until the next scan replaces it.",
                thousands(scan::EXCERPT_BYTES as u64)
            ),
        ),
    };
    let retention = operator.retention.as_deref().map_or(default_retention.to_owned(), typed);
    vec![
        format!("We keep your answers, with their headers, in a private archive {retention}."),
        "The names and values of cookies are never stored.".to_owned(),
        published,
    ]
}

fn opting_out(conduct: &Conduct, operator: &Operator) -> Vec<Block> {
    let us = match &operator.email {
        Some(address) => format!("`{address}`"),
        None => "the operator of the site that publishes this page".to_owned(),
    };
    vec![
        Heading("How to opt out"),
        Paragraph(
            "You need not talk to us. With these lines in your robots.txt, that file is all that \
             we request from our next visit on:"
                .to_owned(),
        ),
        Code(format!("User-agent: {}\nDisallow: /", conduct.token)),
        Paragraph(format!(
            "Or send your domain to {us}. Once it is on our opt-out list, we contact neither it \
             nor its subdomains, and leave it out of what we publish from then on. Questions and \
             corrections are welcome too."
        )),
    ]
}

fn span(duration: Duration) -> String {
    match duration.as_secs() {
        0 => format!("{} ms", duration.as_millis()),
        seconds if seconds.is_multiple_of(3600) => counted(seconds / 3600, "hour"),
        _ => format!("{} s", duration.as_secs_f64()),
    }
}
