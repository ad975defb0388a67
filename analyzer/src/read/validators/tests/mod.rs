use proptest::prelude::*;
use serde_json::{Value, json};
use url::Url;
use wmrw_shared::model::response::Response;

use super::*;
use crate::read::observation::Observer;

mod json_files;
mod text_files;

/// An exchange with `https://shop.test`, judged as the analyzer would.
struct Exchange {
    probe: &'static str,
    response: Response,
    soft_404: bool,
    final_url: Option<&'static str>,
    sibling: Option<&'static [u8]>,
}

fn served(probe: &'static str, body: impl AsRef<[u8]>) -> Exchange {
    let response =
        Response { status: 200, body: body.as_ref().to_vec().into(), ..Response::default() };
    Exchange { probe, response, soft_404: false, final_url: None, sibling: None }
}

impl Exchange {
    fn status(mut self, status: u16) -> Self {
        self.response.status = status;
        self
    }

    fn header(mut self, name: &str, value: &str) -> Self {
        self.response.headers.push(name, value);
        self
    }

    fn cut(mut self) -> Self {
        self.response.truncation = Some(wmrw_shared::model::response::Truncation::Length);
        self
    }

    fn validation(&self) -> Validation {
        static CODEBOOK: std::sync::LazyLock<Codebook> =
            std::sync::LazyLock::new(Codebook::built_in);
        let probe = &CODEBOOK.probe(self.probe).cloned().unwrap_or_else(|| {
            let validator = serde_json::from_value(self.probe.into()).unwrap();
            Probe { validator, ..CODEBOOK.probe("ai-txt").unwrap().clone() }
        });
        let path = probe.path.as_deref().unwrap_or("/rsl.xml");
        let url = Url::parse(&format!("https://shop.test{path}")).unwrap();
        let final_url = self.final_url.map_or(url.clone(), |url| url.parse().unwrap());
        let mut seen = Observer::new(&CODEBOOK, 1_000_000).response(
            self.probe,
            url,
            final_url,
            &self.response,
        );
        seen.fetched_at = "2026-10-01T00:00:00Z".parse().ok();
        validate(probe.validator, &seen, self.soft_404, self.sibling, &CODEBOOK)
    }

    /// Asserts the highest tier reached and some checks, with what holds for every validation.
    #[track_caller]
    fn is(&self, tier: &str, checks: Value) -> Validation {
        let validation = self.validation();
        assert_sound(&validation);
        let verdicts = [
            ("plus", validation.strict_plus),
            ("valid", validation.valid),
            ("present", validation.present),
        ];
        let reached = verdicts.iter().find(|(_, verdict)| *verdict == Some(true));
        let found = serde_json::to_value(&validation.checks).unwrap();
        assert_eq!(reached.map_or("absent", |(name, _)| name), tier, "{found}");
        for (name, expected) in checks.as_object().unwrap() {
            assert_eq!(&found[name], expected, "{name} in {found}");
        }
        validation
    }
}

#[track_caller]
fn assert_sound(validation: &Validation) {
    let text = serde_json::to_string(validation).unwrap();
    assert_eq!(&serde_json::from_str::<Validation>(&text).unwrap(), validation);
    assert!(text.len() < 40_000, "{} bytes", text.len());
    assert!(validation.valid != Some(true) || validation.present == Some(true));
    assert!(validation.strict_plus != Some(true) || validation.valid == Some(true));
    if [validation.present, validation.valid].contains(&Some(false)) {
        assert!(!validation.reasons().is_empty(), "no reason in {text}");
    }
}

const LLMS: &str = "# Shop\n\n> Kites.\n\n## Docs\n\n- [Sizes](/sizes.md): a table\n";

#[test]
fn each_tier_has_its_own_verdicts() {
    let home = served("home-html", "<html>").validation();
    assert_eq!((home.tier, home.present, home.valid), (Tier::Descriptive, None, None));
    let lenient = served("ai-txt", "hello").validation();
    assert_eq!((lenient.present, lenient.valid, lenient.strict_plus), (Some(true), None, None));
    let absent = served("llms-txt", LLMS).status(404).validation();
    assert_eq!((absent.valid, absent.strict_plus), (Some(false), Some(false)));
    assert_eq!(absent.rejections, [Rejection::Not200]);
}

#[test]
fn a_redirect_or_soft_404_leaves_the_structural_verdict() {
    let moved = Exchange { final_url: Some("https://shop.test/docs"), ..served("llms-txt", LLMS) };
    let soft = Exchange { soft_404: true, ..served("llms-txt", LLMS) };
    for (exchange, rule) in [(moved, Rejection::RedirectedElsewhere), (soft, Rejection::Soft404)] {
        let validation = exchange.is("absent", json!({"title": "Shop"}));
        assert_eq!(validation.rejections, [rule]);
        assert_eq!(validation.structural, Structural { present: Some(true), valid: Some(true) });
    }
}

#[test]
fn a_challenge_is_neither_a_file_nor_a_missing_one() {
    let challenge =
        |status| served("llms-txt", LLMS).status(status).header("cf-mitigated", "challenge");
    assert_eq!(challenge(200).is("absent", json!({})).rejections, [Rejection::EdgeChallenge]);
    assert_eq!(
        challenge(429).is("absent", json!({})).rejections,
        [Rejection::Not200, Rejection::EdgeChallenge, Rejection::RateLimited]
    );
}

