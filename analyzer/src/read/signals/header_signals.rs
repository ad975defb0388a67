//! `headerSignals`: what a home page says in its response headers.

use url::Url;
use wmrw_shared::model::response::Headers;

use super::links::Links;
use super::{bounds, page_rules};
use crate::read::robots::{ContentSignal, ContentUsage};
use crate::read::signals::{HeaderSignals, XRobotsTag};

/// The signals in the headers of a page that was served at `url`.
pub fn header_signals(headers: &Headers, url: Option<&Url>) -> HeaderSignals {
    let joined = |name| {
        let lines: Vec<_> = headers.all(name).collect();
        (!lines.is_empty()).then(|| lines.join(", "))
    };
    let mut links = Links::default();
    headers.all("link").for_each(|line| links.add_header(&line, url));
    let mut signals = HeaderSignals {
        content_signal: (headers.all("content-signal").take(bounds::MAX_ENTRIES))
            .map(|line| ContentSignal::from_header(line.as_bytes()))
            .collect(),
        content_usage: (joined("content-usage").iter())
            .map(|dictionary| ContentUsage::from_header(dictionary.as_bytes()))
            .collect(),
        link_flags: links.flags.clone(),
        links: links.resolved(url),
        markdown_tokens: headers
            .first("x-markdown-tokens")
            .and_then(|count| count.trim().parse().ok()),
        www_authenticate: joined("www-authenticate").as_deref().map(bounds::text),
        ..HeaderSignals::default()
    };
    headers.all("tdm-reservation").for_each(|value| signals.tdm.add_reservation(&value));
    headers.all("tdm-policy").for_each(|value| signals.tdm.add_policy(&value));
    for line in headers.all("x-robots-tag") {
        for scope in page_rules::in_header(&line) {
            if scope.bot.is_none() {
                signals.robots.add(&scope.tokens);
            }
            bounds::push(&mut signals.x_robots_tag, || XRobotsTag {
                raw: bounds::text(&line),
                bot: scope.bot,
                tokens: page_rules::stored(&scope.tokens),
            });
        }
    }
    signals
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn read(headers: &[(&str, &str)]) -> Value {
        json!(header_signals(&headers.iter().copied().collect(), None))
    }

    #[test]
    fn a_crawlers_scope_ends_with_its_line() {
        let signals = read(&[("X-Robots-Tag", "BadBot: nofollow"), ("x-robots-tag", "noai")]);
        assert_eq!(
            signals["xRobotsTag"],
            json!([
                {"raw": "BadBot: nofollow", "bot": "badbot", "tokens": ["nofollow"]},
                {"raw": "noai", "bot": null, "tokens": ["noai"]},
            ])
        );
        assert_eq!(
            (&signals["robots"]["noai"], &signals["robots"]["nofollow"]),
            (&json!(true), &json!(false))
        );
    }

    #[test]
    fn usage_lines_are_one_dictionary_and_signal_lines_are_not() {
        let signals = read(&[
            ("Content-Usage", "train-ai=y"),
            ("Content-Usage", "search=y, train-ai=n"),
            ("Content-Signal", "ai-train=no"),
            ("Content-Signal", "search=yes"),
        ]);
        assert_eq!(
            signals["contentUsage"][0]["preferences"],
            json!({"train-ai": "n", "search": "y"})
        );
        assert_eq!(signals["contentSignal"][1]["signals"], json!({"search": "yes"}));
    }

    #[test]
    fn unusable_values_count_as_unset() {
        let signals = read(&[
            ("tdm-reservation", "true"),
            ("x-markdown-tokens", "many"),
            ("Robots-Tag", "*=noindex"),
        ]);
        assert_eq!(signals, read(&[]));
        let signals =
            read(&[("tdm-reservation", " 0"), ("tdm-policy", "/p"), ("x-markdown-tokens", "7")]);
        assert_eq!(signals["tdm"], json!({"reservation": 0, "policy": "/p"}));
        assert_eq!(signals["markdownTokens"], 7);
    }
}
