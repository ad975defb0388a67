//! The command line. The commands are listed here, and each module runs a group of them.

// These macros panic on a closed pipe; `wmrw_shared::cli` has output that does not.
#![deny(clippy::print_stdout, clippy::print_stderr)]

mod agents;
mod archive;
mod codebook;
mod deposit;
mod diff;
mod evidence;
mod groups;
mod ledger;
mod progress;
mod publish;
mod robots;
mod schema;
mod scorecard;
mod trend;
mod waves;

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;

use crate::study::export;

const AFTER_HELP: &str = "\
Results go to standard output, messages and progress to standard error. Exits with 1 when it finds \
a difference or damage, and with 2 after a wrong call or unusable input.

Example:
  analyzer build --data-dir data
  analyzer report --data-dir data
  analyzer explain example.com --data-dir data";

/// Turns an archive of what sites answered into site records and figures
#[derive(Parser)]
#[command(name = "analyzer", version, after_help = AFTER_HELP)]
enum Command {
    /// Turn the archive into site records
    #[command(after_help = "Exits with 1 if a site is lost to damage or to a defect; all other \
        sites still get their records, and earlier records of a lost site are kept.\n\nExample:\n  analyzer build --data-dir data")]
    Build(archive::BuildArgs),
    /// Verify the archive, or export it for replay tools
    #[command(subcommand, after_help = "Example:\n  analyzer archive check --data-dir data")]
    Archive(archive::ArchiveCommand),
    /// Analyse the robots.txt responses in any WARC files, and print a JSON line for each
    #[command(
        after_help = "A line is {url, finalUrl, fetchedAt, status, location, reachability, valid, \
        readings, robots}. Exits with 1 if a file is damaged; the rest is still read.\n\nExample:\n  \
        analyzer census robotstxt/*.warc.gz | jq -c '[.url, .robots.named.GPTBot.level]'"
    )]
    Census(archive::CensusArgs),
    /// Write the findings as one self-contained page, and the same figures as JSON and CSV
    ///
    /// Writes DIR/report/index.html, report.json, figures.csv and differences.csv, and into paper/
    /// each chart as SVG, each table as CSV and LaTeX, and a methods paragraph. Prints the main
    /// findings and the page's path. Rates are weighted if `fetcher sample` drew the sample. No
    /// opted-out site is named.
    #[command(after_help = "Examples:
  analyzer report --data-dir study
  analyzer report --data-dir study --by country --top 1000,10000
  analyzer report --data-dir study --covariates outlets.csv --by kind")]
    Report {
        #[command(flatten)]
        study: publish::StudyArgs,
        /// Write into this folder instead of DIR/report, as for a wave of a deposit
        #[arg(long, value_name = "OUT")]
        out: Option<PathBuf>,
        #[command(flatten)]
        groups: groups::GroupArgs,
    },
    /// Follow every rate through any number of waves, live or imported
    ///
    /// Writes index.html, figures.csv, differences.csv, paired.csv, changes.csv, coverage.csv and
    /// paper/ into OUT. All waves are read with one codebook, and those that need it are built. A
    /// site that opted out of any wave is in no figure.
    #[command(
        after_help = "Exits with 1 if a site is lost to damage or to a defect; the trend is \
        still written.\n\nExample:\n  analyzer trend past today --out trend"
    )]
    Trend(trend::TrendArgs),
    /// Write what a paper's readers need to recompute its figures
    ///
    /// A deposit has a folder for each wave, on which `report` and `trend` give the same figures,
    /// with the codebook, the methods, citation metadata and checksums. It holds nothing that a site
    /// wrote, and names no site that opted out.
    #[command(
        after_help = "Exits with 1 if a site is lost to damage or to a defect; the deposit is \
        still written.\n\nExample:\n  analyzer deposit past today --out deposit --author \"Family, Given\" --license CC-BY-4.0"
    )]
    Deposit(deposit::DepositArgs),
    /// Write tidy tables with weights and a data dictionary
    ///
    /// Writes strata, sites, requests, domain_tokens and signals into DIR/export/, and prints their
    /// paths. No opted-out site is named.
    #[command(after_help = "Example:\n  analyzer export --data-dir study --format csv")]
    Export {
        #[command(flatten)]
        study: publish::StudyArgs,
        /// Tables that are there in the other format are brought up to date too
        #[arg(long, value_enum, default_value = "parquet", ignore_case = true)]
        format: export::Format,
    },
    /// Show what moved between two readings of one archive
    ///
    /// The records may be in any order, and may come from another collector. Exits with 0 when
    /// they are equal, and with 1 when they are not. Version stamps alone are no difference.
    #[command(after_help = "Example:
  analyzer build --data-dir data --codebook edited.json --out edited-records
  analyzer diff data/records edited-records")]
    Diff {
        /// A directory of records
        old_records: PathBuf,
        /// Another one
        new_records: PathBuf,
        /// Write JSON, with every changed site
        #[arg(long)]
        json: bool,
    },
    /// Show what the sites changed between two collections
    ///
    /// Both must be built with the same codebook, and the earlier one comes first. Each change is
    /// weighted where the sample allows it, and has its interval. A site that was seen in only one,
    /// or whose answer is unknown in either, is counted apart and is no change.
    #[command(after_help = "Example:\n  analyzer compare wave-2026-10 wave-2027-01")]
    Compare {
        /// The earlier collection's data directory
        old_dir: PathBuf,
        /// The later one's
        new_dir: PathBuf,
        /// Print JSON, with every token and file, and every site that changed
        #[arg(long)]
        json: bool,
    },
    /// Tell one site's story: what was sent, who refused, and why each file passed or failed
    #[command(
        after_help = "Example:\n  analyzer explain example.com --data-dir data --token GPTBot"
    )]
    Explain(evidence::ExplainArgs),
    /// Print an archived response
    #[command(after_help = "Examples:
  analyzer show example.com robots-txt --data-dir data
  analyzer show example.com home-html --data-dir data --body > home.html")]
    Show(evidence::ShowArgs),
    /// Draw 20 responses that match an edge signature, for a person to check
    #[command(after_help = "Example:\n  analyzer draw akamai-access-denied --data-dir data")]
    Draw(evidence::DrawArgs),
    /// List the agents that sites name in robots.txt, the most blocked first
    ///
    /// A site blocks an agent when the groups that name it disallow `/`. Names match whole, in any
    /// case. Sites that opted out are not counted.
    #[command(after_help = "Examples:
  analyzer agents --data-dir data --unlisted
  analyzer agents --data-dir data --unlisted --min-sites 20 --names > names.txt")]
    Agents(agents::AgentsArgs),
    /// Print the built-in codebook, add a list of tokens to it, or check an edited one
    #[command(after_help = "Examples:
  analyzer codebook > mine.json
  analyzer codebook --add-tokens robots.json --group community > mine.json
  analyzer codebook --check mine.json")]
    Codebook(codebook::CodebookArgs),
    /// Print the JSON Schema of a stored format
    #[command(after_help = "Example:\n  analyzer schema site-record > site-record.schema.json")]
    Schema {
        /// The format
        name: schema::Format,
    },
    /// Analyse robots.txt files, and print a JSON line for each: {file, robots}
    #[command(after_help = "Example:\n  analyzer robots saved/*.txt | jq .robots.named.GPTBot")]
    Robots(robots::RobotsArgs),
    /// Say whether a crawler may fetch a URL, and which lines decide it
    #[command(after_help = "Exits with 0 if it may, and with 1 if it may not.\n\nExample:\n  \
        analyzer allowed https://example.com/news/ --robots robots.txt --agent GPTBot")]
    Allowed(robots::AllowedArgs),
    /// Keep and read a verifiable history of what watched domains published
    #[command(
        subcommand,
        after_help = "Example:
  fetcher run watched.txt --profile ledger --data-dir ledger --contact https://lab.example/crawler
  analyzer ledger append --data-dir ledger
  analyzer ledger history news.example --data-dir ledger"
    )]
    Ledger(ledger::Action),
    Scorecard(scorecard::Args),
}

