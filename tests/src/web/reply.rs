//! What a route answers, down to the bytes and to how the connection ends.

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;

use tokio::sync::watch;

/// A response. Cloning one does not copy its body.
#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, Vec<u8>)>,
    body: Arc<[u8]>,
    framing: Framing,
    pub(super) delay: Duration,
    pub(super) gate: Option<Gate>,
    pub(super) ending: Ending,
}

#[derive(Clone, Copy)]
enum Framing {
    Length,
    Chunks(usize),
    UntilClose,
    /// The body is the whole message.
    Raw,
}

/// What follows the response's bytes.
#[derive(Clone)]
pub(super) enum Ending {
    KeepAlive,
    Close,
    Abort,
    Stall,
    Held { rest: Arc<[u8]>, gate: Gate },
    Repeat { bytes: Arc<[u8]>, every: Duration },
}

/// A content coding.
#[derive(Clone, Copy, Debug)]
pub enum Coding {
    /// `gzip`.
    Gzip,
    /// `deflate`, in its zlib wrapper.
    Deflate,
    /// `deflate` without the wrapper, as some servers send it.
    RawDeflate,
    /// `br`.
    Brotli,
    /// `zstd`.
    Zstd,
}

impl Coding {
    /// The name in `Content-Encoding`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Deflate | Self::RawDeflate => "deflate",
            Self::Brotli => "br",
            Self::Zstd => "zstd",
        }
    }

    /// Compresses `bytes`.
    pub fn encode(self, bytes: &[u8]) -> Vec<u8> {
        use flate2::write::{DeflateEncoder, GzEncoder, ZlibEncoder};
        let level = flate2::Compression::new(4);
        let mut out = Vec::new();
        // Each encoder ends its stream when it is dropped.
        match self {
            Self::Gzip => GzEncoder::new(&mut out, level).write_all(bytes),
            Self::Deflate => ZlibEncoder::new(&mut out, level).write_all(bytes),
            Self::RawDeflate => DeflateEncoder::new(&mut out, level).write_all(bytes),
            Self::Brotli => brotli::CompressorWriter::new(&mut out, 4096, 3, 22).write_all(bytes),
            Self::Zstd => zstd::stream::copy_encode(bytes, &mut out, 3),
        }
        .expect("writing to memory");
        out
    }
}

impl Reply {
    /// A status, with no header and no body.
    pub fn status(status: u16) -> Self {
        Self {
            status,
            headers: Vec::new(),
            body: Arc::default(),
            framing: Framing::Length,
            delay: Duration::ZERO,
            gate: None,
            ending: Ending::KeepAlive,
        }
    }

    /// A 200 of any media type.
    pub fn typed(media_type: &str, body: impl AsRef<[u8]>) -> Self {
        Self::status(200).header("Content-Type", media_type).with_body(body)
    }

    /// A 200 of `text/plain`.
    pub fn text(body: impl AsRef<[u8]>) -> Self {
        Self::typed("text/plain", body)
    }

    /// A 200 of `text/html`.
    pub fn html(body: impl AsRef<[u8]>) -> Self {
        Self::typed("text/html", body)
    }

    /// A 200 of `application/json`.
    pub fn json(value: serde_json::Value) -> Self {
        Self::typed("application/json", value.to_string())
    }

    /// A 301.
    pub fn redirect(location: impl AsRef<[u8]>) -> Self {
        Self::status(301).header("Location", location)
    }

    /// Exactly these bytes; then the connection closes, unless a `then_` method says otherwise.
    pub fn raw(bytes: impl AsRef<[u8]>) -> Self {
        Self { framing: Framing::Raw, ..Self::status(0).with_body(bytes).then_close() }
    }

    /// Closes the connection without a byte.
    pub fn hang_up() -> Self {
        Self::raw("").then_abort()
    }

    /// Never answers.
    pub fn stall() -> Self {
        Self::raw("").then_stall()
    }

    /// Replaces the status.
    pub fn with_status(mut self, status: u16) -> Self {
        self.status = status;
        self
    }

    /// Replaces the body.
    pub fn with_body(mut self, body: impl AsRef<[u8]>) -> Self {
        self.body = body.as_ref().into();
        self
    }

    /// Adds a header. The value is sent as it is.
    pub fn header(mut self, name: &str, value: impl AsRef<[u8]>) -> Self {
        self.headers.push((name.to_owned(), value.as_ref().into()));
        self
    }

