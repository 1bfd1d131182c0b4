//! Gathers what `scripts/proto_schema.py` writes.

#![allow(missing_docs, unreachable_pub, unused, non_camel_case_types, clippy::all)]

pub mod tensorflow {
    include!("tensorflow.rs");

    /// What describes a TPU system and a program for it.
    pub mod tpu {
        include!("tensorflow.tpu.rs");
    }
}

/// The messages of XLA that TensorFlow's attributes hold.
pub mod xla {
    include!("xla.rs");
}

pub(crate) mod schema {
    use crate::schema::{Kind::*, Label::*, MessageDef, field, message};

    include!("schema.rs");
}
