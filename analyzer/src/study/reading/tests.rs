use serde_json::{Value, json};
use wmrw_shared::base::time::Time;
use wmrw_shared::input::site::Site;
use wmrw_shared::model::profile::{DEFAULT_TOKEN, Profile};
use wmrw_shared::model::response::{Response, Truncation};
use wmrw_shared::model::visit::{
    Basis, Failure, FailureClass, Identity, Method, NotFetchedReason, Outcome, OwnPolicy, Phase,
    Wire,
};

use super::*;

const RULES: &str = "User-agent: GPTBot\nDisallow: /\n";
const PAGE: &str = "<!doctype html><title>Shop</title>";

fn reply(status: u16, body: impl Into<Vec<u8>>) -> Response {
    Response { version: "1.1".into(), status, body: body.into().into(), ..Response::default() }
}

fn site() -> Site {
    Site {
        domain: "shop.test".into(),
        rank: None,
        stratum: None,
        sample_order: 1,
        category: None,
        columns: <_>::default(),
    }
}

/// A visit in which these probes were answered and all others disallowed. A cut response is a failed hop.
fn archived(replies: &[(&str, Response)]) -> ArchivedSite {
    let at: Time = "2026-10-01T12:00:00Z".parse().unwrap();
    let mut visit = wmrw_shared::model::visit::Visit::new(
        Profile::Study,
        site(),
        Status::Collected,
        DEFAULT_TOKEN,
        at,
    );
    let readings = Readings::of_status(200);
    visit.own_policy = Some(OwnPolicy {
        basis: Basis::Rules,
        rfc9309_reading: readings.rfc9309,
        google_reading: readings.google,
        reading_basis: readings.basis,
        addressed_to_us: false,
        star_present: false,
        disallowed_probes: Vec::new(),
    });
    for Probe { id, path, .. } in Codebook::built_in().probes {
        let url = format!(
            "https://shop.test{}",
            path.unwrap_or_default().replace(Probe::RANDOM, "k3x9q2m7")
        );
        let outcome = match replies.iter().position(|(probe, _)| *probe == id) {
            Some(index) => {
                Outcome::Fetched(fetch(&id, &url, index as u32 + 1, &replies[index].1, at))
            }
            None => Outcome::NotFetched(NotFetchedReason::Disallowed),
        };
        visit.requests.push(Request {
            id,
            url: Some(url),
            method: Method::Get,
            ua: Identity::Research,
            outcome,
        });
    }
    ArchivedSite::new(
        visit,
        replies.iter().map(|(id, response)| (id.to_string(), response.clone())),
    )
}

fn fetch(id: &str, url: &str, seq: u32, response: &Response, at: Time) -> Fetch {
    let error = (response.truncation == Some(Truncation::Time)).then(|| Failure {
        class: FailureClass::Timeout,
        code: "ETIMEDOUT".into(),
        phase: Phase::Body,
        message: "too slow".into(),
        status_seen: Some(response.status),
    });
    let hop = Hop {
        elapsed_ms: 1,
        status: error.is_none().then_some(response.status),
        error,
        wire: Some(Wire { record_id: id.into(), ..Wire::default() }),
        ..Hop::new(url, at)
    };
    Fetch {
        seq,
        started_at: at,
        elapsed_ms: 1,
        redirects: 0,
        redirect_stop: None,
        not_followed: None,
        retries: 0,
        rate_limit: None,
        revalidates: None,
        hops: vec![hop],
    }
}

/// The record, which must also survive being written and read.
fn read(replies: &[(&str, Response)]) -> SiteRecord {
    let record = read_site(&archived(replies), &Codebook::built_in());
    assert_eq!(serde_json::from_str::<SiteRecord>(&json!(record).to_string()).unwrap(), record);
    record
}

fn entry(record: &SiteRecord, id: &str) -> Value {
    json!(record.request(id))
}

#[test]
fn a_probe_that_was_not_requested_has_the_short_entry() {
    assert_eq!(
        entry(&read(&[]), "llms-txt"),
        json!({"id": "llms-txt", "n": 7, "seq": null, "url": "https://shop.test/llms.txt", "method": "GET",
            "ua": "research", "fetched": false, "notFetchedReason": "disallowed", "reachability": "not-fetched"})
    );
}