    /// Compresses the body, and says so.
    pub fn encoded(self, coding: Coding) -> Self {
        let body = coding.encode(&self.body);
        self.with_body(body).header("Content-Encoding", coding.name())
    }

    /// Sends the body in chunks of `size` bytes.
    pub fn chunked(mut self, size: usize) -> Self {
        self.framing = Framing::Chunks(size);
        self
    }

    /// Sends no length: the body ends with the connection.
    pub fn until_close(mut self) -> Self {
        self.framing = Framing::UntilClose;
        self.then_close()
    }

    /// Waits before answering.
    pub fn delayed(mut self, delay: Duration) -> Self {
        self.delay = delay;
        self
    }

    /// Answers only once `gate` is open.
    pub fn held(mut self, gate: &Gate) -> Self {
        self.gate = Some(gate.clone());
        self
    }

    /// Closes the connection afterwards, in good order but unannounced.
    pub fn then_close(self) -> Self {
        self.then(Ending::Close)
    }

    /// Closes TCP afterwards, with no TLS `close_notify`.
    pub fn then_abort(self) -> Self {
        self.then(Ending::Abort)
    }

    /// Falls silent afterwards, until the client leaves.
    pub fn then_stall(self) -> Self {
        self.then(Ending::Stall)
    }

    /// Sends the `rest` once `gate` is open, and keeps the connection.
    pub fn then_held(self, rest: impl AsRef<[u8]>, gate: &Gate) -> Self {
        self.then(Ending::Held { rest: rest.as_ref().into(), gate: gate.clone() })
    }

    /// Goes on sending `bytes` for ever, pausing for `every`: a drip or, at zero, a flood.
    pub fn then_repeat(self, bytes: impl AsRef<[u8]>, every: Duration) -> Self {
        let bytes = bytes.as_ref().into();
        self.then(Ending::Repeat { bytes, every })
    }

    fn then(mut self, ending: Ending) -> Self {
        self.ending = ending;
        self
    }

    pub(super) fn to_bytes(&self, head_only: bool) -> Vec<u8> {
        let bodiless = matches!(self.status, 204 | 304);
        let framing = match self.framing {
            Framing::Raw => return self.body.to_vec(),
            _ if bodiless => String::new(),
            Framing::Length => format!("Content-Length: {}\r\n", self.body.len()),
            Framing::Chunks(_) => "Transfer-Encoding: chunked\r\n".to_owned(),
            Framing::UntilClose => "Connection: close\r\n".to_owned(),
        };
        let mut out = format!("HTTP/1.1 {} {}\r\n", self.status, reason(self.status)).into_bytes();
        for (name, value) in &self.headers {
            out.extend([name.as_bytes(), b": ", value, b"\r\n"].concat());
        }
        out.extend(framing.as_bytes());
        out.extend(b"\r\n");
        match self.framing {
            _ if head_only || bodiless => {}
            Framing::Chunks(size) => {
                for chunk in self.body.chunks(size).chain([&[][..]]) {
                    out.extend(format!("{:x}\r\n", chunk.len()).as_bytes());
                    out.extend_from_slice(chunk);
                    out.extend(b"\r\n");
                }
            }
            _ => out.extend_from_slice(&self.body),
        }
        out
    }
}

fn reason(status: u16) -> &'static str {
    match status {
        200 => "OK",
        301 => "Moved Permanently",
        302 => "Found",
        304 => "Not Modified",
        403 => "Forbidden",
        404 => "Not Found",
        429 => "Too Many Requests",
        503 => "Service Unavailable",
        _ => "Status",
    }
}

/// Holds replies back until a test lets them go, so that it need not guess at times.
#[derive(Clone)]
pub struct Gate(watch::Sender<bool>);

impl Gate {
    /// A gate that lets replies through.
    pub fn opened() -> Self {
        Self(watch::Sender::new(true))
    }

    /// A gate that holds replies.
    pub fn closed() -> Self {
        Self(watch::Sender::new(false))
    }

    /// Lets held and later replies through.
    pub fn open(&self) {
        self.0.send_replace(true);
    }

    /// Holds later replies.
    pub fn close(&self) {
        self.0.send_replace(false);
    }

    pub(super) async fn until_open(&self) {
        self.until(true).await;
    }

    pub(super) async fn until_closed(&self) {
        self.until(false).await;
    }

    async fn until(&self, wanted: bool) {
        // Cannot fail: `self` is a sender.
        let _ = self.0.subscribe().wait_for(|&open| open == wanted).await;
    }
}
