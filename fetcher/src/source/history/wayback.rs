//! An archive with an index server and a replay of its captures: the Wayback Machine, or a pywb.

use memchr::memmem;
use percent_encoding::percent_decode_str;
use url::Url;
use wmrw_shared::http::decode::decode;
use wmrw_shared::model::response::Response;
use wmrw_shared::model::source::{Days, SourceKind};
use wmrw_shared::store::archive::foreign::Digest;

use super::client::{Get, MAX_BYTES, Trouble};
use super::index_rows::{Page, timestamp};
use super::{Client, Excluded, Failed, Lack, Period, Row, WebArchive, memento};
use crate::source::captures::{Capture, Found, Listed, without_a_stale_coding};

/// The rows that are asked for at once. Without a limit, a cut answer may not say that it is.
const PAGE_ROWS: usize = 50_000;
/// For one URL. That is a capture every 30 seconds for ten years.
const MAX_PAGES: usize = 200;
const EXCLUSIONS: [&str; 3] = [
    "AdministrativeAccessControlException",
    "RobotAccessControlException",
    "URL has been excluded",
];

pub(crate) struct Wayback {
    kind: SourceKind,
    /// The server, or pywb's collection. It ends with a slash.
    base: Url,
    /// Whether a pywb has shown that it has the collection.
    has_the_collection: bool,
    /// A query that has given a row, and so gets a 404 only from a broken server.
    witness: Option<Url>,
}

/// What an index says.
enum Listing {
    Page(Page),
    /// That is how an older pywb may say that there is no capture, and a proxy that pywb is gone.
    Bare404,
    Excluded,
}

impl Wayback {
    pub(crate) fn new(kind: SourceKind, base: Url) -> Self {
        Self { kind, base, has_the_collection: kind != SourceKind::Pywb, witness: None }
    }

    fn query(&self, url: &Url, from: &str, to: &str, rows: usize, resume_key: Option<&str>) -> Url {
        let mut query = self.base.clone();
        let path = if self.kind == SourceKind::Pywb { "cdx" } else { "cdx/search/cdx" };
        query.set_path(&format!("{}{path}", self.base.path()));
        // No `collapse`: it would keep a day's first capture, and not its clear one.
        let mut pairs = query.query_pairs_mut();
        pairs.extend_pairs([("url", url.as_str()), ("matchType", "exact"), ("output", "json")]);
        pairs.extend_pairs([("from", from), ("to", to), ("limit", &rows.to_string())]);
        if self.kind == SourceKind::Wayback {
            pairs.append_pair("showResumeKey", "true");
        }
        // The key comes encoded for a query already.
        let resume_key = resume_key.map(|key| key.replace('+', " "));
        pairs.extend_pairs(
            resume_key.iter().map(|key| ("resumeKey", percent_decode_str(key).decode_utf8_lossy())),
        );
        drop(pairs);
        query
    }

    fn listing(&self, response: &Response) -> Result<Listing, Trouble> {
        let body = decode(response, MAX_BYTES);
        let page = match (self.kind, response.status) {
            _ if is_an_exclusion(response) => return Ok(Listing::Excluded),
            (_, 200) if body.truncated || body.is_undecodable() => {
                Err("its index is cut or too large".into())
            }
            (SourceKind::Pywb, 200) => Page::of_pywb(&body.bytes),
            (_, 200) => Page::of_the_wayback_machine(&body.bytes),
            (SourceKind::Pywb, 404) if says(response, "No Captures found") => Ok(Page::default()),
            (SourceKind::Pywb, 404) if !is_a_page(response) => return Ok(Listing::Bare404),
            _ => return Err(Trouble::Status),
        };
        page.map(Listing::Page).map_err(Trouble::Content)
    }

    /// Fails if the server gives a 404 also for what it is known to have.
    async fn check_a_bare_404(&self, client: &mut Client<'_>) -> Result<(), Failed> {
        let get = Get::index(self.witness.as_ref().unwrap_or(&self.base));
        let checked = client.get(&get, |received| match received.response.status {
            404 | 429 | 500.. => Err(Trouble::Status),
            _ => Ok(()),
        });
        checked.await
    }

    /// pywb's index answers for a collection that does not exist as for one without the site.
    async fn check_the_collection(&mut self, client: &mut Client<'_>) -> Result<(), Failed> {
        let get = Get::index(&self.base);
        let lacks_it = client.get(&get, |received| match received.response.status {
            429 | 500.. => Err(Trouble::Status),
            status => Ok(status == 404 && says(&received.response, "Collection not found")),
        });
        if lacks_it.await? {
            return Err(Failed::Session(format!(
                "pywb has no collection at {}; check --archive-url",
                self.base
            )));
        }
        self.has_the_collection = true;
        Ok(())
    }
}

fn says(response: &Response, words: &str) -> bool {
    let error = response.headers.first("x-archive-wayback-runtime-error");
    error.is_some_and(|it| it.contains(words))
        || memmem::find(&decode(response, 1 << 20).bytes, words.as_bytes()).is_some()
}

fn is_a_page(response: &Response) -> bool {
    !response.body.is_empty() && response.headers.media_type().is_some_and(|it| it == "text/html")
}

fn is_an_exclusion(response: &Response) -> bool {
    matches!(response.status, 403 | 451) && EXCLUSIONS.iter().any(|it| says(response, it))
}

