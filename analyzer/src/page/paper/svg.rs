//! A figure as wide as a column of a paper. Its unit is the point.
//!
//! It has attributes and no style sheet, since the programs that make PDF of it differ on those.

use std::fmt::Write;

use wmrw_shared::base::text::printable;

use crate::page::fit_for_xml;
use crate::page::wording::{breadth, shortened, wrapped};

/// 85 mm.
pub(super) const WIDTH: f64 = 241.0;
/// From one line of text to the next.
pub(super) const LINE: f64 = 8.5;
/// What a letter takes, a little over the mean, at the size of 7 points.
const LETTER: f64 = 3.8;
/// The letters on a line of running text.
const PLAIN_LINE: usize = 61;
const BOLD_LINE: usize = 53;
pub(super) const INK: &str = "#111";
pub(super) const GRID: &str = "#d4d4d4";

#[derive(Clone, Copy)]
pub(super) enum Anchor {
    Start,
    Middle,
    End,
}

pub(super) struct Svg {
    title: String,
    body: String,
    /// Where the next thing goes, from the top.
    pub y: f64,
}

pub(super) fn width_of(text: &str) -> f64 {
    breadth(text) as f64 * LETTER
}

fn escaped(text: &str) -> String {
    quick_xml::escape::escape(fit_for_xml(&printable(text))).into_owned()
}

impl Svg {
    /// Its heading is a group with the id `heading`, for a paper that has a caption in its place.
    pub(super) fn new(title: &str) -> Self {
        let mut this = Self { title: escaped(title), body: String::new(), y: 1.0 };
        this.add(r#"<g id="heading" font-weight="bold">"#);
        this.lines(title, BOLD_LINE);
        this.add("</g>");
        this.y += 3.0;
        this
    }

    pub(super) fn add(&mut self, element: impl std::fmt::Display) {
        let _ = writeln!(self.body, "{element}");
    }

    /// `y` is the middle of the letters.
    pub(super) fn text(&mut self, x: f64, y: f64, anchor: Anchor, text: &str) {
        let anchor = match anchor {
            Anchor::Start => "",
            Anchor::Middle => r#" text-anchor="middle""#,
            Anchor::End => r#" text-anchor="end""#,
        };
        self.add(format_args!(
            r#"<text x="{x:.1}" y="{:.1}"{anchor}>{}</text>"#,
            y + 2.5,
            escaped(text)
        ));
    }

    pub(super) fn line(&mut self, [x1, y1, x2, y2]: [f64; 4], paint: &str) {
        self.add(format_args!(
            r#"<path d="M{x1:.1} {y1:.1}L{x2:.1} {y2:.1}" fill="none" {paint}/>"#
        ));
    }

    pub(super) fn rect(&mut self, [x, y, width, height]: [f64; 4], paint: &str) {
        self.add(format_args!(
            r#"<rect x="{x:.1}" y="{y:.1}" width="{width:.1}" height="{height:.1}" {paint}/>"#
        ));
    }

    fn lines(&mut self, text: &str, letters: usize) {
        for line in wrapped(text, letters).iter().map(|line| shortened(line, letters)) {
            self.text(1.0, self.y + LINE / 2.0, Anchor::Start, &line);
            self.y += LINE;
        }
    }

    /// Each entry is a name, and the paint of its patch.
    pub(super) fn legend<'a>(&mut self, entries: impl Iterator<Item = (&'a str, &'a str)>) {
        let mut x = 1.0;
        for (name, paint) in entries {
            let width = 9.0 + width_of(name);
            if x > 1.0 && x + width > WIDTH {
                (x, self.y) = (1.0, self.y + LINE + 1.0);
            }
            self.rect([x, self.y + 1.5, 6.0, 6.0], paint);
            self.text(x + 9.0, self.y + 4.5, Anchor::Start, name);
            x += width + 6.0;
        }
        self.y += LINE + 3.0;
    }

    /// `note` says what the scale shows.
    pub(super) fn finish(mut self, note: &str) -> String {
        self.lines(note, PLAIN_LINE);
        let height = (self.y + 2.0).ceil();
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}pt" height="{height}pt" viewBox="0 0 {WIDTH} {height}" role="img" font-family="Helvetica, Arial, 'Liberation Sans', sans-serif" font-size="7" fill="{INK}">
<title>{}</title>
<defs><pattern id="hatch" width="2.4" height="2.4" patternUnits="userSpaceOnUse" patternTransform="rotate(45)"><rect width="2.4" height="2.4" fill="#fff"/><rect width="1" height="2.4" fill="#b35c00"/></pattern></defs>
<rect width="{WIDTH}" height="{height}" fill="#fff"/>
{}</svg>
"##,
            self.title, self.body
        )
    }
}

/// The attributes of a stroke.
pub(super) fn stroke(colour: &str, width: f64, dashes: &str) -> String {
    let dashes =
        if dashes.is_empty() { String::new() } else { format!(r#" stroke-dasharray="{dashes}""#) };
    format!(r#"stroke="{colour}" stroke-width="{width}"{dashes}"#)
}

/// Those of an area. It has an outline, so that a pale one shows on white.
pub(super) fn area(fill: &str) -> String {
    format!(r##"fill="{fill}" stroke="#333" stroke-width="0.3""##)
}
