//! What is stored, and that it comes back as it was received.

use std::fs;
use std::io::Write;

use warc_like::{Reader, Record};
use wmrw_shared::model::response::{Headers, Response, Truncation};
use wmrw_shared::model::visit::Status;
use wmrw_shared::store::archive::Compression;
use wmrw_tests::noise;

use crate::fixture::{COMPRESSIONS, Fixture, domain, ok};

/// Archives `responses`, checks that they come back unchanged, and gives `view` of their records.
fn stored<T>(responses: &[Response], view: impl Fn(&Record<'_>) -> T) -> Vec<T> {
    let mut views = Vec::new();
    for compression in COMPRESSIONS {
        let fixture = Fixture::new(compression);
        fixture.write([fixture.site(1, responses)]);
        assert_eq!(fixture.check(), []);
        assert_eq!(fixture.paths().len(), 2, "the file and its index, and no spool");
        let site = fixture.index().read(&fixture.entries().0[0]).unwrap();
        let hops = site.visit.requests.iter().map(|request| &request.fetch().unwrap().hops[0]);
        assert!(hops.map(|hop| site.response(hop).unwrap()).eq(responses));

        views.clear();
        let mut reader = Reader::open(&fixture.first_file()).unwrap();
        while let Some(record) = reader.next_record() {
            let record = record.unwrap();
            views.extend(matches!(record.kind(), "response" | "revisit").then(|| view(&record)));
        }
    }
    views
}

fn with_headers(response: Response, headers: &[(&str, &str)]) -> Response {
    Response { headers: Headers::from_iter(headers.iter().copied()), ..response }
}

#[test]
fn only_a_complete_non_empty_body_that_repeats_is_a_revisit() {
    let cut = |why| Response { truncation: Some(why), ..ok("same") };
    let responses = [
        cut(Truncation::Length),
        ok("same"),
        Response { status: 404, reason: String::new(), ..ok("same") },
        cut(Truncation::Time),
        cut(Truncation::Disconnect),
        ok(""),
        ok(""),
    ];
    let kinds = stored(&responses, |record| {
        format!("{} {}", record.kind(), record.field("WARC-Truncated").unwrap_or("-"))
    });
    let expected = "response length, response -, revisit length, response time, response disconnect, \
                    response -, response -";
    assert_eq!(kinds.join(", "), expected);
}

#[test]
fn a_revisit_has_the_profile_of_warc_1_1() {
    let profiles =
        stored(&[ok("same"), ok("same")], |it| it.field("WARC-Profile").map(String::from));
    let profile = "http://netpreserve.org/warc/1.1/revisit/identical-payload-digest";
    assert_eq!(profiles, [None, Some(profile.to_owned())]);
}

#[test]
fn a_body_has_one_payload_digest_however_it_was_framed() {
    let responses = [
        with_headers(ok("Hello"), &[("Transfer-Encoding", "chunked")]),
        with_headers(ok("Hello"), &[("Content-Length", "5")]),
    ];
    let digests = stored(&responses, |it| it.field("WARC-Payload-Digest").unwrap().to_owned());
    let hello = "sha256:185f8db32271fe25f561a6fc938b2e264306ec304eda518007d1764826381969";
    assert_eq!(digests, [hello, hello]);
}

#[test]
fn stored_headers_agree_with_the_stored_body() {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(b"Hello").unwrap();
    let gzipped = encoder.finish().unwrap();
    let chunked = [("content-encoding", "gzip"), ("transfer-encoding", "chunked")];
    let responses = [
        with_headers(ok(gzipped.clone()), &chunked),
        with_headers(ok("cut"), &[("Content-Length", "99"), ("X-Wmrw-Original-A", "1")]),
        with_headers(ok("fits"), &[("Content-Length", "4"), ("Empty", "")]),
    ];
    let blocks = stored(&responses, |record| record.block().to_vec());
    let head = "HTTP/1.1 200 OK\r\ncontent-encoding: gzip\r\n\
                X-Wmrw-Original-transfer-encoding: chunked\r\n\r\n";
    assert_eq!(blocks[0], [head.as_bytes(), &gzipped].concat());
    assert_eq!(
        blocks[1],
        b"HTTP/1.1 200 OK\r\nX-Wmrw-Original-Content-Length: 99\r\n\
          X-Wmrw-Original-X-Wmrw-Original-A: 1\r\n\r\ncut"
    );
    assert_eq!(blocks[2], b"HTTP/1.1 200 OK\r\nContent-Length: 4\r\nEmpty: \r\n\r\nfits");
}

#[test]
fn files_roll_by_size_and_keep_every_visit_to_a_domain_in_order() {
    let fixture = Fixture::new(Compression::Zstd);
    let mut writer = fixture.writer().roll_at(15_000);
    let numbers = [1, 2, 1, 3, 1];
    for number in numbers {
        fixture.list(writer.append(fixture.site(number, &[ok(noise(10_000, 0))])).unwrap());
    }
    // The last file is still open, as while a fetcher is at work.
    let open: Vec<_> = fixture.index().files().iter().map(|file| file.is_open()).collect();
    assert_eq!(open, [false, false, true]);
    assert_eq!(fixture.domains(), numbers.map(domain));
    assert_eq!(fixture.check(), []);

    let index = fixture.index();
    let visits = index.find(&domain(1)).unwrap();
    assert_eq!(visits, [0, 2, 4].map(|at| fixture.entries().0[at].clone()));
    fixture.list(writer.close().unwrap());
    assert_eq!(index.read(&visits[2]).unwrap().visit.status, Status::Collected);
    assert_eq!(index.find("site-1.tes").unwrap(), []);
}

#[test]
fn the_index_is_only_a_cache() {
    let fixture = Fixture::with_sites(Compression::Gzip, 3);
    let (entries, cache) = (fixture.entries(), fixture.index().files()[0].cache_path());
    let saved = fs::read(&cache).unwrap();
    let mut flipped = saved.clone();
    flipped[saved.len() / 2] ^= 1;
    for broken in [&[][..], &saved[..saved.len() - 1], &flipped] {
        fs::write(&cache, broken).unwrap();
        assert_eq!(fixture.entries(), entries);
        assert_eq!(fs::read(&cache).unwrap(), saved);
    }
    // With the cache in place, the file's bytes are not looked at.
    let size = fs::metadata(fixture.first_file()).unwrap().len();
    fs::write(fixture.first_file(), vec![0; size as usize]).unwrap();
    assert_eq!(fixture.entries(), entries);
}

#[test]
fn a_newer_format_is_refused() {
    let fixture = Fixture::new(Compression::Zstd);
    let (spool, mut visit) = fixture.visit(1, &[]);
    visit.format = "wmrw-visit/3".into();
    fixture.writer().append(spool.commit(&visit).unwrap()).unwrap();
    let error = wmrw_shared::store::archive::recover(&fixture.dir).unwrap_err().to_string();
    assert!(error.contains("wmrw-visit/3") && error.contains("newer release"), "{error}");
    assert_eq!(fixture.paths().len(), 1, "the file is left as it is");
}

#[test]
fn a_huge_visit_is_read_with_its_last_answers_and_any_hop_on_request() {
    let fixture = Fixture::new(wmrw_shared::store::archive::Compression::Zstd);
    let body = |n: u8| ok(vec![n; 1_000_000]);
    // The last is a revisit of one that lies beyond what the first reading keeps.
    let responses: Vec<_> = (0..20).chain([18]).map(body).collect();
    let (spool, mut visit) = fixture.visit(1, &responses);
    let hops = visit.requests.iter().flat_map(|it| it.fetch().unwrap().hops.clone()).collect();
    visit.requests.truncate(1);
    let wmrw_shared::model::visit::Outcome::Fetched(fetch) = &mut visit.requests[0].outcome else {
        unreachable!()
    };
    fetch.hops = hops;
    let hops = fetch.hops.clone();
    fixture.write([spool.commit(&visit).unwrap()]);

    let (index, entry) = (fixture.index(), &fixture.entries().0[0]);
    let site = index.read(entry).unwrap();
    assert!(site.response(&hops[20]) == Some(&responses[20]));
    assert!(site.response(&hops[0]).is_none());
    for at in [0, 19] {
        let found = index.files()[0].read_hop(entry, &hops[at]).unwrap();
        assert!(found.as_ref() == Some(&responses[at]), "hop {at}");
    }
    assert_eq!(fixture.check(), []);
}
