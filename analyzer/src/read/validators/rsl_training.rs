//! What the terms of an RSL document come to for AI training on a whole site.

use url::{Position, Url};

use crate::read::robots::covers_every_path;

/// A `content` element.
pub(super) struct Content {
    pub url: String,
    /// A licence must be obtained from it, even a free one.
    pub has_server: bool,
    pub licences: Vec<Licence>,
}

/// A `license` element, as far as it bears on training.
#[derive(Default)]
pub(super) struct Licence {
    prohibits: bool,
    /// Whether its list of permitted uses, which is closed, has training.
    permits: Option<bool>,
    /// That list has a kind of training, such as `train-genai`.
    permits_some: bool,
    /// It has a price, or is for some users or countries only.
    pub has_conditions: bool,
}

/// From the least to the most restrictive.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Training {
    Unmentioned,
    Permitted,
    /// Unmentioned, where every use has conditions.
    Restricted,
    Conditional,
    Prohibited,
}

impl Licence {
    /// Takes in one token of a `permits` or `prohibits` element.
    pub(super) fn add(&mut self, permits: bool, kind: &str, token: &str) {
        let token = token.to_ascii_lowercase();
        // `train-ai` is the spelling of version 0.9.
        let is_training = matches!(&*token, "all" | "ai-all" | "ai-train" | "train-ai");
        if kind != "usage" {
            self.has_conditions = true;
        } else if permits {
            self.permits_some |= token.contains("train");
            *self.permits.get_or_insert(false) |= is_training;
        } else {
            self.prohibits |= is_training;
            self.has_conditions |= token.contains("train");
        }
    }
}

impl Content {
    /// Its licences are offers to choose from, but a prohibition in one beats them all.
    fn training(&self) -> Training {
        let any = |test: &dyn Fn(&Licence) -> bool| self.licences.iter().any(test);
        let is_free = |it: &Licence| !it.has_conditions && !self.has_server;
        if any(&|it| it.prohibits) || !any(&|it| it.permits != Some(false) || it.permits_some) {
            Training::Prohibited
        } else if any(&|it| it.permits == Some(true) && is_free(it)) {
            Training::Permitted
        } else if any(&|it| it.permits == Some(true) || it.permits_some) {
            Training::Conditional
        } else if any(&|it| it.permits.is_none() && is_free(it)) {
            Training::Unmentioned
        } else {
            Training::Restricted
        }
    }

    /// Whether it covers every path of the site; `None` if it covers none. An empty `url` stands
    /// for the page that links the document, and robots.txt is no page.
    fn is_site_wide(&self, domain: &str) -> Option<bool> {
        let bare = |host: &str| host.strip_prefix("www.").unwrap_or(host).to_owned();
        let absolute = Url::parse(&self.url);
        let path = match &absolute {
            Ok(url) if url.host_str().map(bare) == Some(bare(domain)) => {
                &url[Position::BeforePath..]
            }
            _ => Some(self.url.trim()).filter(|path| path.starts_with(['/', '*']))?,
        };
        Some(covers_every_path(path))
    }
}

/// The yes or no of the site-wide contents, unless a narrower one makes an exception.
pub(super) fn allows(contents: &[Content], domain: &str) -> Option<bool> {
    let scoped = |wide| contents.iter().filter(move |it| it.is_site_wide(domain) == Some(wide));
    let mut narrower = scoped(false).map(Content::training);
    let offers = |it| matches!(it, Training::Permitted | Training::Conditional);
    match scoped(true).map(Content::training).max()? {
        Training::Permitted => narrower.all(|it| it <= Training::Permitted).then_some(true),
        Training::Prohibited => (!narrower.any(offers)).then_some(false),
        _ => None,
    }
}
