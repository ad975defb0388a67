//! A refusal that no signature knows shows in the robots.txt pair: only the browser gets the file.

use super::page::title;
use crate::base::hash::sha256;

/// What the rule needs of a request that ended in a response, and not in a failure or a redirect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Served {
    /// The final status.
    pub status: u16,
    /// Whether the body is HTML.
    pub is_html: bool,
    /// Whether it is no edge page, and reads as a robots.txt.
    pub is_robots_txt: bool,
}

/// What a site gives our crawler in place of the robots.txt that it gives a browser.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wall {
    /// A page, or other text that is no robots.txt, with a 2xx status.
    Page,
    /// This 4xx status, whatever the body: that may follow `Accept`.
    Status(u16),
}

impl Wall {
    /// The wall that the two answers to robots.txt show, if any. A 429 is a rate limit.
    pub fn between(browser: Served, research: Served) -> Option<Self> {
        let wall = match research.status {
            429 => None,
            status @ 400..=499 => Some(Self::Status(status)),
            200..=299 => (!research.is_robots_txt).then_some(Self::Page),
            _ => None,
        };
        wall.filter(|_| browser.status == 200 && browser.is_robots_txt)
    }

    /// Whether a later answer to our crawler is like the wall, and so a refusal too. The home page
    /// is a page in any case: it is behind [`Wall::Page`] only if it has the wall's [`wording`].
    pub fn is_like(self, later: Served) -> bool {
        match self {
            Self::Page => (200..300).contains(&later.status) && later.is_html,
            Self::Status(status) => later.status == status,
        }
    }
}

/// A digest that is the same for two servings of one page: that of the words of its title, or of
/// its body if it has none. Words with a digit or a slash may be an id or the path, and are left out.
pub fn wording(page: &[u8]) -> [u8; 32] {
    let text = title(page).filter(|title| !title.is_empty()).unwrap_or(page);
    let words = text.split(|byte| byte.is_ascii_whitespace() || b"<>\"'".contains(byte));
    let varies = |byte: &u8| byte.is_ascii_digit() || *byte == b'/';
    sha256(&words.filter(|word| !word.iter().any(varies)).flatten().copied().collect::<Vec<_>>())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn served(status: u16, is_html: bool) -> Served {
        Served { status, is_html, is_robots_txt: !is_html }
    }

    #[test]
    fn a_wall_is_a_page_or_a_4xx_in_place_of_the_browser_s_file() {
        let file = served(200, false);
        for status in [400, 402, 403, 404, 406, 410, 418, 451] {
            let wall = Wall::between(file, served(status, true)).unwrap();
            assert!(wall.is_like(served(status, false)));
            assert!(!wall.is_like(served(200, true)) && !wall.is_like(served(499, true)));
        }
        let wall = Wall::between(file, served(200, true)).unwrap();
        assert!(wall.is_like(served(202, true)));
        assert!(!wall.is_like(file) && !wall.is_like(served(404, true)));

        for research in [file, served(429, true), served(503, true), served(302, true)] {
            assert_eq!(Wall::between(file, research), None);
        }
        for browser in
            [served(200, true), served(204, false), Served { is_robots_txt: false, ..file }]
        {
            assert_eq!(Wall::between(browser, served(402, false)), None);
        }
    }

    #[test]
    fn ids_and_the_path_are_no_part_of_the_wording() {
        let same = |a: &str, b: &str| wording(a.as_bytes()) == wording(b.as_bytes());
        assert!(same("<title>No /robots.txt 7fa</title>abc", "<title>No / b31</title>xyz"));
        assert!(same("<html><form action='/robots.txt' id=a1>", "<html><form action='/' id=c2>"));
        assert!(!same("<title>Checking</title>", "<title>Kites</title>"));
        assert!(!same("<html><script>go()</script>", "<html><p>Kites</p>"));
    }
}
