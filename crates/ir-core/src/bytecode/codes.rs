//! The numbers of the format, as they stand in the files that TensorFlow and JAX write.

pub(super) const MAGIC: &[u8] = b"ML\xEFR";
/// Fills the gap before aligned data.
pub(super) const PADDING: u8 = 0xCB;
/// The size of a dimension that is not known.
pub(super) const UNKNOWN_SIZE: i64 = i64::MIN;

/// The version that brought each change.
pub(super) mod since {
    pub(crate) const DIALECT_VERSIONS: u64 = 1;
    pub(crate) const ISOLATED_SECTIONS: u64 = 2;
    pub(crate) const USE_ORDERS: u64 = 3;
    /// It also brought the count of op names.
    pub(crate) const OPTIONAL_ARG_LOCS: u64 = 4;
    pub(crate) const PROPERTIES: u64 = 5;
    pub(crate) const PACKED_SIZES: u64 = 6;
    pub(crate) const NEWEST: u64 = PACKED_SIZES;
}

pub(super) mod section {
    pub(crate) const STRINGS: u8 = 0;
    pub(crate) const NAMES: u8 = 1;
    pub(crate) const ENTRIES: u8 = 2;
    pub(crate) const ENTRY_SIZES: u8 = 3;
    pub(crate) const OPS: u8 = 4;
    pub(crate) const RESOURCES: u8 = 5;
    pub(crate) const RESOURCE_SIZES: u8 = 6;
    pub(crate) const DIALECT_VERSION: u8 = 7;
    pub(crate) const PROPERTIES: u8 = 8;
    pub(crate) const COUNT: usize = 9;
    /// Set in the kind of a section that states an alignment.
    pub(crate) const IS_ALIGNED: u8 = 0x80;
}

/// The bits that say which parts an op has.
pub(super) mod has {
    pub(crate) const ATTRS: u8 = 1;
    pub(crate) const RESULTS: u8 = 1 << 1;
    pub(crate) const OPERANDS: u8 = 1 << 2;
    pub(crate) const SUCCESSORS: u8 = 1 << 3;
    pub(crate) const REGIONS: u8 = 1 << 4;
    pub(crate) const USE_ORDERS: u8 = 1 << 5;
    pub(crate) const PROPERTIES: u8 = 1 << 6;
}

/// The first number of each builtin attribute.
pub(super) mod attr {
    pub(crate) const ARRAY: u64 = 0;
    pub(crate) const DICT: u64 = 1;
    pub(crate) const STRING: u64 = 2;
    pub(crate) const TYPED_STRING: u64 = 3;
    pub(crate) const SYMBOL: u64 = 4;
    pub(crate) const NESTED_SYMBOL: u64 = 5;
    pub(crate) const TYPE: u64 = 6;
    pub(crate) const UNIT: u64 = 7;
    pub(crate) const INT: u64 = 8;
    pub(crate) const FLOAT: u64 = 9;
    pub(crate) const CALL_SITE: u64 = 10;
    pub(crate) const POSITION: u64 = 11;
    pub(crate) const FUSED: u64 = 12;
    pub(crate) const FUSED_WITH_METADATA: u64 = 13;
    pub(crate) const NAME: u64 = 14;
    pub(crate) const UNKNOWN_LOC: u64 = 15;
    pub(crate) const RESOURCE: u64 = 16;
    pub(crate) const DENSE_ARRAY: u64 = 17;
    pub(crate) const DENSE: u64 = 18;
    pub(crate) const DENSE_STRINGS: u64 = 19;
    pub(crate) const SPARSE: u64 = 20;
    pub(crate) const DISTINCT: u64 = 21;
    pub(crate) const RANGE: u64 = 22;
}

/// The first number of each builtin type.
pub(super) mod ty {
    pub(crate) const INT: u64 = 0;
    pub(crate) const INDEX: u64 = 1;
    pub(crate) const FUNCTION: u64 = 2;
    pub(crate) const BF16: u64 = 3;
    pub(crate) const F16: u64 = 4;
    pub(crate) const F32: u64 = 5;
    pub(crate) const F64: u64 = 6;
    pub(crate) const F80: u64 = 7;
    pub(crate) const F128: u64 = 8;
    pub(crate) const COMPLEX: u64 = 9;
    pub(crate) const MEMREF: u64 = 10;
    pub(crate) const MEMREF_IN_SPACE: u64 = 11;
    pub(crate) const NONE: u64 = 12;
    pub(crate) const TENSOR: u64 = 13;
    pub(crate) const ENCODED_TENSOR: u64 = 14;
    pub(crate) const TUPLE: u64 = 15;
    pub(crate) const UNRANKED_MEMREF: u64 = 16;
    pub(crate) const UNRANKED_MEMREF_IN_SPACE: u64 = 17;
    pub(crate) const UNRANKED_TENSOR: u64 = 18;
    pub(crate) const VECTOR: u64 = 19;
    pub(crate) const SCALABLE_VECTOR: u64 = 20;
}
