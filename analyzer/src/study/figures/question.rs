//! The rates of `figures.csv`, and one site's part in each.

use foldhash::HashMap;
use foldhash::fast::RandomState;
use indexmap::IndexSet;
use serde::{Deserialize, Serialize};
use wmrw_shared::codebook::{Codebook, Token};

use super::catalog::{Entry, entries};
use super::{Bits, Crawlers, Denominator, Group, Measure, Measured};
use crate::read::robots::Variant;
use crate::study::facts::{Facts, Rule};

/// A measure, among the sites of one denominator.
pub(crate) struct Question {
    pub denominator: Denominator,
    /// The tables' `measure`.
    pub name: String,
    /// The tables' `subject`. With `name`, it stands for this measure alone.
    pub subject: String,
    /// A trend gives its changes too.
    pub is_followed: bool,
    /// The place among the questions at which its sites are counted.
    pub(super) at: usize,
    /// Its sites are the others of the denominator.
    pub(super) is_negated: bool,
    /// Its denominator's place among the denominators.
    pub among: usize,
}

/// What one site answered in one wave.
#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(crate) struct Answers {
    /// The denominators that it is in.
    pub among: Bits,
    /// The questions to which the answer is yes. One counts only within its denominator.
    pub yes: Bits,
}

/// Every token, purpose, operator, file and signal of a codebook, under each of its measures.
pub(crate) struct Questions<'a> {
    codebook: &'a Codebook,
    groups: Vec<Group<'a>>,
    list: Vec<Question>,
    denominators: IndexSet<Denominator, RandomState>,
    /// Each measure's questions, from the narrowest denominator to the widest.
    by_measure: HashMap<Measure, Vec<usize>>,
    /// For each group, the questions about how it is treated.
    by_group: Vec<Vec<(Measure, usize)>>,
}

impl<'a> Questions<'a> {
    pub(crate) fn new(codebook: &'a Codebook) -> Self {
        let mut this = Self {
            codebook,
            groups: Group::all(&codebook.tokens),
            list: Vec::new(),
            denominators: IndexSet::default(),
            by_measure: HashMap::default(),
            by_group: Vec::new(),
        };
        entries(codebook, &this.groups).into_iter().for_each(|entry| this.ask(entry));
        let mut about = HashMap::<&Crawlers, Vec<_>>::default();
        for (measure, places) in &this.by_measure {
            if let Measure::Treats(crawlers, ..) | Measure::TreatsEither(crawlers, _) = measure {
                let questions = places.iter().map(|&at| (measure.clone(), at));
                about.entry(crawlers).or_default().extend(questions);
            }
        }
        let of_group = |group: &Group| about.remove(&group.crawlers).unwrap_or_default();
        this.by_group = this.groups.iter().map(of_group).collect();
        this
    }

    fn ask(&mut self, Entry { measure, name, subject, is_followed }: Entry) {
        let own = measure.denominator();
        // A site that has no robots.txt says nothing in it.
        let is_widened = own == Denominator::RobotsObtained
            && (is_followed
                || matches!(
                    measure,
                    Measure::Unnamed(_) | Measure::Treats(_, Variant::Primary, _)
                ));
        let opposite = match &measure {
            Measure::Unnamed(crawlers) => {
                Some(self.by_measure[&crawlers.treated(Rule::Named)].clone())
            }
            _ => None,
        };
        for (nth, denominator) in
            [own].into_iter().chain(is_widened.then_some(Denominator::RobotsKnown)).enumerate()
        {
            self.by_measure.entry(measure.clone()).or_default().push(self.list.len());
            self.list.push(Question {
                among: self.denominators.insert_full(denominator.clone()).0,
                denominator,
                name: name.clone(),
                subject: subject.clone(),
                is_followed,
                at: opposite.as_ref().map_or(self.list.len(), |places| places[nth]),
                is_negated: opposite.is_some(),
            });
        }
    }

    pub(crate) fn codebook(&self) -> &'a Codebook {
        self.codebook
    }

    pub(crate) fn groups(&self) -> &[Group<'a>] {
        &self.groups
    }

    /// The tokens of "any AI crawler".
    pub(crate) fn ai_tokens(&self) -> &[&'a Token] {
        &self.groups[0].tokens
    }

    pub(crate) fn all(&self) -> &[Question] {
        &self.list
    }

    pub(crate) fn followed(&self) -> impl Iterator<Item = &Question> {
        self.list.iter().filter(|question| question.is_followed)
    }

    pub(crate) fn denominators(&self) -> &IndexSet<Denominator, RandomState> {
        &self.denominators
    }

    /// The question that a rate of `measure` is quoted from. It must be a measure of this codebook.
    pub(crate) fn for_rate(&self, measure: &Measure) -> &Question {
        &self.list[self.by_measure[measure][0]]
    }

    /// The same, if it is one.
    pub(crate) fn find(&self, measure: &Measure) -> Option<&Question> {
        self.by_measure.contains_key(measure).then(|| self.for_rate(measure))
    }

    /// The one that a change in it is quoted from, since a site's first robots.txt is a change too.
    pub(crate) fn for_change(&self, measure: &Measure) -> &Question {
        let all = &self.by_measure[measure];
        &self.list[all[all.len() - 1]]
    }

    /// The denominators that a wave can be in if it was built with `theirs`. A probe of the same
    /// name that asked for something else answers none of these questions.
    pub(crate) fn put_to(&self, theirs: &Codebook) -> Bits {
        let was_put = |denominator: &Denominator| match denominator {
            Denominator::ProbeObserved(id) | Denominator::UnparkedObserved(id) => {
                let both = self.codebook.probe(id).zip(theirs.probe(id));
                both.is_some_and(|(ours, theirs)| ours.asks_as(theirs))
            }
            _ => true,
        };
        (0..self.denominators.len()).filter(|&at| was_put(&self.denominators[at])).collect()
    }

    pub(crate) fn answers(&self, facts: &Facts) -> Answers {
        self.answers_from(&self.measure(facts))
    }

    pub(crate) fn measure(&self, facts: &Facts) -> Measured {
        Measured::new(facts, self.codebook, &self.groups)
    }

    pub(crate) fn answers_from(&self, Measured { measures, treated }: &Measured) -> Answers {
        let among = measures.iter().filter_map(|measure| match measure {
            Measure::In(denominator) => self.denominators.get_index_of(denominator),
            _ => None,
        });
        let yes = measures.iter().filter_map(|measure| self.by_measure.get(measure)).flatten();
        let of_crawlers = treated.iter().flat_map(|treated| {
            let questions = self.by_group[treated.group].iter();
            questions.filter(|(measure, _)| treated.has(measure)).map(|(_, at)| at)
        });
        Answers { among: among.collect(), yes: yes.chain(of_crawlers).copied().collect() }
    }
}

impl Answers {
    /// `None` outside the question's denominator.
    pub(crate) fn to(&self, question: &Question) -> Option<bool> {
        self.among.has(question.among).then(|| self.yes.has(question.at) != question.is_negated)
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn no_two_questions_share_a_row_whatever_the_tokens_are_called() {
        let mut codebook = Codebook::built_in();
        let names = ["any-ai", "operator:OpenAI", "OpenAI", "search", "token:any-ai", "llms-txt"];
        codebook.tokens.iter_mut().zip(names).for_each(|(it, name)| it.token = name.into());
        let questions = Questions::new(&codebook);
        let rows = questions.all().iter().map(|it| (&it.name, &it.subject, it.denominator.id()));
        assert_eq!(rows.collect::<HashSet<_>>().len(), questions.all().len());
    }
}
