//! Reading and writing a whole message.

use crate::Error;
use crate::generated::{schema, tensorflow, xla};
use crate::schema::MessageDef;
use crate::text::{self, Layout};
use crate::wire::decode;
use buffa::EncodeSink;
use bytes::Bytes;
use std::io::{self, Write};

/// A message that is read or written by itself: as a file, or as the bytes of an attribute.
pub trait Message: Sized {
    /// Reads the binary format. Tensors share `bytes`, and are not copied.
    fn decode(bytes: Bytes) -> Result<Self, Error>;

    /// Reads the text format.
    fn parse(text: &[u8]) -> Result<Self, Error>;

    /// The binary format.
    fn try_encode(&self) -> Result<Vec<u8>, Error>;

    /// Writes the binary format, without holding it. Nothing is written if it is too large.
    fn write(&self, out: &mut dyn Write) -> io::Result<()>;

    /// Writes the text format, a field on each line.
    fn write_text(&self, out: &mut dyn Write) -> io::Result<()>;

    /// The text format, a field on each line.
    fn to_text(&self) -> Result<String, Error>;

    /// The text format on one line.
    fn to_compact_text(&self) -> Result<String, Error>;

    /// Reads the binary format from bytes that cannot be shared.
    fn decode_slice(bytes: &[u8]) -> Result<Self, Error> {
        Self::decode(Bytes::copy_from_slice(bytes))
    }

    /// The binary format of a message that is known to be smaller than 2 GiB.
    ///
    /// # Panics
    ///
    /// If it is not.
    fn encode(&self) -> Vec<u8> {
        self.try_encode().expect("the message is smaller than 2 GiB")
    }
}

// The methods are not generic, so that the generated code is compiled once, in this crate.
macro_rules! messages {
    ($($ty:ty => $schema:ident,)*) => {$(
        impl Message for $ty {
            fn decode(bytes: Bytes) -> Result<Self, Error> {
                decode(bytes)
            }

            fn parse(text: &[u8]) -> Result<Self, Error> {
                decode(text::parse(text, &schema::$schema)?.into())
            }

            fn try_encode(&self) -> Result<Vec<u8>, Error> {
                buffa::Message::try_encode_to_vec(self).map_err(|_| Error::TooLarge)
            }

            fn write(&self, out: &mut dyn Write) -> io::Result<()> {
                write(self, out)
            }

            fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
                text::write(&self.try_encode()?, &schema::$schema, out)
            }

            fn to_text(&self) -> Result<String, Error> {
                to_text(self, &schema::$schema, Layout::Lines)
            }

            fn to_compact_text(&self) -> Result<String, Error> {
                to_text(self, &schema::$schema, Layout::Compact)
            }
        }
    )*};
}

messages! {
    tensorflow::AttrValue => ATTR_VALUE,
    tensorflow::BundleEntryProto => BUNDLE_ENTRY_PROTO,
    tensorflow::BundleHeaderProto => BUNDLE_HEADER_PROTO,
    tensorflow::CondContextDef => COND_CONTEXT_DEF,
    tensorflow::FunctionDef => FUNCTION_DEF,
    tensorflow::GraphDebugInfo => GRAPH_DEBUG_INFO,
    tensorflow::GraphDef => GRAPH_DEF,
    tensorflow::MetaGraphDef => META_GRAPH_DEF,
    tensorflow::NodeDef => NODE_DEF,
    tensorflow::OpDef => OP_DEF,
    tensorflow::OpList => OP_LIST,
    tensorflow::SavedModel => SAVED_MODEL,
    tensorflow::SavedObject => SAVED_OBJECT,
    tensorflow::SaverDef => SAVER_DEF,
    tensorflow::StructuredValue => STRUCTURED_VALUE,
    tensorflow::TensorProto => TENSOR_PROTO,
    tensorflow::TensorShapeProto => TENSOR_SHAPE_PROTO,
    tensorflow::TrackableObjectGraph => TRACKABLE_OBJECT_GRAPH,
    tensorflow::UniformQuantizedConvolutionDimensionNumbersAttr =>
        UNIFORM_QUANTIZED_CONVOLUTION_DIMENSION_NUMBERS_ATTR,
    tensorflow::VariableDef => VARIABLE_DEF,
    tensorflow::WhileContextDef => WHILE_CONTEXT_DEF,
    tensorflow::tpu::TPUCompileMetadataProto => TPU_TPU_COMPILE_METADATA_PROTO,
    tensorflow::tpu::TPUCompileOptions => TPU_TPU_COMPILE_OPTIONS,
    tensorflow::tpu::TopologyProto => TPU_TOPOLOGY_PROTO,
    xla::ConvolutionDimensionNumbers => XLA_CONVOLUTION_DIMENSION_NUMBERS,
    xla::DotDimensionNumbers => XLA_DOT_DIMENSION_NUMBERS,
    xla::GatherDimensionNumbers => XLA_GATHER_DIMENSION_NUMBERS,
    xla::OpSharding => XLA_OP_SHARDING,
    xla::ScatterDimensionNumbers => XLA_SCATTER_DIMENSION_NUMBERS,
}

fn to_text(message: &impl Message, schema: &MessageDef, layout: Layout) -> Result<String, Error> {
    text::print(&message.try_encode()?, schema, layout)
}

fn write(message: &impl buffa::Message, out: &mut dyn Write) -> io::Result<()> {
    let mut stream = Stream { out: io::BufWriter::with_capacity(1 << 17, out), status: Ok(()) };
    message.try_encode(&mut stream).map_err(|_| Error::TooLarge)?;
    stream.status?;
    stream.out.flush()
}

/// Hands what the encoder makes to a writer, until that fails.
struct Stream<'a> {
    out: io::BufWriter<&'a mut dyn Write>,
    status: io::Result<()>,
}

impl EncodeSink for Stream<'_> {
    #[inline]
    fn put_slice(&mut self, bytes: &[u8]) {
        if self.status.is_ok()
            && let Err(error) = self.out.write_all(bytes)
        {
            self.status = Err(error);
        }
    }

    #[inline]
    fn put_u8(&mut self, value: u8) {
        self.put_slice(&[value]);
    }

    fn put_u32_le(&mut self, value: u32) {
        self.put_slice(&value.to_le_bytes());
    }

    fn put_u64_le(&mut self, value: u64) {
        self.put_slice(&value.to_le_bytes());
    }
}
