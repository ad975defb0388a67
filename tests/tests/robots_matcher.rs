//! The robots.txt parser and matcher: where the readings differ, and what our own crawler obeys.

use std::time::Duration;

use wmrw_shared::robots::{Judgement, OwnRules, Path, Pattern, Reading, Robots, SIZE_LIMIT};

const READINGS: [Reading; 2] = [Reading::Rfc9309, Reading::Google];
const BOTH_ALLOW: [bool; 2] = [true, true];
const BOTH_DISALLOW: [bool; 2] = [false, false];
const ONLY_RFC_DISALLOWS: [bool; 2] = [false, true];
const ONLY_GOOGLE_DISALLOWS: [bool; 2] = [true, false];

fn allowed(body: impl AsRef<[u8]>, token: &str, path: &str) -> [bool; 2] {
    READINGS.map(|reading| {
        let robots = Robots::parse(body.as_ref(), reading);
        robots.evaluate(token, path).allowed
    })
}

fn under_star(rules: &str, path: &str) -> [bool; 2] {
    allowed(format!("User-agent: *\n{rules}"), "GPTBot", path)
}

#[test]
fn google_forgives_field_names() {
    for name in "Disallowed DisallowAITraining dissallow dissalow disalow diasllow disallaws"
        .split_whitespace()
    {
        let rule = format!("{name}: /");
        assert_eq!(under_star(&rule, "/"), ONLY_GOOGLE_DISALLOWS, "{name}");
    }
    for name in ["User-agents", "useragent", "User Agent"] {
        let body = format!("{name}: *\nDisallow: /");
        assert_eq!(allowed(body, "a", "/"), ONLY_GOOGLE_DISALLOWS, "{name}");
    }
    let opened = "Disallow: /\nAllowAITraining: /";
    assert_eq!(under_star(opened, "/"), ONLY_RFC_DISALLOWS);
    assert_eq!(under_star("Disallow: /\nAlow: /", "/"), BOTH_DISALLOW);
    assert_eq!(under_star(" \tDISALLOW \t: / # all", "/"), BOTH_DISALLOW);
}

#[test]
fn google_takes_two_words_without_a_colon() {
    assert_eq!(under_star("Disallow \t/ # x:", "/"), ONLY_GOOGLE_DISALLOWS);
    assert_eq!(under_star("Disallow /a /b", "/a"), BOTH_ALLOW);
    assert_eq!(under_star("Disallow /a:b", "/a:b"), BOTH_ALLOW);
    assert_eq!(under_star("Disallow /a:/b", "/b"), ONLY_GOOGLE_DISALLOWS);
}

#[test]
fn google_trims_more_and_stops_at_nul() {
    for rule in ["\x0BDisallow: /", "Disallow: /\x0C", "Disallow: /\0x"] {
        assert_eq!(under_star(rule, "/"), ONLY_GOOGLE_DISALLOWS, "{rule:?}");
    }
}

#[test]
fn agent_values() {
    let blocked = |value, token| allowed(format!("User-agent: {value}\nDisallow: /"), token, "/");
    assert_eq!(blocked("GPTBot/1.0", "GPTBot"), ONLY_GOOGLE_DISALLOWS);
    assert_eq!(blocked("GPTBot, CCBot", "GPTBot"), ONLY_GOOGLE_DISALLOWS);
    assert_eq!(blocked("GPTBot, CCBot", "CCBot"), BOTH_ALLOW);
    assert_eq!(blocked("Kangaroo Bot", "Kangaroo Bot"), ONLY_RFC_DISALLOWS);
    assert_eq!(blocked("* foo", "GPTBot"), ONLY_GOOGLE_DISALLOWS);
    assert_eq!(blocked("*foo", "foo"), BOTH_ALLOW);
    assert_eq!(blocked("*,foo", "foo"), BOTH_ALLOW);
}

