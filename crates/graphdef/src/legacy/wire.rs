//! The protocol buffer wire format, in which TensorFlow keeps messages inside attributes and files.
//! ```

/// The bytes are not a message, or a field is not of the kind that its number calls for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Malformed;

/// One field of a message.
#[derive(Clone, Copy, Debug)]
pub struct Field<'a> {
    /// The field's number.
    pub number: u32,
    /// What it holds.
    pub value: Payload<'a>,
}

/// What a [`Field`] holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Payload<'a> {
    /// An integer, a boolean or an enum.
    Varint(u64),
    /// The bits of a `double` or a `fixed64`.
    Fixed64(u64),
    /// A string, a message, or packed numbers.
    Bytes(&'a [u8]),
    /// The bits of a `float` or a `fixed32`.
    Fixed32(u32),
}

/// The fields of `message`, in order. Nothing follows an error.
#[inline]
pub fn fields(mut message: &[u8]) -> impl Iterator<Item = Result<Field<'_>, Malformed>> + Clone {
    std::iter::from_fn(move || {
        (!message.is_empty()).then(|| read_field(&mut message).inspect_err(|_| message = &[]))
    })
}

#[inline(always)]
fn read_field<'a>(rest: &mut &'a [u8]) -> Result<Field<'a>, Malformed> {
    let tag = read_varint(rest)?;
    let value = match tag & 7 {
        0 => Payload::Varint(read_varint(rest)?),
        1 => Payload::Fixed64(u64::from_le_bytes(read_array(rest)?)),
        2 => {
            let len = usize::try_from(read_varint(rest)?).map_err(|_| Malformed)?;
            Payload::Bytes(rest.split_off(..len).ok_or(Malformed)?)
        }
        5 => Payload::Fixed32(u32::from_le_bytes(read_array(rest)?)),
        _ => return Err(Malformed),
    };
    let number = u32::try_from(tag >> 3).ok().filter(|&number| number != 0).ok_or(Malformed)?;
    Ok(Field { number, value })
}

fn read_array<const N: usize>(rest: &mut &[u8]) -> Result<[u8; N], Malformed> {
    rest.split_off(..N).and_then(|bytes| bytes.try_into().ok()).ok_or(Malformed)
}

#[inline]
fn read_varint(rest: &mut &[u8]) -> Result<u64, Malformed> {
    match **rest {
        [byte @ ..0x80, ref tail @ ..] => {
            *rest = tail;
            Ok(byte.into())
        }
        _ => read_long_varint(rest),
    }
}

fn read_long_varint(rest: &mut &[u8]) -> Result<u64, Malformed> {
    let mut value = 0;
    for shift in (0..64).step_by(7) {
        let byte = *rest.split_off_first().ok_or(Malformed)?;
        value |= u64::from(byte & 0x7F) << shift;
        if byte < 0x80 {
            return Ok(value);
        }
    }
    Err(Malformed)
}

impl<'a> Field<'a> {
    /// The value of an integer, boolean or enum field.
    #[inline]
    pub fn int(self) -> Result<i64, Malformed> {
        if let Payload::Varint(value) = self.value { Ok(value as i64) } else { Err(Malformed) }
    }

    /// The value of a string or message field.
    #[inline]
    pub fn bytes(self) -> Result<&'a [u8], Malformed> {
        if let Payload::Bytes(bytes) = self.value { Ok(bytes) } else { Err(Malformed) }
    }

    /// The values in one piece of a repeated integer field, packed or not.
    pub fn ints(self) -> impl Iterator<Item = Result<i64, Malformed>> {
        let (mut single, mut packed) = match self.value {
            Payload::Bytes(packed) => (None, packed),
            _ => (Some(self.int()), &[][..]),
        };
        std::iter::from_fn(move || {
            if packed.is_empty() {
                return single.take();
            }
            Some(read_varint(&mut packed).map(|value| value as i64).inspect_err(|_| packed = &[]))
        })
    }

    /// Adds the little-endian bytes in one piece of a repeated field of `width`-byte numbers to `out`.
    pub fn extend_fixed(self, width: usize, out: &mut Vec<u8>) -> Result<(), Malformed> {
        match (self.value, width) {
            (Payload::Fixed32(bits), 4) => out.extend(bits.to_le_bytes()),
            (Payload::Fixed64(bits), 8) => out.extend(bits.to_le_bytes()),
            (Payload::Bytes(packed), _) if packed.len().is_multiple_of(width) => out.extend(packed),
            _ => return Err(Malformed),
        }
        Ok(())
    }
}

