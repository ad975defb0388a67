//! How the files that we derive from lists and archives are told from the user's own.
//!
//! Only these are replaced, and only these are reached by an opt-out. A data directory may be any
//! folder, so a name alone is not enough.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use memchr::memmem;
use warc_like::Reader;
use zip::ZipArchive;

use crate::base::files;
use crate::base::limit;

/// Starts the name of the folder that an export is written in, beside `export/`.
pub const EXPORT_DRAFT: &str = ".export-";
/// Likewise, of a deposit's, within its own folder.
pub const DEPOSIT_DRAFT: &str = ".deposit-";
/// All that such a draft holds: the folder that becomes the deposit.
pub const DRAFTED_DEPOSIT: &str = "deposit";
/// Likewise, of a proof's.
pub const PROOF_DRAFT: &str = ".proof-";
/// Starts the name of the file that an archive is exported to, where it must have one.
pub const ARCHIVE_EXPORT_DRAFT: &str = "archive-export-";
/// How an exported archive names its maker: as a WACZ's comment, and in a field of its first record.
pub const MAKER: &str = "wmrw-analyzer archive export";
/// That field.
pub const MAKER_FIELD: &str = "WMRW-Maker";
/// Starts a response in a draw. The URL follows, and then a space.
pub const DRAWN_FROM: &str = "Archived from ";

/// The tables of the export, each with the columns that its header opens with.
const TABLES: [(&str, &str); 5] = [
    ("strata", "stratum,first_rank,last_rank,population"),
    ("sites", "domain,rank,stratum,sample_order"),
    ("requests", "domain,stratum,weight,probe"),
    ("domain_tokens", "domain,stratum,weight,token"),
    ("signals", "domain,stratum,weight,signal"),
];

/// The first line of `figures.csv`.
pub const FIGURES_HEADER: &str = "wave,panel,by,group,measure,subject,denominator,count,of,rate,\
    low,high,standard_error,weighted,date,source\n";
/// That of `differences.csv`.
pub const DIFFERENCES_HEADER: &str = "wave,panel,by,group,versus,measure,subject,denominator,\
    difference,low,high,standard_error,weighted\n";
/// That of `paired.csv`.
pub const PAIRED_HEADER: &str = "from_wave,to_wave,by,group,measure,subject,denominator,of,began,\
    stopped,before,after,change,low,high,standard_error,weighted\n";
/// That of `coverage.csv`.
pub const COVERAGE_HEADER: &str = "wave,by,group,first_day,last_day,source,sites,robots_obtained,\
    robots_absent,not_captured,refused,down,other,not_visited\n";
/// That of `changes.csv`.
pub const CHANGES_HEADER: &str = "domain,measure,subject,from_wave,to_wave,before,after\n";

/// The files of a report. The last stands for all.
pub const REPORT_FILES: [(&str, Kind); 4] = [
    ("index.html", Kind::Page),
    ("figures.csv", Kind::Figures),
    ("differences.csv", Kind::Differences),
    ("report.json", Kind::Report),
];

/// The files of a trend. Only `changes.csv` names sites.
pub const TREND_FILES: [(&str, Kind); 6] = [
    ("index.html", Kind::Trend),
    ("figures.csv", Kind::Figures),
    ("differences.csv", Kind::Differences),
    ("paired.csv", Kind::Paired),
    ("coverage.csv", Kind::Coverage),
    ("changes.csv", Kind::Changes),
];

/// A kind of file.
#[derive(Clone, Copy, Debug)]
pub enum Kind {
    /// `sampling-frame.json`.
    Frame,
    /// `run-manifest.json`.
    Manifest,
    /// A scan's snapshot.
    Snapshot,
    /// The `sheet.csv` of a draw.
    Sheet,
    /// `build.json`.
    Build,
    /// `report.json`.
    Report,
    /// A page of the report or the scorecard.
    Page,
    /// `dictionary.csv`, which stands for its whole export.
    Dictionary,
    /// A response in a draw.
    Drawn,
    /// `format.txt`, which stands for its whole proof.
    Proof,
    /// The page of a trend.
    Trend,
    /// `figures.csv`, of a report or a trend.
    Figures,
    /// `differences.csv`, likewise.
    Differences,
    /// The `wave.json` of a wave in a deposit.
    DepositedWave,
    /// A trend's `paired.csv`.
    Paired,
    /// A trend's `coverage.csv`.
    Coverage,
    /// A trend's `changes.csv`.
    Changes,
}