#[test]
fn only_a_rule_ends_a_run_of_agents() {
    let first_agent = |between| {
        let body = format!("User-agent: a\n{between}\nUser-agent: b\nDisallow: /");
        allowed(body, "a", "/")
    };
    for between in ["", "# note", "Sitemap: /s.xml", "Host: x", "<p>"] {
        assert_eq!(first_agent(between), BOTH_DISALLOW, "{between}");
    }
    assert_eq!(first_agent("Disallow:"), BOTH_ALLOW);
    assert_eq!(first_agent("Allow: no path"), BOTH_ALLOW);
    assert_eq!(first_agent("Disalow: /x"), ONLY_RFC_DISALLOWS);
    let rule_first = "Disallow: /\nUser-agent: *\n";
    assert_eq!(allowed(rule_first, "a", "/"), BOTH_ALLOW);
    let named_without_rules = "User-agent: *\rDisallow: /\rUser-agent: a";
    assert_eq!(allowed(named_without_rules, "a", "/"), BOTH_ALLOW);
    assert_eq!(allowed(named_without_rules, "b", "/"), BOTH_DISALLOW);
}

#[test]
fn patterns() {
    for (rules, path, expected) in [
        ("Disallow: *.gif$", "/a.gif", BOTH_DISALLOW),
        ("Disallow: *.gif$", "/a.gifs", BOTH_ALLOW),
        ("Disallow: foo", "/foo", BOTH_ALLOW),
        ("Disallow: https://a.example/", "/", BOTH_ALLOW),
        ("Disallow: /A", "/a", BOTH_ALLOW),
        ("Disallow: /a b", "/a b", ONLY_GOOGLE_DISALLOWS),
        ("Disallow: /\nAllow: /index.html", "/", ONLY_RFC_DISALLOWS),
        ("Disallow: /*/\nAllow: /*/index.htm", "/a/", ONLY_RFC_DISALLOWS),
        ("Disallow: /**\nAllow: /index.html", "/", BOTH_DISALLOW),
        ("Disallow: /ツ", "/%E3%83%84", BOTH_DISALLOW),
        ("Disallow: /%e3%83%84", "/%E3%83%84", BOTH_DISALLOW),
        ("Disallow: /ツ", "/%e3%83%84", ONLY_RFC_DISALLOWS),
        ("Disallow: /ツ", "/ツ", ONLY_RFC_DISALLOWS),
        ("Disallow: /%62%61%7A", "/baz", ONLY_RFC_DISALLOWS),
        ("Disallow: /~a", "/%7Ea", ONLY_RFC_DISALLOWS),
        ("Disallow: /a%2Fb", "/a/b", BOTH_ALLOW),
        ("Disallow: /100%", "/100%", BOTH_DISALLOW),
        ("Disallow: /a%2A", "/a*", ONLY_RFC_DISALLOWS),
        ("Disallow: /a%2A", "/ab", BOTH_ALLOW),
        ("Disallow: /a%24", "/a$", ONLY_RFC_DISALLOWS),
        ("Disallow: /a$b", "/a$b", BOTH_DISALLOW),
        ("Allow: /\nDisallow: /*", "/", BOTH_DISALLOW),
        ("Disallow: /\nAllow: /", "/", BOTH_ALLOW),
        ("Allow: /ab\nDisallow: /%61", "/ab", BOTH_ALLOW),
        ("Disallow: /", "/robots.txt", ONLY_GOOGLE_DISALLOWS),
    ] {
        assert_eq!(under_star(rules, path), expected, "{rules} on {path}");
    }
}

#[test]
fn google_skips_part_of_a_byte_order_mark_at_the_start_only() {
    let after = |mark: &[u8]| allowed([mark, b"User-agent: *\nDisallow: /"].concat(), "a", "/");
    assert_eq!(after(b"\xEF\xBB"), ONLY_GOOGLE_DISALLOWS);
    assert_eq!(after(b"\xEF"), ONLY_GOOGLE_DISALLOWS);
    assert_eq!(after(b"\xEF\x11\xBF"), BOTH_ALLOW);
    assert_eq!(after(b"\n\xEF\xBB\xBF"), BOTH_ALLOW);
}

