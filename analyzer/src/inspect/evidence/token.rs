//! What one site's robots.txt says to one token, and which lines say it.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};

use wmrw_shared::model::probe_id::{ROBOTS_TXT, ROBOTS_TXT_BROWSER};
use wmrw_shared::model::visit::{Reachability, Readings, RuleSource};

use super::{Story, say};
use crate::read::observation::{Kind, Observation, observe};
use crate::read::robots::{
    Decision, Managed, Quote, RobotsAnalysis, SavedRobots, Variant, analyze_tokens,
};

/// More lines than this do not fit on a screen, and `analyzer show` has them all.
const MOST_LINES: usize = 12;

pub(crate) struct TokenStory<'a> {
    pub(crate) story: Story<'a>,
    pub(crate) token: &'a str,
    pub(crate) path: &'a str,
}

impl TokenStory<'_> {
    pub(crate) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        let Some(fetch) = self.story.site.visit.request(ROBOTS_TXT).and_then(|r| r.fetch()) else {
            return Ok(());
        };
        let about = match self.story.codebook.token(self.token) {
            Some(listed) => match &listed.group {
                Some(group) => format!("{}, group {group}", listed.operator),
                None => format!("{}, {}", listed.operator, listed.purpose),
            },
            None => "not in the codebook".to_owned(),
        };
        say!(out, "")?;
        say!(out, "{} ({about})", self.token)?;
        if let Some(seen) = self.served(ROBOTS_TXT) {
            if seen.kind() != Kind::File
                || self.story.record.is_some_and(|it| it.obtained_robots().is_none())
            {
                say!(out, "  This is no valid robots.txt, and no figure counts what follows.")?;
            }
            return self.write_verdicts(out, &seen.body.bytes);
        }
        let Readings { rfc9309, google, .. } = Readings::of_fetch(fetch);
        say!(out, "  No robots.txt was served to us, so there is no verdict to count.")?;
        say!(out, "  Such an answer means {rfc9309} by RFC 9309, {google} to Google.")?;
        let Some(seen) = self.served(ROBOTS_TXT_BROWSER) else { return Ok(()) };
        say!(out, "  The browser identity was served one, which says:")?;
        self.write_verdicts(out, &seen.body.bytes)
    }

    /// A probe that was answered with 2xx, and not by an edge page.
    fn served(&self, id: &str) -> Option<Observation<'_>> {
        let seen =
            observe(self.story.site, self.story.site.visit.request(id)?, self.story.codebook)?;
        (seen.reachability == Reachability::Ok).then_some(seen)
    }

    fn write_verdicts(&self, out: &mut impl Write, body: &[u8]) -> io::Result<()> {
        let analysis = analyze_tokens(body, self.story.codebook, &[self.token]);
        let effective = analysis.effective_verdict(self.token);
        let source = match effective.source {
            RuleSource::Named => "from the groups that name it",
            RuleSource::Star => "from the * groups",
            RuleSource::None => "as no group applies",
        };
        let writer = match effective.managed {
            _ if effective.source == RuleSource::None => "",
            Managed::All => "; a CDN or other intermediary wrote them",
            Managed::Some => "; a CDN or other intermediary wrote some of them",
            Managed::None => "; no CDN's marker surrounds them",
        };
        let explicit = analysis.explicit_verdict(self.token).label;
        let (label, level) = (effective.label.to_string(), effective.level.to_string());
        let effective = if label == level { label } else { format!("{label} ({level})") };
        say!(out, "  Explicit   {explicit}")?;
        say!(out, "  Effective  {effective}, {source}{writer}")?;

        let robots = SavedRobots::parse(body, self.story.codebook, Variant::Primary);
        let decision = robots.decide(self.token, self.path);
        say!(out, "  Path {} is {}", self.path, allowed(&decision))?;
        write_deciding(out, &decision)?;
        write_signals(out, "Content-Signal", &decision.content_signals)?;
        write_signals(out, "Content-Usage", &decision.content_usage)?;
        let deciding: Vec<_> = decision.agent.iter().chain(&decision.rule).collect();
        let mut others = robots.lines_for(self.token);
        others.retain(|quote| deciding.iter().all(|known| known.line != quote.line));
        if !others.is_empty() {
            say!(out, "  Other lines that speak to it")?;
            others.iter().take(MOST_LINES).try_for_each(|quote| write_quote(out, quote))?;
        }
        if others.len() > MOST_LINES {
            say!(out, "           … and more; `analyzer show` prints the file")?;
        }
        self.write_disagreements(out, body, &analysis, &decision)
    }

    fn write_disagreements(
        &self,
        out: &mut impl Write,
        body: &[u8],
        analysis: &RobotsAnalysis,
        primary: &Decision,
    ) -> io::Result<()> {
        let verdicts = |variant| {
            let verdicts = analysis.under(variant);
            let explicit = verdicts.explicit_verdict(self.token).label;
            (explicit, verdicts.effective_verdict(self.token).level)
        };
        let mut all_agree = true;
        for variant in Variant::ALL {
            let robots = SavedRobots::parse(body, self.story.codebook, variant);
            let decision = robots.decide(self.token, self.path);
            let (explicit, level) = verdicts(variant);
            if (explicit, level) == verdicts(Variant::Primary)
                && decision.allowed == primary.allowed
            {
                continue;
            }
            all_agree = false;
            say!(out, "  Another reading disagrees: {} ({variant})", how(variant))?;
            let (path, state) = (self.path, allowed(&decision));
            say!(out, "    explicit {explicit}, effective {level}, path {path} is {state}")?;
            write_deciding(out, &decision)?;
        }
        if all_agree {
            say!(out, "  Every other reading agrees.")?;
        }
        Ok(())
    }
}

fn allowed(decision: &Decision) -> &'static str {
    match (decision.allowed, &decision.rule) {
        (true, None) => "allowed: no rule matches it",
        (true, Some(_)) => "allowed",
        (false, _) => "disallowed",
    }
}

fn how(variant: Variant) -> &'static str {
    match variant {
        Variant::Primary => "RFC 9309",
        Variant::WithoutIntermediary => "without what an intermediary wrote",
        Variant::GoogleAgentMatch => "with agent names cut as Google cuts them",
        Variant::CommaAgentMatch => "with agent names split at commas",
        Variant::GoogleProfile => "by Google's parser",
        Variant::ExtensionsCloseGroups => "with Crawl-delay and the like ending a group",
    }
}

fn write_deciding(out: &mut impl Write, decision: &Decision) -> io::Result<()> {
    decision.agent.iter().chain(&decision.rule).try_for_each(|quote| write_quote(out, quote))
}

fn write_signals(
    out: &mut impl Write,
    field: &str,
    stated: &BTreeMap<impl Display, impl Display>,
) -> io::Result<()> {
    if stated.is_empty() {
        return Ok(());
    }
    let pairs: Vec<_> = stated.iter().map(|(key, value)| format!("{key}={value}")).collect();
    say!(out, "  {field} for that path: {}", pairs.join(", "))
}

fn write_quote(out: &mut impl Write, quote: &Quote) -> io::Result<()> {
    let writer = quote.block.as_ref().map(|block| {
        let role = if block.intermediary { "an intermediary" } else { "at the origin" };
        format!("    [written by {}, {role}]", block.vendor.as_ref().unwrap_or(&block.label))
    });
    say!(out, "    line {}: {}{}", quote.line, quote.text, writer.unwrap_or_default())
}
