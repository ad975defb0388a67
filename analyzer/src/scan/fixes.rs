//! What an owner is told to do: only what fits the site, and once for each cause.

use std::cmp::Reverse;

use wmrw_shared::codebook::{Criterion, CriterionId as Id};
use wmrw_shared::model::probe_id::{DOCS, HOME_HTML, ROBOTS_TXT};
use wmrw_shared::store::snapshot::{Fix, Points};

use super::mark::Mark;

/// How many findings one fix gives as its grounds.
const FINDINGS: usize = 3;

/// Which criteria a site has earned something for.
pub(super) struct Earned(Vec<Id>);

/// Advice on one criterion.
pub(super) struct Advice<'a> {
    title: &'a str,
    pub text: &'a str,
    urgency: Urgency,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Urgency {
    /// It keeps crawlers from the site as a whole.
    Blocking,
    Usual,
    /// It is about something that the site may not offer at all.
    IfOffered,
}

impl Earned {
    pub(super) fn new<'a>(marks: impl Iterator<Item = &'a (&'a Criterion, Mark)>) -> Self {
        Self(marks.filter(|(_, mark)| mark.share > Some(0.0)).map(|(it, _)| it.id).collect())
    }

    /// What to do about the points that `mark` lacks.
    pub(super) fn advice<'a>(&self, criterion: &'a Criterion, mark: &Mark) -> Option<Advice<'a>> {
        // Only a site that names a documentation host can have a fault there.
        let is_at_the_docs = mark.probe == DOCS
            && mark.cause.is_some()
            && matches!(criterion.id, Id::Api | Id::Docs);
        if !self.fits(criterion.id) && !is_at_the_docs {
            return None;
        }
        let (title, text) = match mark.cause {
            Some(cause) => cause.remedy(mark.probe)?,
            None => (criterion.title.as_str(), criterion.advice.as_str()),
        };
        let urgency = match criterion.id {
            Id::NoWall | Id::Availability => Urgency::Blocking,
            _ if mark.probe == ROBOTS_TXT && mark.share.is_none() => Urgency::Blocking,
            id if is_about_a_product(id) && mark.cause.is_none() => Urgency::IfOffered,
            _ => Urgency::Usual,
        };
        Some(Advice { title, text, urgency })
    }

    /// Whether the site has what the criterion builds on.
    fn fits(&self, id: Id) -> bool {
        let has = |id| self.0.contains(&id);
        match id {
            Id::LlmsFullTxt | Id::LlmsMention | Id::AgentPolicy => has(Id::LlmsTxt),
            _ if is_about_a_product(id) => {
                [Id::Api, Id::Docs, Id::Mcp, Id::Console].into_iter().any(has)
            }
            _ => comes_with(id).is_none_or(has),
        }
    }
}

/// What stands in place of advice that does not fit the site.
pub(super) fn no_fix(id: Id) -> &'static str {
    match is_about_a_product(id) {
        true => "Nothing, unless the site offers this. It shows no sign of being for developers.",
        false => "Nothing yet: this builds on another part of the check.",
    }
}

/// The criterion whose advice, followed from scratch, also meets this one.
fn comes_with(id: Id) -> Option<Id> {
    match id {
        Id::JsonLdType | Id::JsonLdParses => Some(Id::JsonLd),
        Id::SitemapDeclared | Id::SitemapDomain => Some(Id::Sitemap),
        _ => None,
    }
}

/// A blog or a newspaper has no use for these.
fn is_about_a_product(id: Id) -> bool {
    use Id::{AiSearch, Api, Chat, Console, Docs, Mcp, Openapi};
    matches!(id, Api | Docs | Openapi | Mcp | Chat | AiSearch | Console)
}

/// The fixes of one site.
#[derive(Default)]
pub(super) struct Fixes {
    gathered: Vec<Gathered>,
    /// Unknown points that no fix names. They are behind whatever blocks the site.
    hidden: Vec<Points>,
}

struct Gathered {
    fix: Fix,
    urgency: Urgency,
    /// The first that it helps.
    criterion: Id,
    /// Those whose finding the fix has.
    probes: Vec<&'static str>,
}

impl Gathered {
    fn gain(&mut self, points: Points) {
        self.fix.points = [self.fix.points, points].into_iter().sum();
    }
}

impl Fixes {
    /// Takes in what the criterion `id` lost.
    pub(super) fn add(&mut self, id: Id, mark: &Mark, lost: Points, advice: Option<&Advice>) {
        let Some(advice) = advice else { return self.add_unadvised(id, mark, lost) };
        let Some(same) = self.gathered.iter_mut().find(|it| it.fix.advice == advice.text) else {
            let fix = Fix {
                title: advice.title.to_owned(),
                points: lost,
                finding: mark.finding.clone(),
                advice: advice.text.to_owned(),
            };
            let (urgency, probes) = (advice.urgency, vec![mark.probe]);
            return self.gathered.push(Gathered { fix, urgency, criterion: id, probes });
        };
        same.gain(lost);
        same.urgency = same.urgency.min(advice.urgency);
        // What stops the home page needs no further example.
        let is_told = [mark.probe, HOME_HTML].iter().any(|probe| same.probes.contains(probe));
        if !is_told && same.probes.len() < FINDINGS {
            same.probes.push(mark.probe);
            same.fix.finding += &format!(" {}", mark.finding);
        }
    }

    fn add_unadvised(&mut self, id: Id, mark: &Mark, lost: Points) {
        match self.gathered.iter_mut().find(|it| Some(it.criterion) == comes_with(id)) {
            Some(gathered) => gathered.gain(lost),
            None => self.hidden.extend(mark.share.is_none().then_some(lost)),
        }
    }

    pub(super) fn most_useful_first(mut self) -> Vec<Fix> {
        self.gathered.sort_by_key(|it| (it.urgency, Reverse(it.fix.points)));
        if let Some(first) = self.gathered.first_mut().filter(|it| it.urgency == Urgency::Blocking)
        {
            first.gain(self.hidden.into_iter().sum());
        }
        self.gathered.into_iter().map(|it| it.fix).collect()
    }
}