#[test]
fn the_browsers_robots_txt_refers_to_an_equal_one() {
    let record = read(&[(ROBOTS_TXT, reply(200, RULES)), (ROBOTS_TXT_BROWSER, reply(200, RULES))]);
    let browser = entry(&record, ROBOTS_TXT_BROWSER);
    assert_eq!(browser["robots"], json!({"sameAs": "robots-txt"}));
    assert_eq!(browser["body"]["saved"], "same-as-robots-txt");
    assert!(record.robots(ROBOTS_TXT_BROWSER).unwrap().explicit_verdict("GPTBot").named);
    assert_eq!(record.stored_body_bytes(ROBOTS_TXT_BROWSER).unwrap(), RULES.as_bytes());
    assert!(record.obtained_robots().is_some());
}

#[test]
fn but_never_to_an_entry_that_lacks_the_text() {
    let record = read(&[(ROBOTS_TXT, reply(403, RULES)), (ROBOTS_TXT_BROWSER, reply(200, RULES))]);
    let browser = entry(&record, ROBOTS_TXT_BROWSER);
    assert_eq!(browser["robots"]["fileClass"], "has-directives");
    assert_eq!(browser["body"]["text"], RULES);
    let pair = record.collected.unwrap().robots_pair;
    assert_eq!((pair.research, pair.browser), (Reachability::ForbiddenOrigin, Reachability::Ok));
}

#[test]
fn half_a_robots_txt_is_no_answer() {
    let cut = Response { truncation: Some(Truncation::Time), ..reply(200, RULES) };
    let record = read(&[(ROBOTS_TXT, cut), (ROBOTS_TXT_BROWSER, reply(200, RULES))]);
    let research = entry(&record, ROBOTS_TXT);
    assert_eq!(research.get("status"), Some(&Value::Null));
    assert_eq!((research.get("body"), research.get("robots")), (None, None));
    assert_eq!(research["reachability"], "timeout");
    assert_eq!(research["readings"]["rfc9309"], "disallow-all");
    assert_eq!(record.collected.unwrap().robots_pair.same_body, None);
}

#[test]
fn a_site_that_answers_every_path_has_no_file() {
    let record = read(&[
        (CONTROL_ROOT, reply(200, "No page at /k3x9q2m7.txt")),
        ("ai-txt", reply(200, "No page at /ai.txt")),
        ("llms-txt", reply(404, "No page at /llms.txt")),
    ]);
    let file = entry(&record, "ai-txt");
    assert_eq!(
        file["soft404"],
        json!({"checked": true, "match": "normalized", "against": "control-root"})
    );
    assert_eq!(
        (&file["reachability"], &file["validation"]["present"]),
        (&json!("soft-404"), &json!(false))
    );
    assert_eq!(entry(&record, "llms-txt")["reachability"], "absent");
    assert_eq!(entry(&record, CONTROL_ROOT).get("soft404"), None);
    assert_eq!(json!(record)["controls"], json!({"softRoot": true, "softWellKnown": null}));
}

#[test]
fn what_is_saved_follows_the_status_and_the_content() {
    let key = r#"{"keys": [{"kty": "OKP", "crv": "Ed25519", "x": "AAAA", "d": "secret"}]}"#;
    let replies = [
        ("home-html", reply(200, PAGE), "none"),
        ("home-markdown", reply(200, "# Shop"), "none"),
        ("llms-txt", reply(200, b"# caf\xe9"), "full"),
        ("llms-full-txt", reply(200, PAGE.repeat(100)), "head"),
        ("ai-txt", reply(200, ""), "none"),
        ("ucp", reply(404, "Gone"), "head"),
        ("http-message-signatures-directory", reply(200, key), "none"),
    ];
    let record = read(&replies.clone().map(|(id, response, _)| (id, response)));
    for (id, response, saved) in replies {
        assert_eq!(entry(&record, id)["body"]["saved"], saved, "{id}");
        let expected =
            (saved != "none").then(|| response.body[..response.body.len().min(2048)].to_vec());
        assert_eq!(record.stored_body_bytes(id), expected, "{id}");
    }
    assert_eq!(entry(&record, "home-html")["homeSignals"]["title"], "Shop");
    assert_eq!(entry(&record, "home-markdown").get("homeSignals"), Some(&Value::Null));
    assert_eq!(entry(&record, "llms-full-txt").get("homeSignals"), None);
}