#[test]
fn google_cuts_long_lines_and_the_rfc_long_files() {
    let kept = format!("/{}", "a".repeat(16_663 - "Disallow: /".len()));
    let rule = format!("Disallow: {kept}b");
    assert_eq!(under_star(&rule, &kept), ONLY_GOOGLE_DISALLOWS);
    assert_eq!(under_star(&rule, &kept[..kept.len() - 1]), BOTH_ALLOW);

    let head = "User-agent: *\nDisallow: /early\n";
    let padding = "#".repeat(SIZE_LIMIT - head.len() - "\nDisallow: /".len());
    let body = format!("{head}{padding}\nDisallow: /late\n");
    assert_eq!(allowed(&body, "a", "/early"), BOTH_DISALLOW);
    assert_eq!(allowed(&body, "a", "/late"), ONLY_GOOGLE_DISALLOWS);
    assert_eq!(allowed(&body, "a", "/"), BOTH_ALLOW);
}

#[test]
fn a_verdict_quotes_its_lines() {
    let body = b"User-agent: a\r\nAllow: /\r\rUser-agent: b\nUser-agent: A\n Disallow: /x # why";
    for reading in READINGS {
        let robots = Robots::parse(body, reading);
        let verdict = robots.evaluate("a", "/x");
        let (agent, rule) = (verdict.agent.unwrap(), verdict.rule.unwrap());
        assert_eq!((agent.line, agent.text), (5, &b"User-agent: A"[..]));
        assert_eq!((rule.line, rule.text), (6, &b"Disallow: /x"[..]));
    }
}

/// A backtracking matcher would not finish this.
#[test]
fn thousands_of_wildcards() {
    let path = format!("/{}", "a".repeat(20_000));
    let wildcards = "*a".repeat(8_000);
    for (end, expected) in [("b", BOTH_ALLOW), ("b$", BOTH_ALLOW), ("$", BOTH_DISALLOW)] {
        let rule = format!("Disallow: /{wildcards}{end}");
        assert_eq!(under_star(&rule, &path), expected);
    }
}

fn slow_match(pattern: &[u8], path: &[u8]) -> bool {
    match pattern {
        [] => true,
        [b'$'] => path.is_empty(),
        [b'*', rest @ ..] => (0..=path.len()).any(|skip| slow_match(rest, &path[skip..])),
        [first, rest @ ..] => path.first() == Some(first) && slow_match(rest, &path[1..]),
    }
}

fn random_text(random: &mut fastrand::Rng, first: &[u8], others: &[u8]) -> Vec<u8> {
    let mut text = vec![first[random.usize(..first.len())]];
    text.extend((0..random.usize(..7)).map(|_| others[random.usize(..others.len())]));
    text
}

#[test]
fn patterns_match_as_a_plain_reference_does() {
    let mut random = fastrand::Rng::with_seed(9309);
    let mut matches = 0;
    for _ in 0..30_000 {
        let value = random_text(&mut random, b"//*", b"aab/**$");
        let path = random_text(&mut random, b"/", b"aaab/*$");
        let expected = slow_match(&value, &path);
        matches += usize::from(expected);
        for reading in READINGS {
            let pattern = Pattern::new(&value, reading);
            let case = (value.escape_ascii(), path.escape_ascii());
            let found = pattern.matches(&Path::new(&path, reading));
            assert_eq!(found, expected, "{} on {}", case.0, case.1);
            let everything = ["/", "/z", "/z/"].map(|path| slow_match(&value, path.as_bytes()));
            assert_eq!(pattern.matches_every_path(), everything == [true; 3]);
        }
    }
    assert!(matches > 3_000, "the cases must exercise both outcomes");
}

#[test]
fn files_are_judged_as_a_plain_reference_does() {
    let mut random = fastrand::Rng::with_seed(2022);
    for _ in 0..3_000 {
        let path = random_text(&mut random, b"/", b"ab/");
        let mut body = Vec::new();
        // The best (length, allow) that each agent's groups give the path, once it has a group.
        let mut best = [None; 3];
        for _ in 0..random.usize(..5) {
            let agents: Vec<usize> = (0..random.usize(1..3)).map(|_| random.usize(..3)).collect();
            for &agent in &agents {
                body.extend(format!("User-agent: {}\n", ["US", "*", "them"][agent]).bytes());
                best[agent].get_or_insert((0, true));
            }
            for _ in 0..random.usize(1..4) {
                let (allow, value) = (random.bool(), random_text(&mut random, b"/*", b"ab/**"));
                body.extend(if allow { "Allow:" } else { "Disallow: " }.bytes());
                body.extend(value.iter().chain(b"\r\n"));
                for &agent in agents.iter().filter(|_| slow_match(&value, &path)) {
                    best[agent] = best[agent].max(Some((value.len(), allow)));
                }
            }
        }
        let expected = best[0].or(best[1]).is_none_or(|(_, allow)| allow);
        let found = allowed(&body, "us", str::from_utf8(&path).unwrap());
        assert_eq!(found, [expected; 2], "{}", body.escape_ascii());
    }
}

