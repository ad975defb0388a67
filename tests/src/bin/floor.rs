//! `floor`: the least work that any reading of WARC files can be, for `make bench` to compare with.

use std::hint::black_box;
use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;
use warc_like::Reader;
use wmrw_shared::base::hash::sha256;
use wmrw_shared::http::decode::decode;
use wmrw_shared::model::profile::Profile;
use wmrw_shared::model::response::Response;

/// The analyzer's, so that the floor has the same help.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Reads every record of WARC files, and prints how many there are and their bytes
#[derive(Parser)]
struct Cli {
    /// Also decode each stored body, and hash it once
    #[arg(long)]
    bodies: bool,
    files: Vec<PathBuf>,
}

fn main() -> Result<()> {
    let cli = Cli::parse();
    let (mut records, mut bytes) = (0, 0);
    for file in &cli.files {
        let mut reader = Reader::open(file)?;
        while let Some(record) = reader.next_record() {
            let record = record?;
            records += 1;
            bytes += record.block().len();
            if cli.bodies && record.kind() == "response" {
                let message = record.http();
                let coding = message.header("content-encoding").map(|v| ("content-encoding", v));
                let (headers, body) =
                    (coding.into_iter().collect(), message.body().to_vec().into());
                let response = Response { headers, body, ..Response::default() };
                black_box(sha256(&decode(&response, Profile::Study.limits().body_cap).bytes));
            }
        }
    }
    println!("{records} {bytes}");
    Ok(())
}
