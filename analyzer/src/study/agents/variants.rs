//! Which listed token a name is, or seems to mean.

use std::collections::HashMap;

use wmrw_shared::codebook::Token;

pub(super) struct Listed<'a> {
    by_name: HashMap<String, &'a Token>,
    by_letters: HashMap<String, &'a Token>,
}

impl<'a> Listed<'a> {
    pub(super) fn new(tokens: &'a [Token]) -> Self {
        // Of two with the same letters, the earlier one stays.
        let by = |key: fn(&str) -> String| tokens.iter().rev().map(move |it| (key(&it.token), it));
        Self { by_name: by(str::to_ascii_lowercase).collect(), by_letters: by(letters).collect() }
    }

    pub(super) fn exactly(&self, name: &str) -> Option<&'a Token> {
        self.by_name.get(&name.to_ascii_lowercase()).copied()
    }

    /// The token that `name` is but for punctuation, or but for what follows, such as a version.
    /// What follows a hyphen makes another crawler, as in `Googlebot-Image`.
    pub(super) fn meant_by(&self, name: &str) -> Option<&'a Token> {
        let ends = name.rmatch_indices(|c: char| !c.is_alphanumeric() && !matches!(c, '-' | '_'));
        let starts = [name].into_iter().chain(ends.map(|(at, _)| &name[..at])).map(letters);
        starts.filter(|it| !it.is_empty()).find_map(|it| self.by_letters.get(&it).copied())
    }
}

fn letters(name: &str) -> String {
    name.chars().filter(|c| c.is_alphanumeric()).map(|c| c.to_ascii_lowercase()).collect()
}

#[cfg(test)]
mod tests {
    use wmrw_shared::codebook::Codebook;

    use super::*;

    #[test]
    fn a_version_or_other_punctuation_is_a_variant_and_a_sibling_is_not() {
        let tokens = Codebook::built_in().tokens;
        let meant = |name| Listed::new(&tokens).meant_by(name).map(|it| &*it.token);
        for name in ["GPTBot/1.0", "gptbot*", "GPT-Bot", "GPTBot (OpenAI)", "“GPTBot”"] {
            assert_eq!(meant(name), Some("GPTBot"), "{name}");
        }
        assert_eq!(meant("Applebot Extended/2"), Some("Applebot-Extended"));
        assert_eq!(["GPTBot-Image", "GPTBots", "MyGPTBot", "/"].map(meant), [None; 4]);
    }
}
