//! Media types, as browsers parse them.

use data_url::mime::Mime;

use crate::base::text::head;

/// No more of a value is read: the parser compares each parameter with all before it.
const MAX_BYTES: usize = 2048;

/// A media type, such as `text/html; charset=utf-8`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MediaType(Mime);

impl MediaType {
    /// Parses a `Content-Type` or a `type` attribute. Of several that a proxy has joined with
    /// commas, the first counts.
    pub fn parse(value: &str) -> Option<Self> {
        let value = head(value, MAX_BYTES);
        let first = value.split_once(',').map(|(it, _)| it).filter(|it| !it.contains('"'));
        first.unwrap_or(value).parse().ok().map(Self)
    }

    /// The type and subtype in lower case, such as `text/html`.
    pub fn essence(&self) -> String {
        [self.0.type_.as_str(), &self.0.subtype].join("/")
    }

    /// The unquoted value of the first parameter of this lower-case name.
    pub fn parameter(&self, name: &str) -> Option<&str> {
        self.0.get_parameter(name)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_of_joined_values_counts() {
        for (value, charset) in [
            (" Text/HTML ; Charset=KOI8-R", Some("KOI8-R")),
            ("text/html, text/plain; charset=utf-8", None),
            ("text/html;charset=utf-8, text/plain", Some("utf-8")),
            ("text/html; profile=\"a,b;charset=no\"; charset=\"utf-8\", text/plain", Some("utf-8")),
        ] {
            let parsed = MediaType::parse(value).unwrap();
            assert_eq!((&*parsed.essence(), parsed.parameter("charset")), ("text/html", charset));
        }
        assert_eq!(["", "html", "text/html utf-8"].map(MediaType::parse), [None, None, None]);
    }
}
