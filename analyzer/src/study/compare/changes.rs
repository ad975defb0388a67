//! The changes between two collections, site by site.

use std::rc::Rc;

use serde::{Serialize, Serializer};
use wmrw_shared::codebook::Codebook;

use super::stance::{self, Stance};

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Comparison {
    schema: &'static str,
    codebook_sha256: String,
    pub(super) sites: Sites,
    pub(super) tokens: Vec<TokenChanges>,
    pub(super) files: Vec<FileChanges>,
}

/// Each site is in one of the first four counts.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Sites {
    pub(super) in_both: u64,
    pub(super) only_old: u64,
    pub(super) only_new: u64,
    pub(super) excluded: u64,
    /// Of those in both, the sites whose robots.txt is known in both: the tokens' denominator.
    pub(super) robots_compared: u64,
}

#[derive(Serialize)]
pub(super) struct TokenChanges {
    pub(super) token: String,
    pub(super) explicit: Changes,
    pub(super) effective: Changes,
}

#[derive(Serialize)]
pub(super) struct FileChanges {
    pub(super) probe: String,
    /// The sites at which the file's presence is known in both collections.
    pub(super) compared: u64,
    #[serde(flatten)]
    pub(super) changes: Changes,
}

/// How something that holds or not for each site has moved, among the sites that are compared.
#[derive(Default, Serialize)]
pub(super) struct Changes {
    pub(super) old: u64,
    pub(super) new: u64,
    /// One edit can put a site into a hundred lists, so they share its name.
    #[serde(serialize_with = "names")]
    pub(super) began: Vec<Rc<str>>,
    #[serde(serialize_with = "names")]
    pub(super) stopped: Vec<Rc<str>>,
}

fn names<S: Serializer>(sites: &[Rc<str>], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(sites.iter().map(|site| &**site))
}

impl Changes {
    fn add(&mut self, domain: &Rc<str>, old: bool, new: bool) {
        self.old += u64::from(old);
        self.new += u64::from(new);
        match (old, new) {
            (false, true) => self.began.push(domain.clone()),
            (true, false) => self.stopped.push(domain.clone()),
            _ => {}
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.began.is_empty() && self.stopped.is_empty()
    }
}

impl Comparison {
    pub(super) fn new(codebook: &Codebook) -> Self {
        let tokens = codebook.tokens.iter().map(|listed| TokenChanges {
            token: listed.token.clone(),
            explicit: Changes::default(),
            effective: Changes::default(),
        });
        let files = stance::files(codebook).map(|probe| FileChanges {
            probe: probe.id.clone(),
            compared: 0,
            changes: Changes::default(),
        });
        Self {
            schema: "wmrw-comparison/1",
            codebook_sha256: codebook.sha256(),
            sites: Sites::default(),
            tokens: tokens.collect(),
            files: files.collect(),
        }
    }

    pub(super) fn add(&mut self, domain: &str, old: Option<Stance>, new: Option<Stance>) {
        use Stance::{Excluded, Seen};
        match (old, new) {
            (Some(Excluded), _) | (_, Some(Excluded)) => self.sites.excluded += 1,
            (
                Some(Seen { blocks, adopts }),
                Some(Seen { blocks: blocks_now, adopts: adopts_now }),
            ) => {
                self.sites.in_both += 1;
                let domain = &Rc::from(domain);
                if let Some((old, new)) = blocks.zip(blocks_now) {
                    self.sites.robots_compared += 1;
                    for (token, (old, new)) in self.tokens.iter_mut().zip(old.iter().zip(new)) {
                        token.explicit.add(domain, old.explicit, new.explicit);
                        token.effective.add(domain, old.effective, new.effective);
                    }
                }
                for (file, (old, new)) in self.files.iter_mut().zip(adopts.iter().zip(adopts_now)) {
                    if let Some((old, new)) = old.zip(new) {
                        file.compared += 1;
                        file.changes.add(domain, old, new);
                    }
                }
            }
            (Some(Seen { .. }), _) => self.sites.only_old += 1,
            (_, Some(Seen { .. })) => self.sites.only_new += 1,
            _ => {}
        }
    }
}
