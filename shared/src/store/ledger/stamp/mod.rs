//! RFC 3161: the request for a time stamp over a checkpoint, and the authority's reply.

use data_encoding::HEXLOWER;
use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::tz::Offset;
use openssl::error::ErrorStack;
use openssl::pkcs7::{Pkcs7, Pkcs7Flags};
use openssl::stack::Stack;
use openssl::x509::store::X509StoreBuilder;
use openssl::x509::verify::X509VerifyFlags;
use openssl::x509::{X509, X509PurposeId};
use yasna::models::ObjectIdentifier;
use yasna::tags::{TAG_GENERALIZEDTIME, TAG_INTEGER};
use yasna::{ASN1Result, BERReader, BERReaderSeq};

use super::Checkpoint;
use crate::base::hash::sha256_hex;
use crate::base::text::{head, printable};
use crate::base::time::Time;

/// How far the keeper's clock and an authority's may differ.
pub const CLOCK_TOLERANCE: SignedDuration = SignedDuration::from_mins(5);

const SHA_256: [u64; 9] = [2, 16, 840, 1, 101, 3, 4, 2, 1];

/// An authority's word that a checkpoint existed at some time.
#[derive(Clone, Debug, serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stamp {
    /// By the authority's clock.
    pub time: Time,
    /// The subject of the certificate that signed it, as its holder wrote it.
    pub authority: String,
    /// That certificate's hash.
    pub certificate_sha256: String,
    /// The request's, if it had one of at most 64 bits.
    #[serde(skip)]
    pub nonce: Option<u64>,
}

/// Why a reply is no stamp.
#[derive(Debug, thiserror::Error)]
pub enum NoStamp {
    #[error("it is no RFC 3161 reply")]
    Malformed,
    #[error("the authority refused, with status {0}{1}")]
    Refused(u8, String),
    #[error("it lacks the certificate that signed it")]
    NoCertificate,
    #[error("its signature does not hold, or its certificate is not for time stamps")]
    BadSignature,
    #[error("it is a stamp of something other than this checkpoint")]
    OtherImprint,
}

/// The part of a `TSTInfo` that matters here.
struct Statement {
    is_sha256: bool,
    imprint: Vec<u8>,
    time: Option<Time>,
    nonce: Option<u64>,
}

impl Stamp {
    /// A `TimeStampReq` that asks for the authority's certificate too.
    pub fn request(checkpoint: &Checkpoint, nonce: u64) -> Vec<u8> {
        let hash = HEXLOWER.decode(checkpoint.to_string().as_bytes()).unwrap_or_default();
        yasna::construct_der(|request| {
            request.write_sequence(|request| {
                request.next().write_u8(1);
                request.next().write_sequence(|imprint| {
                    imprint.next().write_sequence(|algorithm| {
                        algorithm.next().write_oid(&ObjectIdentifier::from_slice(&SHA_256));
                        algorithm.next().write_null();
                    });
                    imprint.next().write_bytes(&hash);
                });
                request.next().write_u64(nonce);
                request.next().write_bool(true);
            });
        })
    }

    /// Reads a `TimeStampResp` over `checkpoint`, and holds it to the certificate that it carries.
    /// Whether that certificate deserves trust is not judged.
    pub fn read(reply: &[u8], checkpoint: &Checkpoint) -> Result<Self, NoStamp> {
        let token = Pkcs7::from_der(&token(reply)?).map_err(|_| NoStamp::Malformed)?;
        let signers = Stack::new().and_then(|none| token.signers(&none, Pkcs7Flags::empty()));
        let signer = signers.ok().and_then(|mut all| all.pop()).ok_or(NoStamp::NoCertificate)?;
        let content = signed_content(&token, &signer).map_err(|_| NoStamp::BadSignature)?;
        let said = yasna::parse_ber(&content, statement).map_err(|_| NoStamp::Malformed)?;
        if !said.is_sha256 || HEXLOWER.encode(&said.imprint) != checkpoint.to_string() {
            return Err(NoStamp::OtherImprint);
        }
        let names = signer.subject_name().entries().filter_map(|it| it.data().to_string().ok());
        Ok(Self {
            time: said.time.ok_or(NoStamp::Malformed)?,
            authority: shown(&Vec::from_iter(names).join(", ")),
            certificate_sha256: sha256_hex(&signer.to_der().map_err(|_| NoStamp::Malformed)?),
            nonce: said.nonce,
        })
    }
}