fn own(body: &str) -> OwnRules {
    OwnRules::new(body.as_bytes(), "Our-Bot")
}

fn judge(body: &str, path: &str) -> Judgement {
    own(body).judge(&format!("https://shop.example{path}").parse().unwrap())
}

#[test]
fn we_stay_out_when_any_reading_says_so() {
    for body in [
        "User-agent: Our-Bot\nDissallow: /",
        "User-agent: Mozilla/5.0 (compatible; our-bot)\nDisallow: /",
        // Only the plain Google reading: the loosely named group would let us in.
        "User-agent: *\nDisalow: /\nUser-agent: x\nAllow: /x\nUser-agent: not Our-Bot\nAllow: /",
        // Only the RFC's rules for a loosely named group: Google would open `/`.
        "User-agent: Our-Bot/1.0\nDisallow: /\nAllow: /index.html",
    ] {
        let judgement = judge(body, "/");
        assert!(judgement.rfc.allowed, "{body}");
        assert!(!judgement.lenient.allowed && !judgement.allowed(), "{body}");
        assert!(own(body).addressed_to_us() && !own(body).star_present());
    }
    let body = "User-agent: *\nDisallow: /\nAllow: /index.html";
    let judgement = judge(body, "/");
    assert!(judgement.lenient.allowed && !judgement.allowed());
    assert!(own(body).star_present() && !own(body).addressed_to_us());
    assert!(judge("User-agent: *\nDisallow: /\nUser-agent: Our-Bot\nAllow: /", "/").allowed());
    assert!(!judge("User-agent: *\nDisallow: /*?a$", "/x?a#b").allowed());
}

#[test]
fn we_obey_a_file_saved_as_utf16() {
    let text = "\u{feff}User-agent: *\r\nDisallow: /\r\n";
    let body: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(allowed(&body, "Our-Bot", "/"), BOTH_ALLOW);
    assert!(OwnRules::new(&body, "Our-Bot").disallows_everything());
}

#[test]
fn our_crawl_delay_is_the_largest_usable_one() {
    let delay = |value| own(&format!("User-agent: *\nCrawl-delay: {value}")).crawl_delay();
    assert_eq!(delay("0.25"), Some(Duration::from_millis(250)));
    for value in ["soon", "-1", "NaN", "inf", "+inf", "+nan", "", ".", "1 2"] {
        assert_eq!(delay(value), None, "{value}");
    }
    assert_eq!(delay("1e999"), Some(Duration::from_secs(365 * 86_400)));
    let body = "User-agent: *\nCrawl-delay: 7\nAllow: /\n\
                User-agent: Our-Bot/1\nCrawl-delay: 2\nAllow: /\n\
                User-agent: other\nCrawl-delay: 60";
    assert_eq!(own(body).crawl_delay(), Some(Duration::from_secs(7)));
}

#[test]
fn licenses_that_apply_to_us_come_first() {
    let body = "License: global\nUser-agent: other\nLicense: theirs\nAllow: /\n\
                User-agent: *\nLicense: ours\nLicense: global\nLicense:";
    assert_eq!(own(body).licenses(), ["ours", "global", "theirs"]);
}

#[test]
fn everything_is_disallowed_when_no_allow_can_win() {
    for (rules, expected) in [
        ("Disallow: /", true),
        ("Disalow: *\nAllow:\nAllow: nothing", true),
        ("Disallow: /*\nAllow: /", true),
        ("Disallow: /\nAllow: /", false),
        ("Disallow: /\nAllow: /public", false),
        ("Disallow: /$", false),
        ("Disallow: /\nUser-agent: Our-Bot\nDisallow:", false),
        ("", false),
    ] {
        let own = own(&format!("User-agent: *\n{rules}"));
        assert_eq!(own.disallows_everything(), expected, "{rules}");
    }
}
