//! `openssl ts` wrote the replies, for an invented authority whose certificate lasted a day.

use super::*;

const GRANTED: &[u8] = include_bytes!("granted.tsr");
const NONCE: u64 = 0x3b75_d2b4_d748_2797;

fn of_nothing() -> Checkpoint {
    sha256_hex(b"").parse().unwrap()
}

#[test]
fn a_request_is_the_one_that_openssl_makes() {
    let expected = "30430201013031300d060960864801650304020105000420e3b0c44298fc1c149afbf4c8996fb924\
                    27ae41e4649b934ca495991b7852b85502083b75d2b4d74827970101ff";
    assert_eq!(HEXLOWER.encode(&Stamp::request(&of_nothing(), NONCE)), expected);
}

#[test]
fn a_reply_gives_its_time_and_its_signer() {
    let stamp = Stamp::read(GRANTED, &of_nothing()).unwrap();
    assert_eq!(stamp.time.to_string(), "2027-01-01T01:58:04.383Z");
    assert_eq!((&*stamp.authority, stamp.nonce), ("Example, Example Stamps", Some(NONCE)));
    assert!(stamp.certificate_sha256.starts_with("dc9e84f50717c6ac"));
    let whole_seconds = generalized_time(b"20270101015804Z").unwrap();
    assert_eq!(whole_seconds.to_string(), "2027-01-01T01:58:04.000Z");
}

#[test]
fn what_is_no_stamp_says_why() {
    let why = |reply: &[u8]| Stamp::read(reply, &of_nothing()).unwrap_err().to_string();
    let refused = why(include_bytes!("refused.tsr"));
    assert!(refused.contains("status 2: Message digest algorithm"), "{refused}");
    assert!(why(include_bytes!("bare.tsr")).contains("lacks the certificate"));
    assert!(why(b"<html>").contains("no RFC 3161 reply"));
    let other = Stamp::read(GRANTED, &sha256_hex(b"other").parse().unwrap());
    assert!(matches!(other, Err(NoStamp::OtherImprint)));
}

#[test]
fn no_changed_byte_changes_the_time() {
    let time = Stamp::read(GRANTED, &of_nothing()).unwrap().time;
    for at in 0..GRANTED.len() {
        let mut reply = GRANTED.to_vec();
        reply[at] ^= 1;
        assert!(Stamp::read(&reply, &of_nothing()).ok().is_none_or(|it| it.time == time), "{at}");
        assert!(Stamp::read(&GRANTED[..at], &of_nothing()).is_err());
    }
}
