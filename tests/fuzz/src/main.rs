//! Fuzz targets for the parsers of our own. `WMRW_FUZZ` names the one to run.
//!
//! Beside panics, hangs and memory, each checks what must hold for any input.
#![no_main]

use std::fmt::Debug;
use std::io::Cursor;
use std::sync::LazyLock;

use serde::Serialize;
use serde::de::DeserializeOwned;
use url::Url;
use warc_like::Reader;
use warc_like::http::Message;
use wmrw_analyzer::internals::{File, SavedRobots, Variant, analyze, judge};
use wmrw_analyzer::internals::{header_signals, home_signals};
use wmrw_shared::codebook::{Codebook, Validator};
use wmrw_shared::http::classify::classify;
use wmrw_shared::http::decode::decode;
use wmrw_shared::input::domain;
use wmrw_shared::input::list;
use wmrw_shared::input::opt_out::OptOuts;
use wmrw_shared::input::sites::Sites;
use wmrw_shared::model::profile::DEFAULT_TOKEN;
use wmrw_shared::model::response::Response;
use wmrw_shared::robots::OwnRules;

static CODEBOOK: LazyLock<Codebook> = LazyLock::new(Codebook::built_in);
static ROOT: LazyLock<Url> = LazyLock::new(|| Url::parse("https://site.test/").unwrap());
static TARGET: LazyLock<fn(&[u8])> =
    LazyLock::new(|| match std::env::var("WMRW_FUZZ").as_deref() {
        Ok("robots") => robots,
        Ok("headers") => headers,
        Ok("files") => files,
        Ok("page") => home_page,
        Ok("warc") => warc,
        Ok("list") => lists,
        _ => panic!("set WMRW_FUZZ to robots, headers, files, page, warc or list"),
    });

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(bytes));

/// What a build writes, a report must be able to read.
fn assert_round_trip<T: Serialize + DeserializeOwned + PartialEq + Debug>(value: &T) {
    let json = serde_json::to_string(value).unwrap();
    assert_eq!(&serde_json::from_str::<T>(&json).unwrap(), value);
}

fn robots(body: &[u8]) {
    let analysis = analyze(body, &CODEBOOK, DEFAULT_TOKEN);
    assert_round_trip(&analysis);
    for variant in Variant::ALL {
        let decision = SavedRobots::parse(body, &CODEBOOK, variant).decide("GPTBot", "/");
        let counted = analysis.under(variant).effective_verdict("GPTBot");
        assert_eq!(decision.allowed, counted.root_allowed, "{variant:?}");
    }
    let own = OwnRules::new(body, DEFAULT_TOKEN);
    own.crawl_delay();
    own.judge(&ROOT.join("/a/%7Eb.txt?c=*$").unwrap());
    assert!(analysis.effective_verdict(DEFAULT_TOKEN).root_allowed || !own.judge(&ROOT).allowed());
}

fn headers(block: &[u8]) {
    let message = Message::parse(block);
    let fields = message.headers().map(|(name, value)| (String::from_utf8_lossy(name), value));
    let body = message.payload().into_owned().into();
    let response = Response { status: 403, headers: fields.collect(), body, ..Response::default() };
    assert_round_trip(&header_signals(&response.headers, Some(&ROOT)));
    CODEBOOK.vendors(&response.headers);
    let body = decode(&response, 10_000);
    assert!(body.bytes.len() <= 10_000);
    classify(&response, &body.bytes, &CODEBOOK);
}

/// security.txt sees every input, and the first byte picks another validator for the rest.
fn files(bytes: &[u8]) {
    let Some((&pick, rest)) = bytes.split_first() else { return };
    let picked = CODEBOOK.probes[usize::from(pick) % CODEBOOK.probes.len()].validator;
    for (validator, bytes) in [(Validator::SecurityTxt, bytes), (picked, rest)] {
        let file = File { bytes, url: Some(&ROOT), final_url: Some(&ROOT), ..File::default() };
        let finding = judge(validator, &file, &CODEBOOK);
        assert!(finding.present >= finding.valid && finding.valid >= finding.strict_plus);
        assert_round_trip(&finding.checks);
    }
}

fn home_page(bytes: &[u8]) {
    let text = File { bytes, final_url: Some(&ROOT), ..File::default() }.text();
    assert_round_trip(&home_signals(&text, Some(&ROOT), &CODEBOOK));
}

fn warc(bytes: &[u8]) {
    let Ok(reader) = Reader::new(Cursor::new(bytes), "fuzz.warc".as_ref()) else { return };
    let mut reader = reader.max_block(1 << 16);
    while let Some(record) = reader.next_record() {
        match record {
            Ok(record) => drop((record.verify(), record.target_uri(), record.http().payload())),
            Err(error) => assert!(error.offset <= bytes.len() as u64),
        }
    }
}

fn lists(bytes: &[u8]) {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, bytes).unwrap();
    if let Ok(opt_outs) = OptOuts::read(file.path()) {
        assert!(opt_outs.entries().all(|name| opt_outs.covers(&domain::normalise(name))));
    }
    let Ok(list) = list::read(file.path()) else { return };
    let table = Sites::read(file.path()).unwrap().sites;
    // A resumed run reads the sample that the first one wrote, and must find the same sites.
    table.write_csv(std::fs::File::create(&file).unwrap()).unwrap();
    assert_eq!(list::read(file.path()).unwrap().sites, list.sites);
}