#[test]
fn the_body_decides_and_not_the_media_type() {
    let html = |body| served("llms-txt", body).header("Content-Type", "Text/HTML; charset=utf-8");
    assert!(html(LLMS).is("plus", json!({})).mislabelled);
    let page = html("<!doctype html>\n# Shop").is("absent", json!({}));
    assert_eq!((page.mislabelled, page.rejections), (false, vec![Rejection::HtmlBody]));
    assert_eq!(html("\u{feff} \n").is("absent", json!({})).rejections, [Rejection::Empty]);
    let png = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\x01";
    served("ai-txt", png).is("absent", json!({"parseError": "the body is not text"}));
}

#[test]
fn hostile_bodies_stay_bounded() {
    let deep = 100_000;
    let attributes: String = (0..20_000).map(|n| format!(" a{n}=''")).collect();
    let members: Vec<String> = (0..5_000).map(|n| format!("\"{n:0>100}\":0")).collect();
    for (probe, body) in [
        ("ucp", "[".repeat(deep) + &"]".repeat(deep)),
        ("ard", "{\"entries\":".repeat(deep)),
        ("ard", format!("{{\"entries\":[{}0]}}", "{},".repeat(20_000))),
        ("ard", format!("{{\"entries\":[],\"a\":[{}0]}}", "[],".repeat(100_000))),
        ("agents-json", format!("{{{}}}", members.join(","))),
        ("llms-txt", "[".repeat(deep) + ")"),
        ("rsl-license", "<rsl>".repeat(deep)),
        ("rsl-license", format!("<rsl xmlns='x'{attributes}{attributes}/>")),
        ("robots-txt", "Allow: /\n".to_owned() + &"<!--\n".repeat(20_000)),
    ] {
        let validation = served(probe, body).validation();
        assert_sound(&validation);
        assert_eq!(validation.valid == Some(true), probe == "robots-txt", "{probe}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 128,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_body_gets_a_sound_validation(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "{", "}", "[", "]", ",", ":", "\"", "\\", "\"entries\":", "\"keys\":", "null", "é", "\n",
            "\r", " ", "# ", "===", "---", "```", "](", ")", "<rsl>", "</rsl>", "<content>", "&", "<!--",
            "Contact:", "Allow:", "\u{feff}", "\u{a0}", "-----BEGIN PGP SIGNED MESSAGE-----",
        ]), 0..12),
        cut: bool,
    ) {
        for probe in ["robots-txt", "llms-txt", "llms-full-txt", "ai-txt", "security-txt", "tdmrep",
            "agents-json", "ard", "http-message-signatures-directory", "rsl-license", "text", "json", "xml"]
        {
            let exchange = served(probe, pieces.concat());
            assert_sound(&if cut { exchange.cut() } else { exchange }.validation());
        }
    }
}

#[test]
fn a_body_whose_decoding_broke_off_is_not_valid() {
    use std::io::Write;
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::none());
    gzip.write_all(b"User-agent: GPTBot\nDisallow: /private\n").unwrap();
    let whole = gzip.finish().unwrap();
    let exchange = served("robots-txt", &whole[..whole.len() - 16]);
    let validation = exchange.header("content-encoding", "gzip").is("present", json!({}));
    assert_eq!(validation.rejections, [Rejection::Truncated]);
}

#[test]
fn a_private_key_is_withheld_whichever_probe_it_answers() {
    let key = r#"{"keys":[{"kty":"OKP","crv":"Ed25519","x":"A","d":"secret"}]}"#;
    assert!(served("llms-txt", key).validation().withholds_body());
    assert!(!served("llms-txt", format!("# Example\n{key}")).validation().withholds_body());
}

#[test]
fn odd_values_are_judged_by_their_standards() {
    served("ai-plugin", r#"{"name_for_model":"\ud83d\ude00 \\ud83d cut \ud83d"}"#)
        .is("present", json!({}));
    served("http-message-signatures-directory", r#"{"keys":[{"kty":"okp"}]}"#)
        .is("present", json!({}));
    served("security-txt", "Contact: mailto:a@shop.test\nExpires: 9999-12-39T99:99:99Z\n")
        .is("valid", json!({}));
}

#[test]
fn plain_text_json_and_xml_have_validators_for_added_probes() {
    served("text", "ads.test, 4711, DIRECT\n").is("present", json!({"nonUtf8": false}));
    served("text", "<!doctype html><title>Shop</title>").is("absent", json!({}));
    served("json", r#"{"issuer": "x"}"#).is("valid", json!({"topLevelKeys": ["issuer"]}));
    served("json", "[1, 2, ").cut().is("present", json!({}));
    for body in ["{}", "404", r#"{"error": "no"}"#, "{"] {
        served("json", body).is("absent", json!({}));
    }
    served("xml", "<?xml version='1.0'?><s:urlset xmlns:s='x'>&amp;</s:urlset>")
        .is("valid", json!({"rootElement": "urlset"}));
    served("xml", "<urlset><url></urlset>").is("present", json!({}));
    served("xml", "<urlset><url>").cut().is("present", json!({"parseError": null}));
    for body in ["Not found", "<!-- nothing -->", "<Error><Code>NoSuchKey</Code></Error>"] {
        served("xml", body).is("absent", json!({}));
    }
}

#[test]
fn checks_of_a_later_release_are_kept() {
    let stored = json!({"bom": false, "title": "Shop", "nextYear": [1]});
    let checks: Checks = serde_json::from_value(stored.clone()).unwrap();
    assert_eq!(checks.own::<LlmsTxtChecks>().title.as_deref(), Some("Shop"));
    assert_eq!(serde_json::to_value(checks).unwrap(), stored);
}