#[test]
fn headers_are_read_whole_and_stored_cut() {
    let link = format!("</{}>; rel=preload, </c>; rel=api-catalog", "a".repeat(2000));
    let headers = [("Link", link.as_str()), ("Vary", "a"), ("VARY", "b"), ("X-Unlisted", "1")]
        .into_iter()
        .collect();
    let home =
        entry(&read(&[("home-html", Response { headers, ..reply(200, PAGE) })]), "home-html");
    assert_eq!(
        home["headers"],
        json!({"link": format!("{}[cut]", &link[..1000]), "vary": ["a", "b"]})
    );
    assert_eq!(home["headerSignals"]["links"][0]["href"], "https://shop.test/c");
}

#[test]
fn a_response_that_the_archive_lacks_is_our_failure() {
    let site = ArchivedSite::new(archived(&[("ucp", reply(200, "{}"))]).visit, []);
    assert_eq!(
        json!(read_site(&site, &Codebook::built_in())),
        json!({"schema": "wmrw-site-record/1", "status": "collector-error", "domain": "shop.test", "rank": null,
            "stratum": null, "sampleOrder": 1, "error": "the archived visit lacks the response to ucp"})
    );
}

#[test]
fn a_damaged_record_is_not_read_as_a_shorter_one() {
    let mut record = json!(read(&[(ROBOTS_TXT, reply(200, RULES))]));
    record["requests"][0].as_object_mut().unwrap().shift_remove("body");
    let error = serde_json::from_value::<SiteRecord>(record).unwrap_err();
    assert_eq!(error.to_string(), "missing field `body`");
}

fn saved(record: &SiteRecord, id: &str) -> Value {
    entry(record, id)["body"]["saved"].clone()
}

#[test]
fn a_large_body_that_is_no_file_is_saved_once_and_only_if_it_is_text() {
    let (text, llms) = ("Gone. ".repeat(10_000), format!("# Shop\n{}", "Tea. ".repeat(10_000)));
    let replies = [
        ("llms-txt", llms.clone(), "full"),
        ("llms-full-txt", llms, "full"),
        ("tdmrep", "\0".repeat(5_000), "full"),
        ("agent-card", "\0".repeat(5_000), "full"),
        ("agent-json", "\0".repeat(50_000), "head"),
        ("mcp-json", text.clone(), "full"),
        ("ucp", text, "head"),
    ];
    let record = read(&replies.clone().map(|(id, body, _)| (id, reply(200, body))));
    for (id, body, expected) in replies {
        let found = &entry(&record, id)["body"];
        assert_eq!(
            (&found["saved"], &found["bytes"]),
            (&json!(expected), &json!(body.len())),
            "{id}"
        );
        assert_eq!(found["sha256"], wmrw_shared::base::hash::sha256_hex(body.as_bytes()));
    }
}

#[test]
fn a_record_has_room_for_four_files_at_the_cap_beside_robots_txt() {
    let ids = ["llms-txt", "llms-full-txt", "ai-txt", "tdmrep", "mcp-json", "ucp"];
    let rules = format!("{RULES}{}", "\u{1}".repeat(900_000));
    let mut replies =
        Vec::from(ids.map(|id| (id, reply(200, format!("{id:-<20}").repeat(50_000)))));
    replies[5].1 = reply(200, "{}");
    replies.extend([ROBOTS_TXT, ROBOTS_TXT_BROWSER].map(|id| (id, reply(200, rules.clone()))));
    let record = read(&replies);
    assert_eq!(ids.map(|id| saved(&record, id)), ["full", "full", "full", "full", "head", "full"]);
    assert_eq!(entry(&record, ROBOTS_TXT)["body"].get("text"), None);
    assert!(record.stored_body_bytes(ROBOTS_TXT_BROWSER).unwrap() == rules.as_bytes());
}

#[test]
fn repeated_headers_are_cut_once_they_are_many() {
    let value = "a".repeat(1000);
    let fields = [("Via", value.as_str()); 40].into_iter().chain([("Server", "last")]);
    let response = Response { headers: fields.collect(), ..reply(404, "") };
    let headers = &entry(&read(&[("ucp", response)]), "ucp")["headers"];
    assert_eq!(headers["via"], json!([vec![value.as_str(); 33], vec!["[cut]"; 7]].concat()));
    assert_eq!(headers["server"], "last");
}