/// Builds a message, one field after another.
#[derive(Clone, Debug, Default)]
pub struct Writer(Vec<u8>);

impl Writer {
    /// An empty message.
    pub fn new() -> Self {
        Writer::default()
    }

    /// The message's bytes.
    pub fn finish(self) -> Vec<u8> {
        self.0
    }

    /// The bytes so far.
    pub fn as_bytes(&self) -> &[u8] {
        &self.0
    }

    /// Adds an integer, boolean or enum field, even if it is zero.
    #[inline]
    pub fn int(&mut self, number: u32, value: i64) {
        self.field(Field { number, value: Payload::Varint(value as u64) });
    }

    /// Adds an integer, boolean or enum field unless it is zero, which is the default.
    pub fn nonzero(&mut self, number: u32, value: i64) {
        if value != 0 {
            self.int(number, value);
        }
    }

    /// Adds a string or an encoded message, even if it is empty.
    #[inline]
    pub fn bytes(&mut self, number: u32, bytes: impl AsRef<[u8]>) {
        self.field(Field { number, value: Payload::Bytes(bytes.as_ref()) });
    }

    /// Adds a string or an encoded message unless it is empty, which is the default.
    pub fn nonempty(&mut self, number: u32, bytes: impl AsRef<[u8]>) {
        if !bytes.as_ref().is_empty() {
            self.bytes(number, bytes);
        }
    }

    /// Adds a repeated integer field, packed; nothing if there is no value.
    pub fn packed_ints(&mut self, number: u32, values: impl IntoIterator<Item = i64>) {
        let mut values = values.into_iter().peekable();
        if values.peek().is_some() {
            self.message(number, |w| values.for_each(|value| w.varint(value as u64)));
        }
    }

    /// Adds a message field whose fields `fill` writes, and returns what `fill` does.
    pub fn message<T>(&mut self, number: u32, fill: impl FnOnce(&mut Writer) -> T) -> T {
        // One byte is kept for the length, which is enough for most messages.
        self.bytes(number, []);
        let start = self.0.len();
        let result = fill(self);
        self.set_length(start);
        result
    }

    fn set_length(&mut self, start: usize) {
        let (end, len) = (self.0.len(), self.0.len() - start);
        if len < 0x80 {
            self.0[start - 1] = len as u8;
            return;
        }
        self.varint(len as u64);
        let (mut prefix, size) = ([0; 10], self.0.len() - end);
        prefix[..size].copy_from_slice(&self.0[end..]);
        self.0.copy_within(start..end, start - 1 + size);
        self.0[start - 1..][..size].copy_from_slice(&prefix[..size]);
        self.0.pop();
    }

    /// Adds a field as it is.
    #[inline]
    pub fn field(&mut self, Field { number, value }: Field<'_>) {
        let tag = u64::from(number) << 3;
        match value {
            Payload::Varint(value) => [tag, value].into_iter().for_each(|part| self.varint(part)),
            Payload::Fixed64(bits) => {
                self.varint(tag | 1);
                self.0.extend(bits.to_le_bytes());
            }
            Payload::Bytes(bytes) => {
                self.varint(tag | 2);
                self.varint(bytes.len() as u64);
                self.0.extend_from_slice(bytes);
            }
            Payload::Fixed32(bits) => {
                self.varint(tag | 5);
                self.0.extend(bits.to_le_bytes());
            }
        }
    }

    /// Adds bytes that are already encoded fields.
    pub fn encoded(&mut self, fields: &[u8]) {
        self.0.extend_from_slice(fields);
    }

    #[inline]
    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }
}

impl std::fmt::Display for Malformed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the protocol buffer is damaged or cut short")
    }
}

impl std::error::Error for Malformed {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn long_nested_message_gets_a_longer_length() {
        let mut outer = Writer::new();
        outer.message(3, |inner| inner.bytes(1, [7; 20_000]));
        outer.int(4, -1);
        let read: Vec<_> = fields(outer.as_bytes()).map(Result::unwrap).collect();
        let inner = fields(read[0].bytes().unwrap()).next().unwrap().unwrap();
        assert_eq!(inner.bytes().unwrap(), [7; 20_000]);
        assert_eq!(read[1].int(), Ok(-1));
    }

    #[test]
    fn damage_is_reported_once() {
        assert_eq!(
            fields(&[0x0A, 5, 1]).map(|field| field.err()).collect::<Vec<_>>(),
            [Some(Malformed)]
        );
        let packed = Field { number: 1, value: Payload::Bytes(&[1, 0x80]) };
        assert_eq!(packed.ints().collect::<Vec<_>>(), [Ok(1), Err(Malformed)]);
    }
}
