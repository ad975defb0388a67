//! The page that tells site owners what the crawler does.
//!
//! Every figure and path on it comes from the settings that a run would use.

mod page;

use std::time::Duration;

use wmrw_shared::base::text::{counted, thousands};
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::scan;
use wmrw_shared::model::visit::{Identity, Method};

use self::page::Block::{self, Bullets, Code, Heading, Numbered, Paragraph};
pub(crate) use self::page::Format;
use self::page::{Page, typed};
use crate::plan::Crawler;
use crate::run::settings::{MIN_PUBLIC_GAP, Settings};

/// What only the person who runs the crawler knows.
pub(crate) struct Operator {
    pub(crate) email: Option<String>,
    pub(crate) retention: Option<String>,
}

pub(crate) fn page(settings: &Settings, operator: &Operator) -> Page {
    let crawler = &settings.crawler;
    let purpose = match crawler.profile {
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
        vec![Heading("When something fails"), Bullets(failures(crawler))],
        probes(crawler),
        vec![Heading("Your robots.txt"), Bullets(robots_txt(crawler))],
        vec![Heading("What we keep, and for how long"), Bullets(kept(crawler.profile, operator))],
        opting_out(crawler, operator),
    ];
    Page {
        title: format!("About the {} crawler", crawler.token),
        blocks: blocks.into_iter().flatten().collect(),
    }
}

fn identity(settings: &Settings) -> Vec<Block> {
    let crawler = &settings.crawler;
    let mut blocks = vec![
        Heading("Identity"),
        Paragraph("Our requests carry this `User-Agent`:".to_owned()),
        Code(crawler.user_agent(Identity::Research)),
    ];
    if crawler.profile == Profile::Study {
        blocks.push(Paragraph(
            "There is one exception. To learn whether a site shows crawlers and people the same \
             rules, we request `/robots.txt` twice, in either order. We always send both, whatever \
             the first is answered and whatever the file says. One of the two has a browser's name:"
                .to_owned(),
        ));
        blocks.push(Code(crawler.user_agent(Identity::Browser)));
    }
    let vantage = settings.vantage_note.as_deref().map(typed);
    blocks.extend(vantage.map(|note| Paragraph(format!("Where the requests come from: {note}."))));
    blocks
}

fn budget(settings: &Settings) -> Vec<String> {
    let limits = &settings.crawler.limits;
    // A site meets all the shards, and not only this one.
    let shards = settings.shard.map_or(1, |shard| shard.count);
    let heads = scan::PROBES.iter().filter(|probe| probe.method == Method::Head).count();
    let requests = match limits.get_budget {
        Some(budget) => format!(
            "At most {budget} GET requests per scan, redirects and retries included, and {heads} \
             HEAD requests. A redirect or retry of a HEAD request counts as one of the {budget}."
        ),
        None => format!(
            "Unless something fails, each request listed below is sent at most once per visit. It \
             follows up to {}.",
            counted(limits.max_redirects.into(), "redirect")
        ),
    };
    let visits = match limits.revisit_after {
        None => "One visit per site in the whole study.".to_owned(),
        Some(Duration::ZERO) => "One visit per site each time the record is brought up to date. \
                                 If a file has an `ETag` or a date, we ask for its content only if \
                                 it has changed."
            .to_owned(),
        Some(interval) => {
            format!("One scan per site in {}, however often it is submitted.", span(interval))
        }
    };
    let not_counted = match limits.sites_waiting {
        0 => "",
        _ => " A visit that is waiting, such as for a `Crawl-delay`, does not count meanwhile.",
    };
    let mut lines = vec![
        requests,
        visits,
        format!(
            "One request at a time in a visit, with at least {} between two.",
            span(limits.gap.max(MIN_PUBLIC_GAP))
        ),
        format!(
            "At most {} at once, and at most {} on one IP address.{not_counted}",
            counted(shards.saturating_mul(limits.sites_at_once as u64), "site"),
            shards.saturating_mul(limits.sites_per_address.min(limits.sites_at_once) as u64)
        ),
        format!("We read at most {} bytes of a body.", thousands(limits.body_cap as u64)),
    ];
    let watched = limits.max_domains.map(|most| counted(most as u64, "domain"));
    lines.extend(watched.map(|domains| format!("Our list has at most {domains}.")));
    lines
}

