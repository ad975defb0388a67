//! What all published pages share: the layout, the style, and the escaping of site text.
//!
//! A page is a template that extends `layout.html` and fills the blocks `title` and `main`, and
//! `style` if it has rules of its own. It is one file that runs no script and loads nothing.

pub(crate) mod axis;
mod bars;
pub(crate) mod chart;
mod exhibits;
pub(crate) mod line;
pub(crate) mod paper;
mod path;
mod table;
pub(crate) mod wording;

use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;
use wmrw_shared::base::text;

pub(crate) use self::exhibits::{Exhibit, Exhibits};
use self::wording::{interval, percent, points, shortened};

/// Without the two characters that `printable` leaves and XML has no way to write.
pub(crate) fn fit_for_xml(text: &str) -> String {
    text.replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// A set of templates over the common layout.
///
/// Every value is HTML-escaped, except in a `.txt`. Beside the built-in filters there are `thousands`, `counted(noun)`,
/// `number` (`9`, not `9.0`), `percent` (of a share from 0 to 1), `points` (of a difference of two),
/// `interval` (of two ends), `shortened(letters)` and `printable`, which site text should pass through.
pub(crate) struct Pages(Environment<'static>);

impl Pages {
    /// Takes each template's name and source.
    pub(crate) fn new(templates: &[(&'static str, &'static str)]) -> anyhow::Result<Self> {
        let mut environment = Environment::new();
        environment
            .set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
        environment.set_auto_escape_callback(|name| {
            if name.ends_with(".txt") { AutoEscape::None } else { AutoEscape::Html }
        });
        environment.set_undefined_behavior(UndefinedBehavior::Strict);
        environment.add_filter("thousands", text::thousands);
        environment.add_filter("counted", |count: u64, noun: &str| text::counted(count, noun));
        environment.add_filter("number", |number: f64| number.to_string());
        environment.add_filter("percent", percent);
        environment.add_filter("points", points);
        environment.add_filter("interval", interval);
        environment.add_filter("shortened", shortened);
        environment.add_filter("printable", |value: &str| text::printable(value).into_owned());
        environment.add_template("layout.html", include_str!("layout.html"))?;
        environment.add_template("style.css", include_str!("style.css"))?;
        environment.add_template("chart.html", include_str!("chart.html"))?;
        environment.add_template("chart.css", include_str!("chart.css"))?;
        environment.add_template("exhibits.html", include_str!("exhibits.html"))?;
        for (name, source) in templates {
            environment.add_template(name, source)?;
        }
        Ok(Self(environment))
    }

    /// Lets the templates draw the tables and charts of `exhibits.html`, and keeps each in `exhibits`.
    pub(crate) fn keeping(mut self, exhibits: &Exhibits) -> Self {
        exhibits.serve(&mut self.0);
        self
    }

    /// Renders a template, which sees the fields of `context` under their JSON names.
    pub(crate) fn render(&self, name: &str, context: &impl Serialize) -> anyhow::Result<String> {
        // A slash needs no escape, and a path should be found by a search of the file.
        let page = self.0.get_template(name)?.render(Serde(context))?;
        if name.ends_with(".txt") {
            return Ok(page);
        }
        // A stranger's deposit can put a control character into any value.
        Ok(Vec::from_iter(page.replace("&#x2f;", "/").split('\n').map(text::printable)).join("\n"))
    }
}

/// Renders one template of plain text, in which nothing is escaped.
pub(crate) fn render_text(
    source: &'static str,
    context: &impl Serialize,
) -> anyhow::Result<String> {
    Pages::new(&[("page.txt", source)])?.render("page.txt", context)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn site_text_stays_text() {
        let page = r#"{% extends "layout.html" %}{% block main %}<p>{{ title | printable }}</p>{% endblock %}"#;
        let context = serde_json::json!({ "title": "<b>\"Shop\"\u{202e}" });
        let html = Pages::new(&[("page", page)]).unwrap().render("page", &context).unwrap();
        assert!(html.contains(r"<p>&lt;b&gt;&quot;Shop&quot;\u{202e}</p>"), "{html}");
    }
}
