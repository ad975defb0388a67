//! A time-stamping authority: the `openssl ts` on the PATH, behind a host of the local web.

use std::fs;
use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, Mutex};

use tempfile::TempDir;

use super::{Host, Reply};

const CONFIG: &str = "[tsa]\ndefault_tsa = own\n[own]\nserial = serial\nsigner_cert = signer.pem\n\
    signer_key = signer.key\nsigner_digest = sha256\ndefault_policy = 1.2.3.4.1\n\
    digests = sha256\ness_cert_id_alg = sha256\n";

/// The words before a command whose clock is to be off by so many days. They need `faketime`.
pub fn days_from_now(days: i32) -> [String; 5] {
    ["env", "DONT_FAKE_MONOTONIC=1", "faketime", "-f", &format!("{days:+}d")].map(String::from)
}

/// An authority with a root of its own. Its clock is off by a number of days.
#[derive(Clone)]
pub struct StampingAuthority(Arc<Mutex<(TempDir, i32)>>);

impl StampingAuthority {
    /// Where [`Self::host`] takes requests.
    pub const URL: &str = "https://tsa.example/tsr";

    /// Its certificates hold from a year ago to a year from now.
    pub fn start() -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        fs::write(folder.path().join("tsa.cnf"), CONFIG).expect("writing the settings");
        let state = (folder, -365);
        let new = "req -x509 -nodes -days 730 -newkey rsa:2048";
        openssl(&state, &format!("{new} -keyout root.key -out root.pem -subj /CN=Root"));
        openssl(
            &state,
            &format!(
                "{new} -keyout signer.key -out signer.pem -subj /CN=tsa.example -CA root.pem -CAkey \
                 root.key -addext basicConstraints=CA:FALSE -addext extendedKeyUsage=critical,timeStamping"
            ),
        );
        Self(Arc::new(Mutex::new((state.0, 0))))
    }

    /// The certificate that a verifier trusts.
    pub fn root(&self) -> PathBuf {
        self.0.lock().expect("no panic").0.path().join("root.pem")
    }

    /// Sets its clock to so many days from now.
    pub fn set_day(&self, days: i32) {
        self.0.lock().expect("no panic").1 = days;
    }

    /// Its reply to a request.
    pub fn reply(&self, request: &[u8]) -> Vec<u8> {
        let state = self.0.lock().expect("no panic");
        fs::write(state.0.path().join("request"), request).expect("writing the request");
        openssl(&state, "ts -reply -config tsa.cnf -queryfile request")
    }

    /// The host that serves it.
    pub fn host(&self) -> Host {
        let authority = self.clone();
        Host::new("tsa.example").route_fn("/tsr", move |request| {
            match (&*request.method, request.header("content-type")) {
                ("POST", Some("application/timestamp-query")) => {
                    Reply::typed("application/timestamp-reply", authority.reply(&request.body))
                }
                _ => Reply::status(400),
            }
        })
    }
}

fn openssl((folder, days): &(TempDir, i32), words: &str) -> Vec<u8> {
    let [program, clock @ ..] = days_from_now(*days);
    let mut command = Command::new(program);
    command.args(clock).arg("openssl").args(words.split(' ')).current_dir(folder.path());
    let output = command.output().expect("running env");
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    output.stdout
}
