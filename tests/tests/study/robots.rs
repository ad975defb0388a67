//! Reading robots.txt files, from the wire to the record.

use wmrw_tests::{Call, Record, Reply, json};

use crate::scenario::{LLMS, SITE, Scenario, site, visit};

fn serving(robots: impl AsRef<[u8]>) -> (Scenario, Record) {
    let scenario = visit([site().robots(robots).route("/llms.txt", Reply::text(LLMS))]);
    let analysis = Record(scenario.at("robots-txt.robots"));
    (scenario, analysis)
}

/// What `analyzer allowed` says of the body that the record saved.
fn allows(scenario: &Scenario, token: &str, path: &str) -> bool {
    let body = scenario.text("robots-txt.body.text");
    let outcome = Call::analyzer(&["allowed", &format!("https://{SITE}{path}")])
        .flag("--robots", scenario.product.write("robots.txt", body))
        .flag("--agent", token)
        .output();
    assert!(matches!(outcome.code, Some(0 | 1)), "{outcome:?}");
    outcome.code == Some(0)
}

#[test]
fn pitfall_01_a_byte_order_mark_does_not_hide_the_first_line() {
    let (scenario, robots) = serving("\u{feff}User-agent: *\nDisallow: /\n");
    robots.expect(json!({"flags.bom": true, "star.level": "full-disallow"}));
    assert_eq!(scenario.web.paths(SITE), ["/robots.txt"; 2]);
}

#[test]
fn pitfall_02_bad_utf8_in_a_comment_costs_no_rule() {
    let (scenario, robots) = serving(b"# caf\xe9\nUser-agent: *\nDisallow: /llms.txt\n");
    robots.expect(json!({"flags.nonUtf8": true, "star.disallowRules": 1}));
    scenario.expect(json!({
        "robots-txt.body.utf8": false,
        "robots-txt.validation.valid": true,
        "llms-txt.notFetchedReason": "disallowed",
    }));
}

#[test]
fn pitfall_03_comments_and_case_do_not_split_a_group() {
    let (_, robots) = serving("USER-AGENT: gptbot\n# also\nUser-agent: CCBot\ndisallow: /\n");
    robots.expect(json!({
        "named.GPTBot.level": "full-disallow",
        "named.CCBot.level": "full-disallow",
    }));
}

#[test]
fn pitfall_04_a_blank_line_ends_nothing() {
    let (scenario, robots) = serving("User-agent: *\n\nDisallow: /llms.txt\n");
    robots.expect(json!({"star.level": "partial-disallow"}));
    assert_eq!(scenario.times_asked("/llms.txt"), 0);
}

#[test]
fn pitfall_05_crawl_delay_does_not_end_a_run_of_agents() {
    let (_, robots) =
        serving("User-agent: Bytespider\nCrawl-delay: 9\nUser-agent: CCBot\nDisallow: /\n");
    robots.expect(json!({
        "named.Bytespider.level": "full-disallow",
        "named.CCBot.level": "full-disallow",
        "sensitivity.extensionsCloseGroups.named.#": 1,
        "sensitivity.extensionsCloseGroups.named.Bytespider.level": "no-restriction",
    }));
}

#[test]
fn pitfall_06_allow_ends_a_run_of_agents() {
    let (scenario, robots) = serving(
        "User-agent: *\nContent-Signal: ai-train=no\nAllow: /\nUser-agent: GPTBot\nDisallow: /\n",
    );
    robots.expect(json!({
        "star.level": "no-restriction",
        "named.GPTBot.level": "full-disallow",
    }));
    scenario.expect(json!({"counts.urlsRequested": 25}));
}

#[test]
fn pitfall_07_distant_groups_merge() {
    let (scenario, robots) = serving(
        "User-agent: *\nDisallow: /ai.txt\n\nUser-agent: CCBot\nAllow: /\n\n\
         User-agent: *\nDisallow: /llms.txt\n",
    );
    robots.expect(json!({"star.groups": 2, "star.disallowRules": 2}));
    let mut disallowed = scenario.texts("ownPolicy.disallowedProbes.*.id");
    disallowed.sort();
    assert_eq!(disallowed, ["ai-txt", "llms-txt"]);
}

#[test]
fn pitfall_08_a_fragment_of_a_token_does_not_name_it() {
    let (scenario, robots) = serving("User-agent: bot\nUser-agent: Research\nDisallow: /\n");
    robots.expect(json!({"named": {}}));
    scenario.expect(json!({"ownPolicy.addressedToUs": false, "counts.urlsRequested": 25}));
    assert!(allows(&scenario, "GPTBot", "/"));
}

#[test]
fn pitfall_09_a_token_with_a_digit_matches_its_own_name() {
    let (_, robots) = serving("User-agent: AI2Bot\nDisallow: /\n");
    robots.expect(json!({
        "named.AI2Bot.level": "full-disallow",
        "sensitivity.googleAgentMatch.named": {"AI2Bot": null},
    }));
}

#[test]
fn pitfall_10_an_empty_rule_exempts_from_the_star_group() {
    let (scenario, robots) = serving("User-agent: CCBot\nDisallow:\nUser-agent: *\nDisallow: /\n");
    robots.expect(json!({
        "named.CCBot.level": "no-restriction",
        "star.level": "full-disallow",
    }));
    assert!(allows(&scenario, "CCBot", "/news"));
    assert!(!allows(&scenario, "GPTBot", "/news"));
}

#[test]
fn pitfall_11_the_longest_match_wins_and_allow_wins_a_tie() {
    let (scenario, _) = serving(
        "User-agent: *\nAllow: /\nDisallow: /llms.txt\nDisallow: /ai.txt\nAllow: /ai.txt\n",
    );
    assert_eq!(scenario.times_asked("/llms.txt"), 0);
    assert_eq!(scenario.times_asked("/ai.txt"), 1);
}

#[test]
fn pitfall_12_a_question_mark_stays_in_the_rule() {
    let (scenario, robots) = serving("User-agent: *\nDisallow: /?\n");
    robots.expect(json!({"star.rootAllowed": true}));
    assert_eq!(scenario.times_asked("/"), 2);
    assert!(!allows(&scenario, "GPTBot", "/?a=1"));
}

#[test]
fn pitfall_13_wildcards_survive_percent_encoding() {
    let (scenario, _) = serving("User-agent: *\nAllow: /*/list/p=*/$\nDisallow: /\n");
    assert!(allows(&scenario, "GPTBot", "/en/list/p=2/"));
    assert!(!allows(&scenario, "GPTBot", "/en/list/p=2/x"));
}

#[test]
fn pitfall_14_new_and_unknown_fields_leave_the_file_valid() {
    let (scenario, robots) =
        serving("License: https://a.test/rsl.xml\nUser-agent: *\nMood: sunny\nAllow: /\n");
    robots.expect(json!({"licenses.#": 1, "unknownFields": {"mood": 1}}));
    scenario.expect(json!({"robots-txt.validation.valid": true}));
}

#[test]
fn pitfall_15_an_unusable_delay_costs_no_rule() {
    let (scenario, robots) = serving("User-agent: *\nCrawl-delay: soon\nDisallow: /llms.txt\n");
    robots.expect(json!({"star.disallowRules": 1}));
    scenario.expect(json!({"counts.urlsRequested": 24}));
}
