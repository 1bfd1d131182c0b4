//! Messages that stay encoded inside those that hold them.

use crate::generated::tensorflow::AttrValue;
use crate::{Error, wire};
use buffa::encoding::{Tag, decode_unknown_field};
use buffa::{DecodeContext, DecodeError, EncodeSink, SizeCache};
use bytes::{Buf, Bytes, BytesMut};
use std::collections::BTreeMap;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// The attributes of a node or a function, by name.
pub type Attrs = BTreeMap<String, EncodedAttr>;

/// A message that nothing looks into, such as debug info. It is written as it was read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Opaque(pub Bytes);

/// An [`AttrValue`] that is decoded when it is asked for.
///
/// Most of a graph is the same few attributes over and over. Encoded, they cost no allocation, and
/// a reader can look up what it made of each by its bytes.
#[derive(Clone, Debug)]
pub struct EncodedAttr(Stored);

#[derive(Clone, Debug)]
enum Stored {
    Encoded(Opaque),
    /// A large value that was made in memory. To encode it now would copy its tensors.
    Deferred(Arc<AttrValue>),
}

const MAX_ENCODED_AT_ONCE: u32 = 4096;

impl EncodedAttr {
    /// The value. Its tensors are shared, not copied.
    pub fn decode(&self) -> Result<AttrValue, Error> {
        match &self.0 {
            Stored::Encoded(encoded) => wire::decode(encoded.0.clone()),
            Stored::Deferred(value) => Ok(AttrValue::clone(value)),
        }
    }

    /// The length of its binary form.
    pub fn size(&self) -> usize {
        match &self.0 {
            Stored::Encoded(encoded) => encoded.0.len(),
            Stored::Deferred(value) => {
                buffa::Message::compute_size(&**value, &mut SizeCache::new()) as usize
            }
        }
    }

    /// Its binary form.
    pub fn to_bytes(&self) -> Bytes {
        match &self.0 {
            Stored::Encoded(encoded) => encoded.0.clone(),
            Stored::Deferred(value) => {
                buffa::Message::try_encode_to_vec(&**value).unwrap_or_default().into()
            }
        }
    }

    fn encoded_mut(&mut self) -> &mut Opaque {
        if let Stored::Deferred(_) = self.0 {
            self.0 = Stored::Encoded(Opaque(self.to_bytes()));
        }
        match &mut self.0 {
            Stored::Encoded(encoded) => encoded,
            Stored::Deferred(_) => unreachable!("it has just been encoded"),
        }
    }
}

impl From<AttrValue> for EncodedAttr {
    fn from(value: AttrValue) -> Self {
        let mut bytes = Vec::new();
        EncodedAttr(
            match buffa::Message::try_encode_bounded(&value, MAX_ENCODED_AT_ONCE, &mut bytes) {
                Ok(_) => Stored::Encoded(Opaque(bytes.into())),
                Err(_) => Stored::Deferred(Arc::new(value)),
            },
        )
    }
}

impl From<Bytes> for EncodedAttr {
    fn from(encoded: Bytes) -> Self {
        EncodedAttr(Stored::Encoded(Opaque(encoded)))
    }
}

impl Default for EncodedAttr {
    fn default() -> Self {
        Bytes::new().into()
    }
}

impl PartialEq for EncodedAttr {
    fn eq(&self, other: &Self) -> bool {
        match (&self.0, &other.0) {
            (Stored::Encoded(a), Stored::Encoded(b)) => a == b,
            _ => self.size() == other.size() && self.to_bytes() == other.to_bytes(),
        }
    }
}

impl Eq for EncodedAttr {}

impl Hash for EncodedAttr {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match &self.0 {
            Stored::Encoded(encoded) => encoded.0.hash(state),
            Stored::Deferred(_) => self.to_bytes().hash(state),
        }
    }
}

impl Opaque {
    /// Two encodings in a row are the encoding of the two messages merged.
    fn append(&mut self, more: Bytes) {
        if self.0.is_empty() {
            self.0 = more;
        } else {
            let mut joined = BytesMut::from(std::mem::take(&mut self.0));
            joined.extend_from_slice(&more);
            self.0 = joined.freeze();
        }
    }
}

buffa::impl_default_instance!(Opaque);
buffa::impl_default_instance!(EncodedAttr);

impl buffa::Message for Opaque {
    fn compute_size(&self, _: &mut SizeCache) -> u32 {
        buffa::saturate_size(self.0.len() as u64)
    }

    fn write_to(&self, _: &mut SizeCache, out: &mut impl EncodeSink) {
        out.put_slice(&self.0);
    }

    fn merge_to_limit(
        &mut self,
        rest: &mut impl Buf,
        _: DecodeContext<'_>,
        limit: usize,
    ) -> Result<(), DecodeError> {
        self.append(rest.copy_to_bytes(rest.remaining().saturating_sub(limit)));
        Ok(())
    }

    fn merge_field(
        &mut self,
        tag: Tag,
        rest: &mut impl Buf,
        context: DecodeContext<'_>,
    ) -> Result<(), DecodeError> {
        let mut field = Vec::new();
        decode_unknown_field(tag, rest, context)?.write_to(&mut field);
        self.append(field.into());
        Ok(())
    }

    fn clear(&mut self) {
        self.0.clear();
    }
}

impl buffa::Message for EncodedAttr {
    fn compute_size(&self, cache: &mut SizeCache) -> u32 {
        match &self.0 {
            Stored::Encoded(encoded) => encoded.compute_size(cache),
            Stored::Deferred(value) => value.compute_size(cache),
        }
    }

    fn write_to(&self, cache: &mut SizeCache, out: &mut impl EncodeSink) {
        match &self.0 {
            Stored::Encoded(encoded) => encoded.write_to(cache, out),
            Stored::Deferred(value) => value.write_to(cache, out),
        }
    }

    fn merge_to_limit(
        &mut self,
        rest: &mut impl Buf,
        context: DecodeContext<'_>,
        limit: usize,
    ) -> Result<(), DecodeError> {
        self.encoded_mut().merge_to_limit(rest, context, limit)
    }

    fn merge_field(
        &mut self,
        tag: Tag,
        rest: &mut impl Buf,
        context: DecodeContext<'_>,
    ) -> Result<(), DecodeError> {
        self.encoded_mut().merge_field(tag, rest, context)
    }

    fn clear(&mut self) {
        *self = EncodedAttr::default();
    }
}
