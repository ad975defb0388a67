//! The client that is tried first: reqwest and rustls, HTTP/1.1, on a connection that is kept.

use std::net::SocketAddr;
use std::sync::Arc;

use hyper::ext::ReasonPhrase;
use reqwest::tls::{TlsInfo, Version};
use rustls::ClientConfig;
use rustls::client::Resumption;
use wmrw_shared::model::visit::{Failure, Method, Phase};

use super::failure;
use super::head::Head;
use super::stage::{Pinned, Stage};
use super::tls::{TLS_1_2, TLS_1_3};
use crate::source::Message;

/// Header fields in one response. The block's size is limited by the client, to about 400 kB.
const MAX_HEADERS: usize = 1000;

pub(super) fn client(address: SocketAddr, mut tls: ClientConfig, stage: &Stage) -> reqwest::Client {
    tls.resumption = Resumption::store(Arc::new(stage.clone()));
    reqwest::Client::builder()
        .tls_backend_preconfigured(tls)
        .tls_info(true)
        .dns_resolver(Pinned(address))
        .connector_layer(stage.clone())
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
        .no_gzip()
        .no_deflate()
        .no_brotli()
        .no_zstd()
        .http1_only()
        .http1_title_case_headers()
        .http1_allow_obsolete_multiline_headers_in_responses(true)
        .http1_allow_spaces_after_header_name_in_responses(true)
        .http1_ignore_invalid_headers_in_responses(true)
        .http1_max_headers(MAX_HEADERS)
        .pool_max_idle_per_host(1)
        .pool_idle_timeout(None)
        .tcp_keepalive(None)
        .tcp_keepalive_interval(None)
        .tcp_keepalive_retries(None)
        .tcp_user_timeout(None)
        .build()
        .expect("these settings are fixed and valid")
}

/// Gives the head, the version of TLS, and the response to read the body from.
pub(super) async fn send(
    client: &reqwest::Client,
    message: &Message<'_>,
    port: u16,
    stage: &Stage,
) -> Result<(Head, Option<&'static str>, reqwest::Response), Failure> {
    let method = match message.method {
        Method::Get => reqwest::Method::GET,
        Method::Head => reqwest::Method::HEAD,
    };
    // A mapped port shows only here: `Host` is among the headers already.
    let mut url = message.url.clone();
    let _ = url.set_port(Some(port));
    let request = match message.posted {
        Some(body) => client.post(url).body(body.to_vec()),
        None => client.request(method, url),
    };
    let request = (message.headers.iter())
        .fold(request, |request, (name, value)| request.header(name, value));
    let sent = request.send().await;
    let mut response = sent.map_err(|error| failure::describe(&error, stage.phase()))?;
    let head = Head {
        version: if response.version() == reqwest::Version::HTTP_10 { "1.0" } else { "1.1" },
        status: response.status().as_u16(),
        reason: match response.extensions().get::<ReasonPhrase>() {
            Some(reason) => String::from_utf8_lossy(reason.as_bytes()).into_owned(),
            None => response.status().canonical_reason().unwrap_or_default().to_owned(),
        },
        headers: std::mem::take(response.headers_mut()),
    };
    // hyper would drop the length, and could leave the sizes of chunks in the body.
    if head.values("transfer-encoding").last().is_some_and(|it| !it.eq_ignore_ascii_case("chunked"))
    {
        return Err(failure::malformed(Phase::Headers, "the last transfer coding is not chunked"));
    }
    let tls = response.extensions().get::<TlsInfo>().and_then(TlsInfo::version);
    Ok((head, tls.map(|it| if it == Version::TLS_1_2 { TLS_1_2 } else { TLS_1_3 }), response))
}
