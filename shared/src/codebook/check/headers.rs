//! Mistakes in the names and values of headers.

use super::{JsonPath, Mistakes};
use crate::codebook::RequestHeaders;
use crate::model::coding::{Coding, is_identity};

pub(super) fn check_request(request: &RequestHeaders, mistakes: &mut Mistakes) {
    let at = JsonPath("request".into());
    check_header_value(&request.browser_user_agent, &at.member("browserUserAgent"), mistakes);
    check_header_value(&request.accept_language, &at.member("acceptLanguage"), mistakes);
    let at = at.member("acceptEncoding");
    check_header_value(&request.accept_encoding, &at, mistakes);
    for offer in request.accept_encoding.split(',') {
        let coding = offer.split(';').next().unwrap_or_default().trim();
        if !is_identity(coding) && Coding::named(coding).is_none() {
            let cause = format!("`{coding}` cannot be decoded; offer gzip, deflate, br or zstd");
            mistakes.add(&at, cause);
        }
    }
}

pub(super) fn check_header_value(value: &str, at: &JsonPath, mistakes: &mut Mistakes) {
    if value.trim().is_empty() || !value.bytes().all(|byte| (b' '..=b'~').contains(&byte)) {
        mistakes.add(at, "a request header must be printable ASCII, and not empty");
    }
}

pub(super) fn check_header_name(name: &str, at: &JsonPath, mistakes: &mut Mistakes) {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "!#$%&'*+-.^_`|~".contains(c);
    if name.is_empty() || !name.chars().all(allowed) {
        mistakes.add(at, format!("\"{name}\" is no header name; leave out any colon or space"));
    }
}
