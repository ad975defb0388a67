//! How long a site asks us to wait.

use std::time::{Duration, UNIX_EPOCH};

use wmrw_shared::base::time::Time;
use wmrw_shared::model::response::Response;

/// The wait after a 429 that names none.
const DEFAULT_WAIT: Duration = Duration::from_secs(5);

/// Beyond this a number is no longer exact in every reader of JSON.
const MAX_SECONDS: f64 = 1e12;

/// The wait that a response asks for, if it is a 429 or a 503 with a `Retry-After`.
pub(crate) fn wait_asked_by(response: &Response, now: Time) -> Option<Duration> {
    match response.status {
        429 => Some(retry_after(response, now).unwrap_or(DEFAULT_WAIT)),
        503 => retry_after(response, now),
        _ => None,
    }
}

/// The `Retry-After` of a response that was requested at `now`, if it is usable.
pub(crate) fn retry_after(response: &Response, now: Time) -> Option<Duration> {
    let value = response.headers.first("retry-after")?;
    let value = value.trim();
    if value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'.') {
        return Some(Duration::from_secs_f64(value.parse::<f64>().ok()?.min(MAX_SECONDS)));
    }
    let until = httpdate::parse_http_date(value).ok()?;
    // The server's own clock says what it meant, even if that clock is wrong.
    let sent = response.headers.first("date").and_then(|d| httpdate::parse_http_date(&d).ok());
    let now = UNIX_EPOCH + now.timestamp().as_duration().unsigned_abs();
    Some(until.duration_since(sent.unwrap_or(now)).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn seconds_and_dates_are_read() {
        let now = "2026-10-01T12:00:00Z".parse().unwrap();
        let date = ("date", "Thu, 01 Oct 2026 12:00:08 GMT");
        let later = ("retry-after", "Thu, 01 Oct 2026 12:00:10 GMT");
        for (headers, seconds) in [
            (&[("retry-after", " 7 ")][..], Some(7)),
            (&[("retry-after", "99999999999999999999999")], Some(1_000_000_000_000)),
            (&[later], Some(10)),
            (&[later, date], Some(2)),
            (&[("retry-after", "Thu, 01 Oct 2020 12:00:00 GMT")], Some(0)),
            (&[("retry-after", "-1")], None),
            (&[("retry-after", "")], None),
            (&[("retry-after", "soon")], None),
        ] {
            let response =
                Response { headers: headers.iter().copied().collect(), ..Response::default() };
            assert_eq!(retry_after(&response, now), seconds.map(Duration::from_secs));
        }
    }
}
