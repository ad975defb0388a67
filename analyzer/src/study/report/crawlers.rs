//! Who is named and who is blocked in robots.txt: by token, operator and purpose, under every reading.

use serde_json::{Value, json};
use wmrw_shared::codebook::Purpose;

use crate::read::robots::Variant;
use crate::study::facts::Rule;
use crate::study::figures::{
    Crawlers, Denominator, Figures, Group, Measure, READINGS, most_blocked_first,
};
use crate::study::labels;

/// The meanings of "blocks an AI training crawler".
const DEFINITIONS: [(&str, Variant, Rule); 5] = [
    ("By name, in the site's own text", Variant::WithoutIntermediary, Rule::Explicit),
    ("By name", Variant::Primary, Rule::Explicit),
    ("By name or through *, with no Allow exception", Variant::Primary, Rule::Strict),
    ("By name or through *", Variant::Primary, Rule::Effective),
    ("By name or through *, fully or nearly", Variant::Primary, Rule::EffectiveOrNearly),
];

pub(super) fn section(figures: &Figures, groups: &[Group]) -> Value {
    let listed = |groups: Vec<&Group>| -> Vec<Value> {
        groups.into_iter().map(|it| group(figures, it)).collect()
    };
    let purposes = groups.iter().filter(|it| matches!(it.crawlers, Crawlers::Purpose(_)));
    let training = groups.iter().filter(|it| it.crawlers == Crawlers::Purpose(Purpose::AiTraining));
    let definitions = training.flat_map(|Group { crawlers, .. }| {
        DEFINITIONS.map(|(label, variant, rule)| {
            let blocks = Measure::Treats(crawlers.clone(), variant, rule);
            let bases =
                [Denominator::RobotsObtained, Denominator::RobotsKnown, Denominator::Processed];
            json!({ "label": label, "rates": bases.map(|base| figures.among(&blocks, base)) })
        })
    });
    let ranked = |is_kind: fn(&&Group) -> bool| {
        let rate = |it: &Measure| figures.overall(it).overall.rate;
        listed(most_blocked_first(groups.iter().filter(is_kind), |it| it.crawlers.clone(), rate))
    };
    json!({
        "withIntermediary": figures.rate(&Measure::WithIntermediary),
        "definitions": definitions.collect::<Value>(),
        "anyAi": group(figures, &groups[0]),
        "purposes": listed(purposes.collect()),
        "added": ranked(|it| matches!(it.crawlers, Crawlers::Added(_))),
        "operators": ranked(|it| matches!(it.crawlers, Crawlers::Operator(_))),
        "tokens": ranked(|it| matches!(it.crawlers, Crawlers::Token(_))),
    })
}

fn group(figures: &Figures, Group { crawlers, tokens, .. }: &Group) -> Value {
    let treats = |variant, rule| Measure::Treats(crawlers.clone(), variant, rule);
    let primary = |rule| figures.rate(&treats(Variant::Primary, rule));
    let rules = [Rule::Named, Rule::Explicit, Rule::Effective].map(|rule| (rule, primary(rule)));
    let [without_intermediary, sensitivity @ ..] = READINGS.map(|(variant, reading)| {
        let [named, explicit, effective] = rules.each_ref().map(|&(rule, ref primary)| {
            let rate = match variant {
                Variant::WithoutIntermediary => figures.rate(&treats(variant, rule)),
                _ => figures.overall(&treats(variant, rule)),
            };
            let rates = rate.overall.rate.zip(primary.overall.rate);
            let moved = |to| figures.tally.count(&Measure::Moved(crawlers.clone(), variant, rule, to));
            let mut shift = json!(rate);
            shift["points"] = json!(rates.map(|(here, primary)| ((here - primary) * 1e8).round() / 1e6));
            (shift["gained"], shift["lost"]) = (moved(true).into(), moved(false).into());
            shift
        });
        json!({ "reading": reading, "label": labels::reading(variant), "named": named, "explicit": explicit, "effective": effective })
    });
    let [_, nearly_full, partial, allowed, unnamed] =
        crawlers.degrees().map(|it| figures.overall(&it));
    let either = |rule| figures.overall(&Measure::TreatsEither(crawlers.clone(), rule));
    json!({
        "name": match crawlers {
            Crawlers::AnyAi => "any-ai".to_owned(),
            Crawlers::Purpose(purpose) => purpose.to_string(),
            Crawlers::Operator(name) | Crawlers::Added(name) | Crawlers::Token(name) => name.clone(),
        },
        "label": labels::crawlers(crawlers),
        "tokens": tokens.iter().map(|token| &*token.token).collect::<Value>(),
        "operator": common(tokens.iter().map(|token| &token.operator)),
        "group": common(tokens.iter().map(|token| &token.group)),
        "purpose": common(tokens.iter().map(|token| token.purpose)),
        "named": rules[0].1,
        "explicit": rules[1].1,
        "effective": rules[2].1,
        "nearlyFull": nearly_full,
        "partial": partial,
        "allowed": allowed,
        "unnamed": unnamed,
        "withBrowser": {"explicit": either(Rule::Explicit), "effective": either(Rule::Effective)},
        "withoutIntermediary": without_intermediary,
        "sensitivity": sensitivity,
    })
}

/// The value that all items have.
fn common<T: PartialEq>(mut items: impl Iterator<Item = T>) -> Option<T> {
    let first = items.next()?;
    items.all(|item| item == first).then_some(first)
}