impl Kind {
    /// What every release has written near the start of such a file.
    fn mark(self) -> &'static str {
        match self {
            Self::Frame => "\"wmrw-sampling-frame/",
            Self::Manifest => "\"wmrw-run-manifest/",
            Self::Snapshot => "\"wmrw-scan/",
            Self::Sheet => "is this page (yes/no)",
            Self::Build => "\"wmrw-build/",
            Self::Report => "\"wmrw-report/",
            Self::Page => "\"default-src 'none'; style-src 'unsafe-inline'; img-src data:\"",
            Self::Dictionary => "wmrw-export/",
            Self::Drawn => DRAWN_FROM,
            Self::Proof => "wmrw-proof/",
            Self::DepositedWave => "\"wmrw-deposited-wave/",
            Self::Trend => "<title>Who May Read the Web? Trends</title>",
            // The whole line, since a table with a column of the user's is the user's.
            Self::Figures => FIGURES_HEADER,
            Self::Differences => DIFFERENCES_HEADER,
            Self::Paired => PAIRED_HEADER,
            Self::Coverage => COVERAGE_HEADER,
            Self::Changes => CHANGES_HEADER,
        }
    }

    /// Whether we wrote the file at `path`.
    pub fn is_at(self, path: &Path) -> bool {
        has_near_its_start(path, self.mark())
    }

    /// Fails if something else is at `path`. A crash may leave a file empty.
    pub fn ensure_replaceable(self, path: &Path) -> io::Result<()> {
        let is_free = path.metadata().map_or(true, |found| found.len() == 0);
        if is_free || self.is_at(path) { Ok(()) } else { Err(files::not_ours(path)) }
    }
}

/// Removes what a killed trend left in `folder`, and gives the paths. A draft may name sites.
pub fn remove_trend_drafts(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut removed = Vec::new();
    for name in files::names(folder).unwrap_or_default() {
        let path = folder.join(&name);
        let target = files::drafted_name(&name);
        if TREND_FILES.iter().any(|(ours, kind)| Some(*ours) == target && kind.is_at(&path)) {
            files::remove(&path)?;
            removed.push(path);
        }
    }
    Ok(removed)
}

/// Whether `analyzer archive export` wrote the file at `path`.
pub fn is_archive_export(path: &Path) -> bool {
    match path.to_string_lossy() {
        _ if !path.is_file() => false,
        name if name.ends_with(".wacz") => {
            let zip = File::open(path).ok().and_then(|file| ZipArchive::new(file).ok());
            zip.is_some_and(|zip| zip.comment() == MAKER.as_bytes())
        }
        name if name.ends_with(".warc.gz") => Reader::open(path).is_ok_and(|reader| {
            let mut reader = reader.max_block(0);
            matches!(reader.next_record(), Some(Ok(first)) if first.field(MAKER_FIELD) == Some(MAKER))
        }),
        _ => false,
    }
}

/// Whether `name` is that of a table of the export, in either format.
pub fn is_table_name(name: &str) -> bool {
    matches!(name.split_once('.'), Some((table, "csv" | "parquet")) if TABLES.iter().any(|it| it.0 == table))
}

/// Whether the file at `path`, beside our dictionary, is a table of the export.
pub fn is_table(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let opening = match name.strip_suffix(".csv") {
        Some(table) => TABLES.iter().find(|it| it.0 == table).map(|it| it.1),
        None => is_table_name(&name).then_some("PAR1"),
    };
    opening.is_some_and(|opening| has_near_its_start(path, opening))
}

fn has_near_its_start(path: &Path, mark: &str) -> bool {
    let mut start = Vec::new();
    limit::open_stored(path).and_then(|file| file.take(1024).read_to_end(&mut start)).is_ok()
        && memmem::find(&start, mark.as_bytes()).is_some()
}

/// The number of the part of the records that is called `name`.
pub fn part_number(name: &str) -> Option<u64> {
    let plain = name.strip_suffix(".gz").unwrap_or(name);
    plain.strip_prefix("part-")?.strip_suffix(".jsonl")?.parse().ok()
}

/// The name of the file that caches the facts of the part with this number.
pub fn facts_name(part: u64) -> String {
    format!("facts-{part:06}.zst")
}

/// Whether `name` is that of such a file.
pub fn is_facts_name(name: &str) -> bool {
    let number = name.strip_prefix("facts-").and_then(|it| it.strip_suffix(".zst")?.parse().ok());
    number.is_some_and(|number| facts_name(number) == name)
}

/// The time of modification that facts bear while their part has this one. It is not the same time,
/// which a copy or a `touch` could give to the facts of other records.
pub fn facts_time(part: SystemTime) -> SystemTime {
    part.checked_sub(Duration::from_secs(2)).unwrap_or(part)
}
