//! The readers of the messages that attributes hold: topologies, shardings and compile metadata.
//! What each accepts must be written as bytes that it accepts again, to the same effect.

#![no_main]

use atoll_dialect_tpu::{CompileMetadata, Sharding, Topology};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(written) = Topology::decode(bytes).map(|topology| topology.encode()) {
        assert_eq!(Topology::decode(&written).unwrap().encode(), written);
    }
    if let Some(written) = Sharding::parse(bytes).map(|sharding| sharding.encode()) {
        assert_eq!(Sharding::parse(&written).unwrap().encode(), written);
    }
    if let Ok(written) = CompileMetadata::decode(bytes).map(|metadata| metadata.encode()) {
        assert_eq!(CompileMetadata::decode(&written).unwrap().encode(), written);
    }
});
