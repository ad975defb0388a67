//! Site records, one by one.

use std::io;
use std::path::Path;
use std::sync::Arc;

use wmrw_shared::codebook::Codebook;
use wmrw_shared::model::probe_id::ROBOTS_TXT;
use wmrw_shared::store::data_dir::DataDir;

use super::RobotsTxt;
use crate::study::record::SiteRecord;
use crate::study::records::{Bodies, BuildInfo, read_counted};

/// The site records of a data directory, or of a directory that `analyzer build --out` wrote.
///
/// They come one at a time, in the order of the sample, from plain and gzipped parts alike.
///
/// ```
/// # let data_dir = "../tests/frozen/study";
/// let mut domains = Vec::new();
/// for record in wmrw_analyzer::read_records(data_dir)? {
///     domains.push(record?.domain().to_owned());
/// }
/// assert_eq!(domains.len(), 11);
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// # Errors
///
/// An error names the file and the line. The last item is one too if `build.json` counts another
/// number of records, as when a part is missing.
pub fn read_records(
    directory: impl AsRef<Path>,
) -> io::Result<impl Iterator<Item = io::Result<Record>>> {
    let within = DataDir::new(directory.as_ref()).records();
    let directory = if within.is_dir() { &within } else { directory.as_ref() };
    let records = read_counted(directory, Bodies::Whole).map_err(told)?;
    let codebook = BuildInfo::find(directory).map_err(told)?.map(|info| Arc::new(info.codebook));
    let records = records.map(move |stored| {
        let (stored, codebook) = (stored?, codebook.clone());
        Ok(Record { record: stored.parse()?, json: String::from_utf8(stored.json)?, codebook })
    });
    Ok(records.map(|record| record.map_err(told)))
}

fn told(error: anyhow::Error) -> io::Error {
    io::Error::other(format!("{error:#}"))
}

/// One site's record, in the format `wmrw-site-record/1`.
#[derive(Clone, Debug)]
pub struct Record {
    json: String,
    record: SiteRecord,
    /// The build's. Another collector's records come without one.
    codebook: Option<Arc<Codebook>>,
}

impl Record {
    /// The site, as the sample lists it. Never publish one whose `status` is `excluded`.
    pub fn domain(&self) -> &str {
        &self.record.domain
    }

    /// The whole record. Deserialise the members that you need.
    ///
    /// ```
    /// #[derive(serde::Deserialize)]
    /// struct Site {
    ///     status: String,
    /// }
    /// # let record = wmrw_analyzer::read_records("../tests/frozen/study")?.next().unwrap()?;
    /// let site: Site = serde_json::from_str(record.json())?;
    /// assert_eq!(site.status, "collected");
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn json(&self) -> &str {
        &self.json
    }

    /// What the record keeps of the decoded answer to a probe.
    ///
    /// That is all of a 2xx body that is not HTML, as far as the record has room, the first 2,048
    /// bytes of most others, and nothing of a home page or an empty body. The entry's `body.saved`
    /// says which.
    ///
    /// ```
    /// # let mut records = wmrw_analyzer::read_records("../tests/frozen/study")?.flatten();
    /// let record = records.find(|record| record.domain() == "cafe.example").unwrap();
    /// assert!(record.stored_body_bytes("llms-txt").unwrap().starts_with("# Café".as_bytes()));
    /// assert_eq!(record.stored_body_bytes("home-html"), None);
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn stored_body_bytes(&self, probe: &str) -> Option<Vec<u8>> {
        self.record.stored_body_bytes(probe)
    }

    /// The site's robots.txt, if the research identity obtained a valid one.
    ///
    /// These sites are the denominator of the report's rates of blocking.
    ///
    /// ```
    /// use wmrw_analyzer::{Level, read_records};
    ///
    /// # let data_dir = "../tests/frozen/study";
    /// let (mut obtained, mut blocking) = (0, 0);
    /// for record in read_records(data_dir)? {
    ///     if let Some(robots) = record?.robots_txt() {
    ///         obtained += 1;
    ///         blocking += u32::from(robots.effective_verdict("GPTBot").level == Level::FullDisallow);
    ///     }
    /// }
    /// assert_eq!((blocking, obtained), (2, 6));
    /// # Ok::<(), std::io::Error>(())
    /// ```
    pub fn robots_txt(&self) -> Option<RobotsTxt> {
        let analysis = self.record.obtained_robots()?;
        let body = self.stored_body_bytes(ROBOTS_TXT).unwrap_or_default();
        Some(RobotsTxt::recorded(body, analysis.clone(), self.codebook.clone()))
    }
}