fn failures(crawler: &Crawler) -> Vec<String> {
    let limits = &crawler.limits;
    let but_for_the_pair = match crawler.profile {
        Profile::Study => ", but for the second request for robots.txt",
        Profile::Ledger | Profile::Scan => "",
    };
    let asked_to_wait = "After status 429, or a 503 with `Retry-After` anywhere but at robots.txt,";
    let slowing_down = match limits.max_retry_after {
        Some(most) => format!(
            "{asked_to_wait} we wait as long as you ask, up to {}, and try at most once more. A \
             longer wait, or a second such answer, ends the visit{but_for_the_pair}.",
            span(most)
        ),
        None => format!("{asked_to_wait} we never try again. If you ask us to wait, we leave."),
    };
    let fallback = match limits.https_only {
        true => "We use HTTPS only. If your domain takes no connection, we try its `www` host.",
        false => "If your domain takes no connection, we try its `www` host, then plain HTTP.",
    };
    vec![
        format!(
            "A request times out after {}, and is tried once more after a network error.",
            span(limits.timeout)
        ),
        slowing_down,
        format!("{fallback} A site that no request has reached is tried again later."),
        "If our own network may have spoiled an answer, we send that request again, at most nine \
         times in a run. If our crawler crashes, the visit goes on later, and the request that was under \
         way is sent once more."
            .to_owned(),
        "To test our own network we may look your name up, open a TLS connection and close it \
         without a request: about once a second at most, also after a visit and in a later run."
            .to_owned(),
    ]
}

fn probes(crawler: &Crawler) -> Vec<Block> {
    let licences = format!(
        "`GET` for up to {} that your robots.txt links in a `License:` line",
        counted(crawler.limits.max_licenses as u64, "document")
    );
    let (list, remark) = match crawler.profile {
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
            (
                crawler
                    .codebook
                    .probes
                    .iter()
                    .filter(|it| crawler.selected.contains(&it.id))
                    .map(line)
                    .collect(),
                remark.to_owned(),
            )
        }
        Profile::Ledger => (
            vec!["`GET /robots.txt`".to_owned(), "`GET /llms.txt`".to_owned(), licences],
            "They are sent in this order.".to_owned(),
        ),
        Profile::Scan => scan_probes(crawler),
    };
    let scope = "We only read public addresses. We never log in, fill in a form, send a cookie, \
                 run a script or try to solve a challenge.";
    vec![Heading("What we request"), Numbered(list), Paragraph(remark), Paragraph(scope.to_owned())]
}

fn scan_probes(crawler: &Crawler) -> (Vec<String>, String) {
    let labels = &crawler.codebook.scan.docs_subdomains;
    let sent = scan::PROBES.iter().filter(|probe| !probe.is_for_docs() || !labels.is_empty());
    let list = sent.map(|probe| {
        let host = if probe.is_for_docs() { " on your documentation host" } else { "" };
        format!("`{} {}`{host}: {}", probe.method, probe.path, probe.purpose)
    });
    let mut remark = "Unless robots.txt is refused, they are sent in this order.".to_owned();
    if !labels.is_empty() {
        remark += &format!(
            " A documentation host is the subdomain `{}`. We request one at most, and only if \
             your llms.txt or home page names it.",
            labels.join("` or `")
        );
    }
    (list.collect(), remark)
}

fn robots_txt(crawler: &Crawler) -> Vec<String> {
    let (token, delay) = (&crawler.token, span(crawler.limits.max_crawl_delay));
    let mut lines = vec![format!(
        "We read it first, and obey the group for `{token}` or else the one for `*`. A path that \
         it disallows is not requested, unless a robots.txt redirects there."
    )];
    lines.push(
        "Before a redirect or a link takes us to another host, we request that host's \
         `/robots.txt` and obey it too. A visit that goes on after more than a day reads the files \
         again."
            .to_owned(),
    );
    let if_longer = match crawler.profile {
        Profile::Study | Profile::Ledger => "we request no other path".to_owned(),
        Profile::Scan => format!("we wait {delay}"),
    };
    lines.push(format!(
        "Once we have read your `Crawl-delay`, we honour it up to {delay}. If it is longer, \
         {if_longer}."
    ));
    if crawler.profile == Profile::Ledger {
        lines.push(
            "Only status 404 or 410 means that there are no rules. After any other failure to \
             read robots.txt, we request nothing else."
                .to_owned(),
        );
    } else {
        lines.push(
            "If robots.txt fails with a server or network error, we request no other path. If it is \
             refused, we try the home page next, and leave unless that is served."
                .to_owned(),
        );
    }
    if crawler.profile == Profile::Scan {
        lines.push(
            "If robots.txt disallows everything and does not exempt us, you have declined the scan. We \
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
            "until we delete them, for which we set no time limit",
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
        format!(
            "We keep your answers, with their headers, in an archive that we do not publish, {retention}."
        ),
        "The name and value in each `Set-Cookie` header are replaced before it is stored, and so \
         is a long value that a URL or another header repeats."
            .to_owned(),
        published,
    ]
}

fn opting_out(crawler: &Crawler, operator: &Operator) -> Vec<Block> {
    let us = match &operator.email {
        Some(address) => format!("`{address}`"),
        None => "the operator of the site that publishes this page".to_owned(),
    };
    let how_often = if crawler.profile == Profile::Study { ", twice," } else { "" };
    vec![
        Heading("How to opt out"),
        Paragraph(format!(
            "You need not talk to us. With these lines in your robots.txt, that file is all that \
             we request of your site{how_often} from our next visit on:"
        )),
        Code(format!("User-agent: {}\nDisallow: /", crawler.token)),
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