/// The whole command line, for the tests that guard it.
#[doc(hidden)]
pub fn definition() -> clap::Command {
    wmrw_shared::cli::definition::<Command>()
}

/// Runs the command that the process's arguments name.
pub fn main() -> ExitCode {
    wmrw_shared::cli::main(|command| match command {
        Command::Build(args) => args.run(),
        Command::Archive(archive::ArchiveCommand::Check(data)) => archive::check(&data.dir()),
        Command::Archive(archive::ArchiveCommand::Export(args)) => args.run(),
        Command::Census(args) => args.run(),
        Command::Report { study, out, groups } => study.report(groups, out),
        Command::Deposit(args) => args.run(),
        Command::Trend(args) => args.run(),
        Command::Export { study, format } => study.export(format),
        Command::Diff { old_records, new_records, json } => {
            diff::readings(&old_records, &new_records, json)
        }
        Command::Compare { old_dir, new_dir, json } => diff::collections(&old_dir, &new_dir, json),
        Command::Explain(args) => args.run(),
        Command::Show(args) => args.run(),
        Command::Draw(args) => args.run(),
        Command::Agents(args) => args.run(),
        Command::Codebook(args) => args.run(),
        Command::Schema { name } => name.print(),
        Command::Robots(args) => args.run(),
        Command::Allowed(args) => args.run(),
        Command::Ledger(action) => action.run(),
        Command::Scorecard(args) => args.run(),
    })
}