/// What the archive's own answer says of the capture that was `asked` for.
fn lack_in(response: &Response, asked: &Url) -> Result<Lack, Trouble> {
    match (response.status, response.redirect_target()) {
        (404, _) => Ok(Lack::NotFound),
        // The index has answered, so a 451 is for this capture and not for us.
        (status, _) if status == 451 || is_an_exclusion(response) => Ok(Lack::Withheld),
        (_, Some(target)) if memento::original(&target, asked).is_some() => Ok(Lack::Withheld),
        (_, Some(_)) => Err(Trouble::Content("it redirects to a page that is no capture".into())),
        (200, _) => {
            Err(Trouble::Content("its answer has no Memento-Datetime, and so is no capture".into()))
        }
        _ => Err(Trouble::Status),
    }
}

/// pywb cuts a body that was stored decoded at the length of the encoded one.
fn is_cut_by_pywb(response: &Response, listed: &Listed<Row>) -> bool {
    let digest = listed.place.digest.as_deref().and_then(Digest::parse);
    response.headers.first("x-crawler-content-encoding").is_some()
        && response.truncation.is_none()
        && digest.is_some_and(|it| !it.matches(&response.body))
}

impl WebArchive for Wayback {
    async fn periods(&mut self, _: &mut Client<'_>, days: Days) -> Result<Vec<Period>, Failed> {
        Ok(vec![Period { id: String::new(), days }])
    }

    async fn list(
        &mut self,
        client: &mut Client<'_>,
        period: &Period,
        url: &Url,
        each: &mut dyn FnMut(Listed<Row>),
    ) -> Result<Result<(), Excluded>, Failed> {
        let Days { first, last } = period.days;
        let mut next = (first.strftime("%Y%m%d000000").to_string(), None);
        let to = last.strftime("%Y%m%d235959").to_string();
        for _ in 0..MAX_PAGES {
            let query = self.query(url, &next.0, &to, PAGE_ROWS, next.1.as_deref());
            let listing = client.get(&Get::index(&query), |it| self.listing(&it.response)).await?;
            let page = match listing {
                Listing::Page(page) => page,
                Listing::Bare404 => return self.check_a_bare_404(client).await.map(Ok),
                Listing::Excluded => return Ok(Err(Excluded)),
            };
            if !page.rows.is_empty() {
                self.has_the_collection = true;
                self.witness = Some(self.query(url, &next.0, &to, 1, None));
            }
            if !self.has_the_collection {
                self.check_the_collection(client).await?;
            }
            // pywb has no key, so a full page goes on from its last time.
            let after = match (page.resume_key, page.rows.get(PAGE_ROWS - 1).and(page.rows.last()))
            {
                (Some(key), _) => Some((next.0.clone(), Some(key))),
                (None, Some(last)) => Some((last.timestamp.clone(), None)),
                (None, None) => None,
            };
            page.rows.into_iter().filter_map(|row| row.listed()).for_each(&mut *each);
            match after {
                None => return Ok(Ok(())),
                Some(after) if after == next => break,
                Some(after) => next = after,
            }
        }
        Err(Failed::Request(format!("the index of {url} does not end")))
    }

    fn address(&self, listed: &Listed<Row>) -> String {
        let (base, time) = (&self.base, timestamp(listed.time));
        let replay = if self.kind == SourceKind::Pywb { "" } else { "web/" };
        // The index's own spelling, unless that holds more than a port.
        let is_plain = [":80/", ":443/"]
            .iter()
            .any(|port| listed.place.original.replacen(port, "/", 1) == listed.url.as_str());
        format!(
            "{base}{replay}{time}id_/{}",
            if is_plain { &listed.place.original } else { listed.url.as_str() }
        )
    }

    async fn download(
        &mut self,
        client: &mut Client<'_>,
        listed: &Listed<Row>,
    ) -> Result<Result<Capture, Lack>, Failed> {
        let (source, crawler) = (self.address(listed), client.crawler);
        let Some(asked) = source.parse().ok().and_then(crate::plan::requestable) else {
            return Ok(Err(Lack::Withheld));
        };
        let get = Get {
            url: &asked,
            is_of_the_index: false,
            range: None,
            body_cap: crawler.limits.body_cap,
        };
        let replayed = client.get(&get, |received| {
            let response = &received.response;
            if memento::captured_at(response).is_none() {
                return lack_in(response, &asked).map(Err);
            }
            Ok(match memento::is_as_listed(response, listed, &asked) {
                true => Ok((response.clone(), std::mem::take(&mut received.cookies))),
                false => Err(Lack::Withheld),
            })
        });
        let (response, cookies) = match replayed.await? {
            Ok(replayed) => replayed,
            Err(lack) => return Ok(Err(lack)),
        };
        let response =
            without_a_stale_coding(memento::as_captured(response, listed, &asked, self.kind), true);
        if self.kind == SourceKind::Pywb && is_cut_by_pywb(&response, listed) {
            return Ok(Err(Lack::Withheld));
        }
        // The Wayback Machine's own cookies say nothing of the site.
        let cookies = if self.kind == SourceKind::Pywb { cookies } else { <_>::default() };
        let found = Found { url: listed.url.clone(), time: listed.time, source, response };
        Ok(Capture::new(found, cookies, crawler).map_err(|_| Lack::Withheld))
    }
}
