//! HTTP/1.1 on one connection: reads requests, and writes whatever the route says.

use std::io;
use std::time::Instant;

use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};

use super::reply::Ending;
use super::{Reply, Request, State};

pub(super) async fn serve(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    https: bool,
    connection: usize,
    state: &State,
) -> io::Result<()> {
    let mut stream = BufReader::with_capacity(1024, stream);
    while let Some(mut request) = read_request(&mut stream, https, connection).await? {
        // What is sent into a cut network arrives only if the client is still there afterwards.
        tokio::select! {
            biased;
            () = state.network.until_open() => {}
            _ = until_client_leaves(&mut stream) => return Ok(()),
        }
        state.log.add_request(&mut request);
        let (reply, latency) = match state.host(&request.host) {
            Some(served) => (served.host.reply_to(&request), served.host.latency),
            None => (Reply::status(421), Default::default()),
        };
        let wait = latency + reply.delay;
        if !wait.is_zero() {
            tokio::time::sleep(wait).await;
        }
        if let Some(gate) = &reply.gate {
            gate.until_open().await;
        }
        state.network.until_open().await;
        let bytes = reply.to_bytes(request.method == "HEAD");
        state.downlink.send(&mut stream, &bytes).await?;
        match reply.ending {
            Ending::KeepAlive => {}
            Ending::Close => return stream.shutdown().await,
            Ending::Abort => return Ok(()),
            Ending::Stall => return until_client_leaves(&mut stream).await,
            Ending::Held { rest, gate } => {
                gate.until_open().await;
                stream.write_all(&rest).await?;
                stream.flush().await?;
            }
            Ending::Repeat { bytes, every } => loop {
                if !every.is_zero() {
                    tokio::time::sleep(every).await;
                }
                stream.write_all(&bytes).await?;
                stream.flush().await?;
            },
        }
    }
    Ok(())
}

/// Answers in the place of whichever host is asked for.
pub(super) async fn serve_login_page(
    stream: impl AsyncRead + AsyncWrite + Unpin,
    connection: usize,
    state: &State,
) -> io::Result<()> {
    let page = Reply::html("<!doctype html><title>Guest network</title><h1>Sign in</h1>");
    let mut stream = BufReader::new(stream);
    while let Some(request) = read_request(&mut stream, false, connection).await? {
        state.log.add_request(&mut Request { host: super::PORTAL.to_owned(), ..request });
        stream.write_all(&page.to_bytes(false)).await?;
    }
    Ok(())
}

pub(super) async fn until_client_leaves(stream: &mut (impl AsyncRead + Unpin)) -> io::Result<()> {
    tokio::io::copy(stream, &mut tokio::io::sink()).await?;
    Ok(())
}

async fn read_request(
    stream: &mut BufReader<impl AsyncRead + Unpin>,
    https: bool,
    connection: usize,
) -> io::Result<Option<Request>> {
    let mut head = Vec::with_capacity(512);
    while !head.ends_with(b"\r\n\r\n") {
        if stream.read_until(b'\n', &mut head).await? == 0 {
            return Ok(None);
        }
    }
    let head = String::from_utf8_lossy(&head);
    let mut lines = head.lines();
    let mut words = lines.next().unwrap_or_default().split(' ');
    let mut request = Request {
        host: String::new(),
        https,
        method: words.next().unwrap_or_default().to_owned(),
        path: words.next().unwrap_or_default().to_owned(),
        headers: lines
            .filter_map(|line| line.split_once(':'))
            .map(|(name, value)| (name.to_owned(), value.trim().to_owned()))
            .collect(),
        body: Vec::new(),
        nth: 1,
        connection,
        at: Instant::now(),
    };
    let authority = request.header("host").unwrap_or_default();
    let host = match authority.rsplit_once(':') {
        Some((host, port)) if port.parse::<u16>().is_ok() => host,
        _ => authority,
    };
    request.host = host.trim_end_matches('.').to_ascii_lowercase();
    let length = request.header("content-length").and_then(|it| it.parse().ok());
    stream.take(length.unwrap_or(0)).read_to_end(&mut request.body).await?;
    Ok(Some(request))
}
