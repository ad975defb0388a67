//! Takes the numbers out of a body. A page has thousands, so it is read 64 bytes at a time, with
//! a bit for each byte.

use wide::u8x16;

const WINDOW: usize = u64::BITS as usize;

/// `body` without its long digit-bearing tokens, and without the digits of the others. A token is
/// a run of letters, digits, `-` and `_`; a long one has eight or more.
pub(crate) fn without_numbers(body: &[u8]) -> Vec<u8> {
    let mut kept = Vec::with_capacity(body.len() + WINDOW);
    let mut rest = body;
    let mut padded = [0; 2 * WINDOW];
    // Where a token that is longer than a window began in `kept`, and whether it has had a digit.
    let mut very_long: Option<(usize, bool)> = None;
    while !rest.is_empty() || very_long.is_some() {
        let ahead = rest.first_chunk().unwrap_or_else(|| {
            padded.fill(0);
            padded[..rest.len()].copy_from_slice(rest);
            &padded
        });
        let (tokens, digits) = tokens_and_digits(ahead.first_chunk().expect("it has two windows"));
        let length;
        if tokens == u64::MAX || very_long.is_some() {
            length = tokens.trailing_ones() as usize;
            let (start, has_digit) = very_long.get_or_insert((kept.len(), false));
            *has_digit |= (digits.trailing_zeros() as usize) < length;
            match has_digit {
                true => kept.truncate(*start),
                false => kept.extend_from_slice(&ahead[..length]),
            }
            very_long.take_if(|_| length < WINDOW);
        } else {
            // A token that reaches the window's end is left for the next window.
            length = (WINDOW - tokens.leading_ones() as usize).min(rest.len());
            copy(ahead, !to_drop(tokens, digits) & (u64::MAX >> (WINDOW - length)), &mut kept);
        }
        rest = &rest[length..];
    }
    kept
}

/// Which bytes of the window are in a token, and which are digits.
#[inline(always)]
fn tokens_and_digits(window: &[u8; WINDOW]) -> (u64, u64) {
    let splat = u8x16::splat;
    let between = |bytes: u8x16, first: u8, last: u8| {
        (bytes - splat(first)).saturating_sub(splat(last - first)).simd_eq(splat(0))
    };
    window.as_chunks::<16>().0.iter().rev().fold((0, 0), |(tokens, digits), &bytes| {
        let bytes = u8x16::from_array(bytes);
        let digit = between(bytes, b'0', b'9');
        let letter = between(bytes | splat(0x20), b'a', b'z');
        let token = letter | digit | bytes.simd_eq(splat(b'-')) | bytes.simd_eq(splat(b'_'));
        let push = |bits: u64, more: u8x16| bits << 16 | u64::from(more.to_bitmask());
        (push(tokens, token), push(digits, digit))
    })
}

/// The digits, and the whole of each long token that has one.
fn to_drop(tokens: u64, digits: u64) -> u64 {
    let eight_from_here = [1, 2, 4].iter().fold(tokens, |run, step| run & run >> step);
    let long = [1, 2, 4].iter().fold(eight_from_here, |run, step| run | run << step);
    // A carry runs from each digit to the end of its token, and the loop goes back to the start.
    let seeds = digits & long;
    let (mut marked, mut reach) = ((long.wrapping_add(seeds) ^ long) & long | seeds, long);
    for step in [1, 2, 4, 8, 16, 32] {
        marked |= reach & marked >> step;
        reach &= reach >> step;
    }
    marked | digits
}

/// Appends the bytes whose bits are set.
fn copy(ahead: &[u8; 2 * WINDOW], mut wanted: u64, kept: &mut Vec<u8>) {
    while wanted != 0 {
        let start = wanted.trailing_zeros() as usize;
        let end = kept.len() + (wanted >> start).trailing_ones() as usize;
        // Copying a fixed length and cutting it back is faster than copying the exact one.
        kept.extend_from_slice(&ahead[start..start + WINDOW]);
        kept.truncate(end);
        wanted &= wanted.wrapping_add(1 << start);
    }
}
