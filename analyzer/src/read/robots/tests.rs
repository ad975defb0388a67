use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::verdict::EffectiveLabel;
use super::*;

const TOKENS: [&str; 4] = ["GPTBot", "CCBot", "AI2Bot", "__usage_ai-training"];

/// Lines that each make some readings differ.
const LINES: &[&str] = &[
    "User-agent: *",
    "User-agent: * all",
    "User-agent: gptbot",
    "User-agent: GPTBot/1.0",
    "User-agent: AI2Bot, CCBot",
    "User-agent: AI2Bot",
    "User-agent: __usage_ai-training",
    "User agent CCBot",
    "Useragent: CCBot",
    "Disallow: /",
    "Disallow: /*",
    "Disallow: /a",
    "Disallow:",
    "Disallow: /\x0c",
    "Disallow /",
    "Allow: /",
    "Allow: /%61",
    "Allow: /index.html",
    "DisallowAITraining: /",
    "Crawl-delay: 1",
    "Content-Signal: /a ai-train=no, x",
    "Content-Usage: train-ai=n, ai=n",
    "License: https://shop.example/rsl.xml",
    "Agentmap: /map",
    "# BEGIN Cloudflare Managed content",
    "# END Cloudflare Managed Content",
    "# START YOAST BLOCK",
    "<html>\0",
    "",
];

fn files() -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(LINES), 0..14).prop_map(|lines| lines.join("\n"))
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(9309),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_record_agrees_with_the_body_under_every_variant(body in files()) {
        let codebook = Codebook::built_in();
        let analysis = analyze(body.as_bytes(), &codebook, "OurBot");
        for variant in Variant::ALL {
            let saved = SavedRobots::parse(body.as_bytes(), &codebook, variant);
            for token in TOKENS {
                let recorded = analysis.under(variant).effective_verdict(token);
                let decided = saved.decide(token, "/");
                prop_assert_eq!(
                    (recorded.root_allowed, recorded.source),
                    (decided.allowed, decided.source),
                    "{} under {:?}", token, variant
                );
            }
        }
    }

    #[test]
    fn the_record_reads_back(body in files()) {
        let analysis = analyze(body.as_bytes(), &Codebook::built_in(), "OurBot");
        let json = serde_json::to_string(&analysis).unwrap();
        prop_assert_eq!(serde_json::from_str::<RobotsAnalysis>(&json).unwrap(), analysis);
    }
}

#[test]
fn unknown_members_are_passed_over() {
    let analysis = analyze(b"User-agent: *\nLicense: x", &Codebook::built_in(), "OurBot");
    for place in ["", "/star", "/licenses/0"] {
        let mut json = serde_json::to_value(&analysis).unwrap();
        json.pointer_mut(place).unwrap()["extra"] = true.into();
        assert_eq!(serde_json::from_value::<RobotsAnalysis>(json).unwrap(), analysis, "{place}");
    }
}

#[test]
fn our_token_is_listed_once_when_the_codebook_has_it() {
    let analysis = analyze(b"User-agent: ccbot\nAllow: /", &Codebook::built_in(), "CCBOT");
    assert_eq!(analysis.named.keys().collect::<Vec<_>>(), ["CCBot"]);
    assert_eq!(analysis.explicit_verdict("CCBOT").label, ExplicitLabel::ExplicitAllow);
}

#[test]
fn the_longest_path_decides_signals_and_usage() {
    let body = b"User-agent: *
Content-Signal: /blog/ ai-train=yes
Content-Signal: ai-train=no, search=yes
Content-Usage: /blog/ train-ai=n
Content-Usage: /blog/ train-ai=y, search=y
Content-Usage: ai-use=n
Disallow: /blog/drafts
Sitemap: /s.xml
User-agent: other
Content-Signal: search=no";
    let codebook = Codebook::built_in();
    let saved = SavedRobots::parse(body, &codebook, Variant::Primary);
    let stated = |path| {
        let decision = saved.decide("GPTBot", path);
        serde_json::json!([decision.content_signals, decision.content_usage]).to_string()
    };
    assert_eq!(stated("/"), r#"[{"search":"yes","ai-train":"no"},{"ai-use":"n"}]"#);
    assert_eq!(
        stated("/blog/1"),
        r#"[{"search":"yes","ai-train":"yes"},{"train-ai":"n","search":"y"}]"#
    );
    assert_eq!(stated("/blog/drafts"), r#"[{"search":"yes","ai-train":"yes"},{}]"#);
    let lines: Vec<u32> = saved.lines_for("GPTBot").iter().map(|quote| quote.line).collect();
    assert_eq!(lines, [1, 2, 3, 4, 5, 6, 7]);
}

#[test]
fn a_decision_says_who_wrote_its_rule() {
    let body = b"# BEGIN Cloudflare Managed content
User-agent: *
Allow: /
# END Cloudflare Managed Content
User-agent: *
Disallow: /
";
    let codebook = Codebook::built_in();
    let served = SavedRobots::parse(body, &codebook, Variant::Primary).decide("NewBot", "/news");
    let rule = served.rule.unwrap();
    assert!(served.allowed && rule.intermediary);
    assert_eq!((rule.line, rule.text.as_str()), (3, "Allow: /"));

    let origin = SavedRobots::parse(body, &codebook, Variant::WithoutIntermediary);
    assert_eq!(origin.decide("NewBot", "/news").rule.unwrap().line, 6);
}

#[test]
fn the_explicit_rule_ignores_the_star_group() {
    let body = b"User-agent: gptbot\nDisallow: /news/\nUser-agent: *\nDisallow: /\n";
    let analysis = analyze(body, &Codebook::built_in(), "OurBot");
    assert_eq!(analysis.explicit_verdict("GPTBot").label, ExplicitLabel::PartialDisallow);
    assert_eq!(analysis.explicit_verdict("CCBot").label, ExplicitLabel::NotNamed);
}

#[test]
fn the_effective_rule_falls_back_to_star_unless_the_token_is_exempt() {
    let analysis = analyze(b"User-agent: *\nDisallow: /\n", &Codebook::built_in(), "OurBot");
    let verdict = analysis.effective_verdict("CCBot");
    assert_eq!((verdict.label, verdict.root_allowed), (EffectiveLabel::InheritsStar, false));

    // This token is a preference, not a crawler, and `*` does not speak to it.
    assert_eq!(analysis.effective_verdict("__usage_ai-training").label, EffectiveLabel::NoRules);
}

#[test]
fn another_reading_may_name_more_tokens() {
    let body = b"User-agent: GPTBot, CCBot\nDisallow: /\n";
    let analysis = analyze(body, &Codebook::built_in(), "OurBot");
    assert!(!analysis.explicit_verdict("CCBot").named);
    assert!(analysis.under(Variant::CommaAgentMatch).explicit_verdict("CCBot").named);
}

#[test]
fn a_token_need_not_be_in_the_codebook() {
    let body = b"User-agent: NewBot\nDisallow: /\n";
    let analysis = analyze_tokens(body, &Codebook::built_in(), &["NewBot"]);
    assert!(analysis.effective_verdict("NewBot").full_disallow_strict);
}

#[test]
fn the_file_class_does_not_depend_on_a_fingerprints_id() {
    let mut codebook = Codebook::built_in();
    codebook.fingerprints.robots.iter_mut().for_each(|listed| listed.id.push_str("-mine"));
    let policy = b"# As a condition of accessing this website\n# ARTICLE 4 OF THE EUROPEAN UNION DIRECTIVE 2019/790\n";
    assert_eq!(analyze_tokens(policy, &codebook, &[]).file_class, FileClass::CfPolicyCommentOnly);
}