fn shown(text: &str) -> String {
    printable(head(text, 300)).into_owned()
}

/// The signed part of a reply that grants the request.
fn token(reply: &[u8]) -> Result<Vec<u8>, NoStamp> {
    let parts = yasna::parse_ber(reply, |reply| {
        reply.read_sequence(|reply| {
            let status = reply.next().read_sequence(|info| {
                let status = info.next().read_u8()?;
                let texts =
                    info.read_optional(|it| it.collect_sequence_of(|it| it.read_utf8string()))?;
                rest(info).map(|_| (status, texts.unwrap_or_default()))
            })?;
            Ok((status, reply.read_optional(|it| it.read_der())?))
        })
    });
    match parts.map_err(|_| NoStamp::Malformed)? {
        ((0 | 1, _), token) => token.ok_or(NoStamp::Malformed),
        ((status, texts), _) => {
            let reasons: String = texts.iter().map(|text| format!(": {text}")).collect();
            Err(NoStamp::Refused(status, shown(&reasons)))
        }
    }
}

fn signed_content(token: &Pkcs7, signer: &X509) -> Result<Vec<u8>, ErrorStack> {
    let mut store = X509StoreBuilder::new()?;
    store.add_cert(signer.clone())?;
    store.set_purpose(X509PurposeId::TIMESTAMP_SIGN)?;
    // A stamp outlives its certificate.
    store.set_flags(X509VerifyFlags::PARTIAL_CHAIN | X509VerifyFlags::NO_CHECK_TIME)?;
    let (mut content, none) = (Vec::new(), Stack::new()?);
    token.verify(&none, &store.build(), None, Some(&mut content), Pkcs7Flags::NOCHAIN)?;
    Ok(content)
}

fn statement(info: BERReader) -> ASN1Result<Statement> {
    info.read_sequence(|info| {
        let (_version, _policy) = (info.next().read_u8()?, info.next().read_oid()?);
        let (algorithm, imprint) = info.next().read_sequence(|imprint| {
            let algorithm = imprint.next().read_sequence(|algorithm| {
                let name = algorithm.next().read_oid()?;
                rest(algorithm).map(|_| name)
            })?;
            Ok((algorithm, imprint.next().read_bytes()?))
        })?;
        let _serial = info.next().read_der()?;
        let time = info.next().read_tagged_implicit(TAG_GENERALIZEDTIME, |it| it.read_bytes())?;
        let is_integer = |field: &&Vec<u8>| field.first() == Some(&(TAG_INTEGER.tag_number as u8));
        let fields = rest(info)?;
        let nonce = fields.iter().find(is_integer);
        Ok(Statement {
            is_sha256: algorithm.components() == &SHA_256,
            imprint,
            time: generalized_time(&time),
            nonce: nonce.and_then(|field| yasna::parse_ber(field, |it| it.read_u64()).ok()),
        })
    })
}

/// The fields that are left of a sequence, each as it is encoded.
fn rest(sequence: &mut BERReaderSeq) -> ASN1Result<Vec<Vec<u8>>> {
    std::iter::from_fn(|| sequence.read_optional(|it| it.read_der()).transpose()).collect()
}

fn generalized_time(text: &[u8]) -> Option<Time> {
    let time = DateTime::strptime("%Y%m%d%H%M%S%.fZ", text).ok()?;
    Some(Offset::UTC.to_timestamp(time).ok()?.into())
}

#[cfg(test)]
mod tests;
