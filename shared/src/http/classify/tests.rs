use super::*;

pub(crate) fn response(status: u16, headers: &[(&str, &str)], body: &[u8]) -> Response {
    let headers = headers.iter().copied().collect();
    Response { status, headers, body: body.to_vec().into(), ..Response::default() }
}

/// Classifies a response whose headers are written `name: value; name: value`.
fn class(status: u16, headers: &str, body: &str) -> Class {
    let headers: Vec<_> = headers.split("; ").filter_map(|line| line.split_once(": ")).collect();
    let response = response(status, &headers, body.as_bytes());
    classify(&response, &response.body, &Codebook::built_in())
}

fn signature(status: u16, headers: &str, body: &str) -> Option<String> {
    class(status, headers, body).edge.map(|edge| edge.signature)
}

const CLOUDFLARE: &str = "Server: cloudflare";
const CLOUDFRONT: &str = "Server: CloudFront";

#[rustfmt::skip]
const EDGE_PAGES: &[(&str, u16, &str, &str)] = &[
    ("cloudflare-mitigated", 403, "CF-Mitigated: Challenge", ""),
    ("aws-waf-challenge", 202, "x-amzn-waf-action: challenge", ""),
    ("aws-waf-captcha", 405, "x-amzn-waf-action: captcha", ""),
    ("vercel-challenge", 429, "x-vercel-mitigated: challenge", ""),
    ("vercel-challenge", 403, "", "<title>Vercel Security Checkpoint</title>"),
    ("vercel-deny", 403, "x-vercel-mitigated: deny", ""),
    ("siteground-captcha", 202, "sg-captcha: challenge", ""),
    ("siteground-captcha", 202, "", "<meta http-equiv=refresh content=0;/.well-known/sgcaptcha/>"),
    ("cloudflare-pay-per-crawl", 402, "crawler-price: USD 0.01", ""),
    ("cloudflare-just-a-moment", 503, "cf-ray: 1", "<title lang=en>\n just a\nmoment... </title>"),
    ("cloudflare-just-a-moment", 403, "", "<title>Just a moment&#46;&#x2E;.</title>_cf_chl_opt"),
    ("cloudflare-custom-challenge", 403, "", "<title>Wait</title><script>window._cf_chl_opt={}"),
    ("cloudflare-attention-required", 403, "", "<title>Attention Required! | Cloudflare</title>"),
    ("cloudflare-attention-required", 403, "", "<html><!-- <title>x</title> --><title>Attention Required&excl; &vert; Cloudflare</title>window._cf_chl_opt"),
    ("cloudflare-access-denied", 403, CLOUDFLARE, "error code: 1010"),
    ("cloudflare-access-denied", 403, CLOUDFLARE, "<html><b>Error</b>\n<i>1020</i>"),
    ("cloudflare-access-denied", 403, CLOUDFLARE, r#"{"error_code":1106,"cloudflare_error":true}"#),
    ("cloudflare-access-denied", 403, CLOUDFLARE, "---\nerror_code: 1009\ncloudflare_error: true"),
    ("cloudflare-request-blocked", 403, CLOUDFLARE, "Your request was blocked.\n"),
    ("akamai-access-denied", 403, "", "<TITLE>Access Denied</TITLE>Reference&#32;&#35;18&#46;1a"),
    ("akamai-challenge", 200, "", "<html><div id=sec-if-cpt-container>"),
    ("datadome-block", 403, "", "<script>var dd={'t':'bv','host':'captcha-delivery.com'}"),
    ("datadome-challenge", 401, "", "<script>var dd={'t':'fe','host':'captcha-delivery.com'}"),
    ("datadome-challenge", 403, "x-dd-b: 1", ""),
    ("human-px-captcha", 403, "", "<html><div id=px-captcha>"),
    ("imperva-incident", 200, "", "<html><iframe src=/_Incapsula_Resource>Incapsula incident ID"),
    ("imperva-challenge", 200, "", "<html><script src='/_Incapsula_Resource?a'>go()</script>\n"),
    ("imperva-challenge", 200, "", "<title>Pardon Our Interruption</title>"),
    ("cloudfront-geo-block", 403, CLOUDFRONT, "set to block access from your country"),
    ("cloudfront-request-blocked", 403, CLOUDFRONT,
        "The request could not be satisfied. Request blocked."),
    ("azure-front-door-block", 403, "x-azure-ref: 1", "The request is blocked."),
    ("azure-waf-challenge", 403, "", "<script src=/.azwaf/jsc/a.js>"),
    ("fastly-client-challenge", 200, "", "<title>Client Challenge</title><link href=/_fs-ch-1>"),
    ("f5-request-rejected", 200, "", "<html>The requested URL was rejected. Your support ID is 1"),
    ("f5-challenge", 200, "", "<script src=/TSPD/1></script><noscript>Please enable JavaScript \
        to view the page content. Your support ID is 1</noscript>"),
    ("sucuri-block", 403, "x-sucuri-block: BNP005", ""),
    ("sucuri-block", 403, "", "<title>Sucuri WebSite Firewall - Access Denied</title>"),
    ("sucuri-challenge", 307, "", "<script>sucuri_cloudproxy_js=''"),
    ("ddos-guard-challenge", 403, "", "<script src=/.well-known/ddos-guard/js-challenge/a.js>"),
    ("anubis-deny", 200, "", r#"<script id="anubis_challenge" type="application/json">null"#),
    ("anubis-challenge", 200, "", r#"<script id="anubis_challenge" type="application/json">{}"#),
    ("kasada-challenge", 429, "", "<script>window.KPSDK={}</script><script src=/a/ips.js>"),
    ("radware-captcha", 200, "", "<title>Radware Bot Manager Captcha</title>"),
    ("tollbit-paywall", 402, "", r#"{"message":"No entry without a valid TollBit Token"}"#),
    ("tencent-waf-block", 501, "", "<script>location='https://waf.tencent.com/501page.html'"),
];

#[test]
fn every_signature_finds_its_page() {
    for &(id, status, headers, body) in EDGE_PAGES {
        assert_eq!(signature(status, headers, body).as_deref(), Some(id), "{headers} {body}");
    }
    for listed in Codebook::built_in().fingerprints.edge_signatures {
        assert!(EDGE_PAGES.iter().any(|page| page.0 == listed.id), "no test of {}", listed.id);
    }
}

#[test]
fn a_vendors_presence_is_not_an_edge_page() {
    for (status, headers, body) in [
        (200, CLOUDFLARE, "<html><script src=/cdn-cgi/challenge-platform/main.js>"),
        (403, CLOUDFLARE, "Forbidden"),
        (403, CLOUDFLARE, "Sorry. Your request was blocked. Write to us."),
        (429, CLOUDFLARE, "error code: 1015"),
        (403, CLOUDFLARE, "error code: 10105"),
        (530, CLOUDFLARE, "error code: 1016"),
        (400, CLOUDFLARE, r#"{"error": 1010, "error_code": 1010}"#),
        (403, "", "error code: 1010"),
        (503, "", "<title>Just a moment...</title>"),
        (403, CLOUDFLARE, "<title>Just a moment... of calm</title>"),
        (403, "", "<title>Access Denied</title>Reference #9.1"),
        (403, "x-datadome: protected", "<html><script>window._pxAppId=1</script>"),
        (403, "x-cache: Error from cloudfront", "<html><div class=cf-turnstile>"),
        (502, CLOUDFRONT, "The request could not be satisfied."),
        (200, "", "<html><script src='/_Incapsula_Resource?a'></script>Kites"),
        (200, "", "<html><script>window.KPSDK={}</script><script src=/ips.js>"),
    ] {
        assert_eq!(signature(status, headers, body), None, "{status} {headers} {body}");
    }
}

#[test]
fn content_that_quotes_a_marker_is_not_an_edge_page() {
    let quote = "The requested URL was rejected. Your support ID is 1";
    let long_page = format!("<html>{}{quote}", "kite ".repeat(8000));
    assert_eq!(signature(200, "", &format!("# F5 errors\n{quote}")), None);
    assert_eq!(signature(200, "", &long_page), None);
    assert_eq!(signature(404, "", &long_page), None);
    assert_eq!(signature(404, "", quote).unwrap(), "f5-request-rejected");
    assert_eq!(signature(403, "", &long_page).unwrap(), "f5-request-rejected");
}

#[test]
fn a_challenge_outranks_429_and_a_block_does_not() {
    for status in [200, 403, 429, 503] {
        let class = class(status, "cf-mitigated: challenge", "");
        assert_eq!(class.reachability, Reachability::EdgeChallenge);
    }
    assert_eq!(class(429, "x-vercel-mitigated: deny", "").reachability, Reachability::RateLimited);
    assert_eq!(class(403, "x-vercel-mitigated: deny", "").reachability, Reachability::EdgeBlock);
}

#[test]
fn without_a_signature_the_status_decides() {
    use Reachability::*;
    for (statuses, expected) in [
        (&[200, 204, 206][..], Ok),
        (&[401, 403], ForbiddenOrigin),
        (&[404, 410], Absent),
        (&[429], RateLimited),
        (&[400, 418, 451], ClientErrorOther),
        (&[500, 599], ServerError),
        (&[101, 304, 999], UnexpectedStatus),
    ] {
        for &status in statuses {
            assert_eq!(class(status, "", "hello").reachability, expected, "{status}");
        }
    }
}
