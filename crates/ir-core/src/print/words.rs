//! Writes numbers and escaped text a word at a time. A copy of fixed size is a single
//! instruction, so these write a whole word and then take back what was too much.

const ONES: u64 = u64::MAX / 0xFF;
const HIGH_BITS: u64 = ONES * 0x80;

const HEX_DIGITS: &[u8; 16] = b"0123456789ABCDEF";

/// Writes the first `len` of `bytes`.
#[inline(always)]
pub(super) fn push_prefix<const N: usize>(out: &mut Vec<u8>, bytes: &[u8; N], len: usize) {
    let end = out.len() + len;
    out.extend_from_slice(bytes);
    out.truncate(end);
}

/// Writes `number` in decimal.
#[inline]
pub(super) fn push_decimal(out: &mut Vec<u8>, number: i64) {
    match short_decimal(number) {
        Some((digits, len)) => push_prefix(out, &digits, len),
        None => out.extend_from_slice(itoa::Buffer::new().format(number).as_bytes()),
    }
}

/// The digits of `number` and how many they are, if it has no sign and they fit a word.
#[inline(always)]
pub(super) fn short_decimal(number: i64) -> Option<([u8; 8], usize)> {
    let number = u64::try_from(number).ok().filter(|&number| number < 100_000_000)?;
    // Each step halves every field of the word: into numbers of four digits, of two, and of one.
    let fours = (number / 10_000) | (number % 10_000) << 32;
    let hundreds = ((fours * 10_486) >> 20) & 0x0000_007F_0000_007F;
    let pairs = hundreds | (fours - 100 * hundreds) << 16;
    let tens = ((pairs * 103) >> 10) & 0x000F_000F_000F_000F;
    let digits = tens | (pairs - 10 * tens) << 8;
    let zeros = (digits | 1 << 56).trailing_zeros() as usize / 8;
    let text = (digits | (ONES * u64::from(b'0'))) >> (8 * zeros);
    Some((text.to_le_bytes(), 8 - zeros))
}

/// Writes `bytes` with anything but printable ASCII escaped, and quotes and backslashes too.
pub(super) fn push_escaped(out: &mut Vec<u8>, mut bytes: &[u8]) {
    out.reserve(bytes.len() + bytes.len() / 4 + 16);
    while let Some(chunk) = bytes.first_chunk::<16>() {
        let word = u128::from_le_bytes(*chunk);
        let escapes =
            u128::from(escapes((word >> 64) as u64)) << 64 | u128::from(escapes(word as u64));
        let plain = escapes.trailing_zeros() as usize / 8;
        push_prefix(out, chunk, plain);
        bytes = &bytes[plain..];
        if let Some(&byte) = chunk.get(plain) {
            push_escape(out, byte);
            bytes = &bytes[1..];
        }
    }
    for &byte in bytes {
        if is_plain(byte) { out.push(byte) } else { push_escape(out, byte) }
    }
}

/// [`push_escaped`] for many bytes that are likely to be lines of text, such as a module's.
pub(super) fn push_escaped_text(out: &mut Vec<u8>, bytes: &[u8]) {
    // With no early exit, this compares a vector of bytes at a time.
    let is_text = |byte: u8| (b' '..=b'~').contains(&byte) | (byte == b'\n');
    if !bytes.iter().fold(true, |all, &byte| all & is_text(byte)) {
        return push_escaped(out, bytes);
    }
    let mut done = 0;
    for at in memchr::memchr3_iter(b'"', b'\\', b'\n', bytes) {
        out.extend_from_slice(&bytes[done..at]);
        push_escape(out, bytes[at]);
        done = at + 1;
    }
    out.extend_from_slice(&bytes[done..]);
}

/// Whether `byte` needs no escape.
#[inline(always)]
fn is_plain(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte) & (byte != b'"') & (byte != b'\\')
}

#[inline(always)]
fn push_escape(out: &mut Vec<u8>, byte: u8) {
    let [high, low] = [byte >> 4, byte & 15].map(|digit| HEX_DIGITS[usize::from(digit)]);
    if byte == b'\\' {
        out.extend_from_slice(b"\\\\")
    } else {
        out.extend_from_slice(&[b'\\', high, low])
    }
}

/// Writes two hex digits for each of `bytes`.
pub(super) fn push_hex(out: &mut Vec<u8>, bytes: &[u8]) {
    let start = out.len();
    out.resize(start + 2 * bytes.len(), 0);
    const_hex::encode_to_slice_upper(bytes, &mut out[start..]).expect("there is room for them");
}

/// The high bit of the first byte of `word` that needs an escape, and of none before it. A carry
/// between bytes only starts at one that does.
#[inline(always)]
fn escapes(word: u64) -> u64 {
    let equal = |byte: u8| (word ^ (ONES * u64::from(byte))).wrapping_sub(ONES);
    let outside = word | word.wrapping_add(ONES) | word.wrapping_sub(ONES * u64::from(b' '));
    (outside | equal(b'"') | equal(b'\\')) & HIGH_BITS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn decimals() {
        let powers = (0..19).flat_map(|power| [-1, 0, 1].map(|step| 10_i64.pow(power) + step));
        for number in (-3..100_000_100).step_by(9973).chain(powers).chain([i64::MIN]) {
            let mut out = Vec::new();
            push_decimal(&mut out, number);
            assert_eq!(out, number.to_string().as_bytes());
        }
    }

    #[test]
    fn every_byte_in_every_place() {
        for (byte, place) in (0..=255).flat_map(|byte| (0..20).map(move |place| (byte, place))) {
            let (mut text, mut out) = (*b"a ~#!]Z[z0_a ~#!]Z[z", Vec::new());
            text[place] = byte;
            push_escaped(&mut out, &text);
            let escape = match byte {
                b'\\' => r"\\".to_owned(),
                b' '..=b'~' if byte != b'"' => char::from(byte).to_string(),
                _ => format!("\\{byte:02X}"),
            };
            assert_eq!(out, [&text[..place], escape.as_bytes(), &text[place + 1..]].concat());
            let mut as_text = Vec::new();
            push_escaped_text(&mut as_text, &text);
            assert_eq!(as_text, out);
        }
    }
}
